"""Page cursors, which work only for the user and the filters that they were made for."""

from typing import Annotated, Any, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from pydantic import Field

from system.errors import invalid
from system.schemas import Arguments

Row = TypeVar("Row", bound=Model)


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

    def newest_first(self, rows: QuerySet[Row], user_id: int) -> QuerySet[Row]:
        """By `created_at`, from where the last page ended. Rows made since then shift nothing."""
        if position := self.position(user_id):
            created_at, last_id = position
            rows = rows.filter(Q(created_at__lt=created_at) | Q(pk__lt=last_id), created_at__lte=created_at)
        return rows.order_by("-created_at", "-pk")

    def page_of(self, found: list[Row], user_id: int) -> tuple[list[Row], str | None]:
        """The page and the next one's cursor, from up to `limit + 1` rows of `newest_first`."""
        if len(found) <= self.limit:
            return found, None
        last: Any = found[self.limit - 1]
        return found[: self.limit], self.cursor_after([last.created_at.isoformat(), last.pk], user_id)
