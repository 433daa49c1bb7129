"""Page cursors, which work only for the user and the filters that they were made for."""

from typing import Annotated, Any

from django.core import signing
from pydantic import Field

from system.errors import invalid
from system.schemas import Arguments


class PagedQuery(Arguments):
    cursor: Annotated[
        str | None,
        Field(max_length=1000, description="The last page's next_cursor. Keep the filters the same."),
    ] = None
    limit: int = Field(20, ge=1, le=100)

    def _signer(self, user_id: int) -> signing.Signer:
        return signing.Signer(salt=f"cursor {user_id} {self.model_dump_json(exclude={'cursor', 'limit'})}")

    def cursor_after(self, position: Any, user_id: int) -> str:
        return self._signer(user_id).sign_object(position)

    def position(self, user_id: int) -> Any:
        """What `cursor_after` was given, or None on the first page."""
        try:
            return self._signer(user_id).unsign_object(self.cursor) if self.cursor else None
        except signing.BadSignature:
            raise invalid(
                "cursor: it belongs to other filters. Keep them the same, or leave it out."
            ) from None
