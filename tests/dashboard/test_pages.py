import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.keys import create_key
from accounts.models import ApiKey
from accounts.users import add_user
from dashboard import urls
from speech import jobs, links
from speech.models import Recording, Transcript
from speech.voiceovers import find_recording
from system.errors import Refusal, unexpected
from system.models import System
from tests.accounts.apps import App, visitor
from tests.dashboard.library import fill, saved_voice
from tests.dashboard.markup import MARKUP
from tests.engines.piper_voices import real_catalog
from tests.server import PIPER_VOICE
from tests.speech.conftest import accept
from voices.models import Pronunciation, VoiceProfile

LISTS = ["studio", "history", "voices", "pronunciations", "account", "keys", "connected_apps", "picker"]
ADMIN_LISTS = [
    "",
    *(f"accounts/{model}/" for model in ("user", "entry", "apikey", "connection")),
    *(f"speech/{model}/" for model in ("job", "recording", "link")),
    "voices/voiceprofile/",
]


def openings(reply):
    return [html.unescape(found) for found in re.findall(r"data-result>(.*?)</a>", reply.text)]


def test_every_route_asks_a_visitor_to_sign_in(db):
    for route in urls.urlpatterns:
        path = "/" + re.sub("<.*?>", "1", str(route.pattern))
        reply = visitor().get(path)
        reply = visitor().post(path) if reply.status_code == 405 else reply
        assert reply.status_code == 302 and re.match("/(sign-in|admin/login)/", reply["Location"]), path


def test_a_stranger_sees_and_changes_nothing_of_anothers(caller, client, stranger, record):
    recording = record("Secret plans.")
    waiting = accept(caller, "Secret and unfinished.", request_id="secret-request")
    create_key(caller.user, name="Secret key")
    Pronunciation.objects.create(user=caller.user, word="Secret", say_as="hush")
    App.registered(client, client_name="Secret app").connect()
    voice = saved_voice(caller.user, "Secret voice")

    for name in LISTS:
        assert "Secret" not in stranger.get(reverse(name)).text, name
    assert "Secret and unfinished" in client.get("/").text
    for name in ("recording", "recording_audio", "waveform"):
        assert stranger.get(reverse(name, args=[recording.pk])).status_code == 404
    assert stranger.get(reverse("captions", args=[recording.pk, "words.json"])).status_code == 404
    assert "Secret" not in stranger.get("/", {"voice": voice.pk}).text
    for ask in (stranger.get, stranger.post):
        assert ask(reverse("voice", args=[voice.pk]), {"name": "Taken"}).status_code == 404
    stranger.post(reverse("delete_voice", args=[voice.pk]))
    assert VoiceProfile.objects.get().name == "Secret voice"
    for job in (waiting, recording.job):
        assert stranger.get(reverse("request_row"), {"request_id": job.request_id}).status_code == 404
    stranger.post(reverse("delete_recording", args=[recording.pk]))
    stranger.post(reverse("revoke_key", args=[ApiKey.objects.get().pk]))
    assert Recording.objects.exists() and ApiKey.objects.exists()


def test_only_an_operator_reaches_the_admin_and_the_switch(client, record):
    audio = f"speech/recording/{record('Hello.').pk}/audio"
    for path in [*ADMIN_LISTS, audio]:
        assert client.get(f"/admin/{path}", follow=True).status_code == 403
    assert client.post(reverse("switch_endpoint"), {"switch": "mcp_enabled", "on": "true"}).status_code == 403
    assert not System.current().mcp_enabled
    assert "Ask the operator to switch it on" in client.get(reverse("connect")).text


def test_pages_make_as_many_queries_for_many_rows_as_for_few(caller, client, office):
    def grow(count):
        for _ in range(count):
            accept(caller)
            create_key(caller.user)
            App.registered(client).connect()
            add_user(f"user{ApiKey.objects.count()}", credit_micros=5)
            saved_voice(caller.user, f"Voice {ApiKey.objects.count()}")
            links.issue(fill(caller.user, 10), caller.origin)

    def queries(browser, path):
        with CaptureQueriesContext(connection) as made:
            assert browser.get(path).status_code == 200
        # What the engines know of the settings and workers is kept for a second, and then asked for again.
        return sum('FROM "system_' not in query["sql"] for query in made)

    def counts():
        pages = [(client, reverse(name)) for name in LISTS] + [(office, f"/admin/{p}") for p in ADMIN_LISTS]
        return {path: queries(browser, path) for browser, path in pages}

    grow(1)
    few = counts()
    grow(4)
    assert counts() == few


def test_markup_in_a_search_or_a_refused_form_stays_text(client):
    replies = [
        client.get(reverse("history"), {"search": MARKUP, "voice_id": MARKUP, "first_day": MARKUP}),
        client.get(reverse("voices"), {"search": MARKUP}),
        client.get(reverse("voices"), {"gender": MARKUP}),
        client.post(reverse("pronunciations"), {"word": MARKUP * 3, "say_as": MARKUP}),
    ]
    for reply in replies:
        assert "&lt;img" in reply.text and "<img src=x" not in reply.text


@pytest.mark.parametrize("path", ["/", "/admin/", "/sign-in/", "/api/docs", "/nothing"])
def test_no_page_may_run_inline_or_foreign_script(office, path):
    policy = office.get(path)["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self';" in policy


def test_history_turns_its_pages_and_keeps_the_search(client, user):
    fill(user, 35)
    fill(user, 5, text="Other {}".format)
    first = client.get(reverse("history"), {"search": "CHAPTER"})
    older = html.unescape(re.search(r'href="(\?[^"]*cursor[^"]*)"', first.text)[1])
    found = openings(first) + openings(client.get(reverse("history") + older))
    assert found == [f"Chapter {n} begins at dawn." for n in range(35)]


def test_a_day_on_which_the_clocks_change_is_found_whole(client, user):
    fill(user, 30, newest=datetime(2026, 10, 26, 1, 30, tzinfo=UTC), apart=timedelta(hours=1))
    client.cookies["voicebooth_zone"] = "Europe/Berlin"
    day = {"first_day": "2026-10-25", "last_day": "2026-10-25"}
    assert len(openings(client.get(reverse("history"), day))) == 25


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ({"first_day": "2026-03-02", "last_day": "2026-03-01"}, "cannot be before the first"),
        ({"last_day": "9999-12-31"}, "To: "),
        ({"first_day": "soon"}, "From: Enter a valid date"),
        ({"search": "a\0"}, "Null characters"),
        ({"cursor": "stale"}, "belongs to other filters"),
    ],
)
def test_a_bad_search_says_what_is_wrong(client, query, complaint):
    assert complaint in client.get(reverse("history"), query).text


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../zoneinfo/UTC"])
def test_an_unknown_time_zone_means_utc(client, zone):
    client.cookies["voicebooth_zone"] = zone
    assert "Time zone: UTC." in client.get(reverse("history")).text


def test_each_language_is_offered_once_and_by_name(client):
    real_catalog()
    offered = re.findall(r'<option value="([a-z]{2})">([^<]+)', client.get(reverse("design")).text)
    assert ("no", "Norwegian") in offered and all(code != name for code, name in offered)


def test_a_download_shows_its_progress_and_a_failure_its_cause(caller, client):
    lease = jobs.claim(accept(caller, request_id="mine").id, "worker")
    jobs.report(lease, "Downloading model.onnx: 12 of 63 MB")
    for voice in ("", PIPER_VOICE):
        assert "12 of 63 MB" in client.get("/", {"voice": voice}).text
    jobs.fail(lease.job_id, lease.rows(), unexpected())
    row = client.get(reverse("request_row"), {"request_id": "mine"}).text
    assert "tell the operator. Nothing was charged." in row


def test_a_recording_shows_the_sentences_that_were_heard_differently(client, record):
    recording = record("One. Two.")
    differences = [{"sentence": 2, "expected": "Two.", "heard": MARKUP}]
    Transcript.objects.update(verification={"passed": 1, "unchecked": 0, "differences": differences})
    page = client.get(reverse("recording", args=[recording.pk])).text
    assert f"Sentence 2</a> was heard as “<bdi>{html.escape(MARKUP)}</bdi>”" in page


def test_a_pronunciation_is_saved_and_removed(client):
    client.post(reverse("pronunciations"), {"word": "SQL", "say_as": "sequel"})
    assert Pronunciation.objects.get().say_as == "sequel"
    client.post(reverse("pronunciations"), {"word": "SQL"})
    assert not Pronunciation.objects.exists()


def test_a_voice_too_big_to_fetch_has_no_preview_button(client):
    for search, name, has_button in [("ryan qwen", "Ryan", False), ("af_bella", "Bella", True)]:
        page = client.get(reverse("voices"), {"search": search}).text
        assert name in page and (f"Preview {name}" in page) == has_button


def test_a_missing_recording_is_explained_without_naming_a_tool(caller):
    with pytest.raises(Refusal, match="may have been deleted") as raised:
        find_recording(caller, "gone")
    assert "list_voiceovers" not in raised.value.message  # Share and Retake show it
