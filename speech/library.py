"""Finding a user's saved recordings."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from django.db import connection
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from accounts.callers import Caller, needs
from speech.models import Keep, Recording, SearchText
from system.cursors import PagedQuery
from system.folding import fold
from system.schemas import Timestamp

_STRICT_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3})?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
# A term with more matches than this is common enough that reading from the newest soon fills a page.
_RARE_MATCHES = 400
_MOST_READ = 2000
_NEWEST_FIRST = ("-created_at", "-id")


def _strict_time(value: Any) -> datetime:
    if not (isinstance(value, str) and _STRICT_TIME.fullmatch(value)):
        raise ValueError(
            "write it like 2026-10-01T00:00:00Z: with Z or an offset, and at most three decimals"
        )
    try:
        return datetime.fromisoformat(value).astimezone(UTC)
    except OverflowError:
        raise ValueError("that year is out of range") from None


StrictTime = Annotated[datetime, BeforeValidator(_strict_time)]


class LibraryQuery(PagedQuery):
    search: str = Field(
        "",
        max_length=200,
        description="Literal text, in any case, from a script's first 256 characters or its voice's name.",
    )
    full_text: bool = Field(False, description="Search whole scripts.")
    voice_id: str | None = Field(None, max_length=200, description="Works for a deleted voice too.")
    created_after: StrictTime | None = Field(None, description="Inclusive, with Z or an offset.")
    created_before: StrictTime | None = Field(None, description="Exclusive, with Z or an offset.")

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        if self.created_after and self.created_before and self.created_after >= self.created_before:
            raise ValueError("created_after must be earlier than created_before")
        return self


class Listed(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    opening: str
    voice_id: str
    voice_name: str
    seconds: float
    created_at: Timestamp


class LibraryPage(BaseModel):
    voiceovers: list[Listed]
    next_cursor: str | None


def search_text(recording: Recording, text: str) -> SearchText:
    # No typed search holds the separator, so none matches across the name and the script.
    name = f"{recording.voice_name}\x1f"
    # With two more at the end, every character begins a trigram, so the index can find short terms too.
    opening, whole = (fold(f"{name}{words}\x1f\x1f") for words in (recording.opening, text))
    return SearchText(recording=recording, opening=opening, whole=whole)


@needs("recordings:read")
def list_voiceovers(caller: Caller, query: LibraryQuery) -> LibraryPage:
    """Search saved recordings, newest first. Free. Then call get_voiceover with an id for its script and audio."""
    rows = Recording.objects.filter(user=caller.user, keep=Keep.LIBRARY)
    if query.voice_id:
        rows = rows.filter(voice_id=query.voice_id)
    if query.created_after:
        rows = rows.filter(created_at__gte=query.created_after)
    if query.created_before:
        rows = rows.filter(created_at__lt=query.created_before)
    rows, wanted = query.newest_first(rows, caller.user.pk), query.limit + 1
    if query.search:
        found = _first_matches(rows, fold(query.search), "whole" if query.full_text else "opening", wanted)
    else:
        found = list(rows[:wanted])
    page, next_cursor = query.page_of(found, caller.user.pk)
    return LibraryPage(voiceovers=[Listed.model_validate(row) for row in page], next_cursor=next_cursor)


def _first_matches(rows: QuerySet[Recording], term: str, column: str, wanted: int) -> list[Recording]:
    """The index finds a rare term soonest, and reading from the newest a common one."""
    read = rows.filter(**{f"searchtext__{column}__contains": term})
    if connection.vendor != "sqlite":  # PostgreSQL's planner makes that choice itself
        return list(read[:wanted])
    lookup, values = _index_lookup(term, column)
    with connection.cursor() as cursor:
        cursor.execute(f"{lookup} LIMIT {_RARE_MATCHES}", values)
        matches = [rowid for (rowid,) in cursor]
    if len(matches) < _RARE_MATCHES:
        return _newest_among(rows, matches, wanted)
    edge = rows.values_list("created_at", flat=True)[_MOST_READ:].first()
    found = list((read.filter(created_at__gte=edge) if edge else read)[:wanted])
    if len(found) == wanted or not edge:
        return found
    # It is common, but long ago or in other accounts.
    return _newest_among(rows, RawSQL(lookup, values), wanted)


def _newest_among(rows: QuerySet[Recording], text_ids: list[int] | RawSQL, wanted: int) -> list[Recording]:
    # Given a join, SQLite would walk the whole library in order. A subquery makes it start from the matches.
    made = Subquery(rows.filter(pk=OuterRef("recording")).order_by().values("created_at"))
    texts = SearchText.objects.filter(pk__in=text_ids).annotate(made=made).order_by("-made", "-recording")
    ids = [pk for pk, is_listed in texts.values_list("recording", "made")[:wanted] if is_listed]
    return list(Recording.objects.filter(pk__in=ids).order_by(*_NEWEST_FIRST))


def _index_lookup(term: str, column: str) -> tuple[str, list[str]]:
    """SQL for the ids of the search texts that hold the term, whoever's they are."""
    if len(term) < 3:
        sql = "SELECT doc FROM speech_trigram_places WHERE term BETWEEN %s AND %s AND col = %s"
        return sql, [term, term + "\U0010ffff" * 2, column]
    phrase = term.replace('"', '""')
    return "SELECT rowid FROM speech_trigrams WHERE speech_trigrams MATCH %s", [f'{column}: "{phrase}"']
