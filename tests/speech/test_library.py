from datetime import UTC, datetime

import pytest
from django.db import connection
from pydantic import ValidationError

from accounts.users import add_user
from speech import library
from speech.library import LibraryQuery, list_voiceovers
from speech.models import Keep, Recording
from speech.recordings import erase
from system.errors import Refusal
from tests.dashboard.library import fill

TEXTS = [
    "50% off",
    "500 off",
    "snake_case",
    "snakeXcase",
    "back\\slash",
    'say "hi" OR go',
    "GROẞE Straße",
    "ÉCOLE",
    "ПРИВЕТ мир",
    "ΟΔΟΣ",
    "İSTANBUL",
    "さようなら東京",
    "x" * 256 + " needle",
]


def openings(caller, **filters):
    return [found.opening for found in list_voiceovers(caller, LibraryQuery(**filters)).voiceovers]


@pytest.fixture(params=["rare", "common", "common long ago"])
def each_way_to_search(request, monkeypatch):
    if request.param != "rare":
        monkeypatch.setattr(library, "_RARE_MATCHES", 0)
    if request.param == "common long ago":
        monkeypatch.setattr(library, "_MOST_READ", 1)


@pytest.fixture
def filled(record, each_way_to_search):
    for text in TEXTS:
        recording = record("Any words.")
        recording.opening = text[:256]
        recording.save()
        recording.searchtext.delete()
        library.search_text(recording, text).save()


def test_search_is_literal_and_blind_to_case_in_every_alphabet(caller, filled):
    expected = {
        "%": "50% off",
        "50% O": "50% off",
        "_": "snake_case",
        "e_c": "snake_case",
        "k\\s": "back\\slash",
        '"hi" or': 'say "hi" OR go',
        "grosse STRASSE": "GROẞE Straße",
        "e\u0301cole": "ÉCOLE",
        "привет МИР": "ПРИВЕТ мир",
        "οδος": "ΟΔΟΣ",
        "istanbul": "İSTANBUL",
        "東京": "さようなら東京",
        "京": "さようなら東京",
    }
    assert {term: openings(caller, search=term) for term in expected} == {
        term: [text] for term, text in expected.items()
    }


def test_search_covers_the_opening_and_voice_unless_asked_for_the_whole(caller, filled):
    assert openings(caller, search="needle") == []
    assert openings(caller, search="NEEDLE", full_text=True) == ["x" * 256]
    assert len(openings(caller, search="LJSPEECH")) == len(TEXTS)


def test_a_search_turns_its_pages_within_its_filters_and_its_account(caller, each_way_to_search):
    noon = datetime(2026, 10, 1, 12, tzinfo=UTC)
    fill(add_user("stranger"), 9, newest=noon, text="Theirs {}".format)
    fill(caller.user, 9, newest=noon, text=lambda age: f"{'Hers' if age % 2 else 'His'} {age}")
    for term in ("HE", "her", "rs "):
        filters = {"search": term, "created_before": "2026-10-01T11:55:00Z", "limit": 2}
        first = list_voiceovers(caller, LibraryQuery(**filters))
        seen = [found.opening for found in first.voiceovers]
        assert seen + openings(caller, **filters, cursor=first.next_cursor) == ["Hers 3", "Hers 5", "Hers 7"]


@pytest.mark.parametrize("term", ["", "chapter", "chapter 7 ", "nowhere", "%"])
def test_the_database_works_no_harder_for_a_first_page_in_a_larger_library(caller, term, monkeypatch):
    monkeypatch.setattr(library, "_RARE_MATCHES", 50)
    monkeypatch.setattr(library, "_MOST_READ", 100)

    def steps():
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(1), 10)
        openings(caller, search=term)
        connection.connection.set_progress_handler(None, 0)
        return len(taken)

    fill(caller.user, 200)
    few = steps()
    fill(caller.user, 1000, text="Chapter {}b".format)
    assert steps() < 2 * few + 50


# It counts SQLite's own steps, so on PostgreSQL there is no such test.
test_the_database_works_no_harder_for_a_first_page_in_a_larger_library.__test__ = (
    connection.vendor == "sqlite"
)


def test_temporary_and_erased_recordings_are_not_listed(caller, record):
    record("Passing words.", keep=Keep.LINK, keep_seconds=60)
    erase(Recording.objects.filter(pk=record("Erased words.").pk))
    assert openings(caller) == openings(caller, search="words") == []


def test_pages_are_newest_first_and_lose_nothing_made_in_one_instant(caller, record):
    ids = [record(f"Take {n}.").id for n in range(7)]
    Recording.objects.filter(pk__in=ids[:5]).update(created_at=datetime(2026, 1, 1, tzinfo=UTC))
    seen, cursor = [], None
    for _ in range(4):
        page = list_voiceovers(caller, LibraryQuery(limit=2, cursor=cursor))
        seen, cursor = seen + [found.id for found in page.voiceovers], page.next_cursor
    assert cursor is None and seen[:2] == [ids[6], ids[5]] and sorted(seen) == sorted(ids)


def test_a_cursor_is_bound_to_its_filters(caller, record):
    record("One."), record("Two.")
    cursor = list_voiceovers(caller, LibraryQuery(limit=1)).next_cursor
    for query in (LibraryQuery(cursor=cursor, search="o"), LibraryQuery(cursor="nonsense")):
        with pytest.raises(Refusal, match="cursor"):
            list_voiceovers(caller, query)


def test_the_start_is_inclusive_and_the_end_exclusive(caller, record):
    record("Noon.")
    Recording.objects.update(created_at=datetime(2026, 10, 1, 12, tzinfo=UTC), voice_id="a-deleted-voice")
    assert openings(caller, created_after="2026-10-01T14:00:00+02:00", voice_id="a-deleted-voice") == [
        "Noon."
    ]
    assert openings(caller, created_before="2026-10-01T12:00:00Z") == openings(caller, voice_id="other") == []
    assert openings(caller, created_before="2026-10-01T12:00:00.001Z") == ["Noon."]


@pytest.mark.parametrize(
    "filters",
    [
        {"created_after": "2026-10-01"},
        {"created_after": "2026-10-01T00:00:00"},
        {"created_after": "2026-10-01T00:00:00.0001Z"},
        {"created_after": "2026-02-30T00:00:00Z"},
        {"created_after": "0001-01-01T00:00:00+05:00"},
        {"created_after": 1790000000},
        {"created_after": "2026-10-01T00:00:00Z", "created_before": "2026-10-01T00:00:00Z"},
        {"search": "x" * 201},
    ],
)
def test_loose_filters_are_refused(filters):
    with pytest.raises(ValidationError):
        LibraryQuery(**filters)
