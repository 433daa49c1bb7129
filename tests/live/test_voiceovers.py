from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from django.core.files.storage import default_storage

from accounts.models import Entry
from speech.account import delete_account
from speech.models import Job, Recording, Script
from tests.live.test_mcp import LONG_TEXT
from tests.live.test_native_api import seconds_of
from tests.server import PIPER_VOICE, eventually

SCRIPT = "The autumn offer ends soon. Pay $45 now."


def test_an_assistant_estimates_records_and_finds_a_voiceover_again(owner):
    account = owner.call("get_account")
    assert (account["balance_usd"], account["prices"]["usd_per_million_characters"]) == (
        "10.000000",
        "15.000000",
    )
    [voice] = owner.call("list_voices", search="ljspeech medium", dialect="en-US", gender="female")["voices"]
    assert (voice["id"], voice["status"]) == (PIPER_VOICE, "ready")
    assert owner.call("get_voice", voice_id=PIPER_VOICE)["labels"]["licence"]
    estimate = owner.call("estimate_voiceover", voice_id=PIPER_VOICE, text=SCRIPT)
    assert not owner.jobs.exists()

    receipt = owner.call(
        "generate_voiceover", request_id="scene-1", voice_id=PIPER_VOICE, text=SCRIPT, wait_seconds=50
    )
    voiceover = receipt["voiceover"]
    assert (receipt["status"], receipt["next_poll_after_seconds"], voiceover["text"]) == (
        "completed",
        None,
        SCRIPT,
    )
    assert receipt["charged_usd"] == estimate["estimated_usd"] == "0.000600"
    assert seconds_of(httpx2.get(voiceover["audio"]["url"]).content) == pytest.approx(
        voiceover["seconds"], abs=0.001
    )
    lifetime = datetime.fromisoformat(voiceover["audio"]["expires_at"]) - datetime.now(UTC)
    assert timedelta(minutes=118) < lifetime <= timedelta(hours=2)

    [found] = owner.call("list_voiceovers", search="AUTUMN offer")["voiceovers"]
    again = owner.call("get_voiceover", id=found["id"])["voiceover"]
    assert again["id"] == voiceover["id"] and again["audio"]["url"] != voiceover["audio"]["url"]
    assert (owner.jobs.count(), owner.call("get_account")["balance_usd"]) == (1, "9.999400")


def test_work_goes_on_without_its_caller_and_a_repeat_joins_it(owner):
    order = {"request_id": "long", "voice_id": "auto", "text": LONG_TEXT[:1500]}
    first = owner.call("generate_voiceover", **order)
    assert first["outcome"] == "pending" and first["next_poll_after_seconds"] >= 1
    assert owner.call("generate_voiceover", **order | {"text": "Other."})["error"]["code"] == "CONFLICT"
    over_rest = owner.http.post(
        "/api/voiceovers",
        json=order | {"request_id": None, "wait_seconds": 50},
        headers={"Idempotency-Key": "long"},
    )
    assert over_rest.json()["status"] == "completed"
    assert Entry.objects.filter(user=owner.user, kind="charge").count() == owner.jobs.count() == 1


def submit_together(person, keys):
    def submit(key):
        return person.http.post(
            "/api/voiceovers",
            json={"voice_id": "auto", "text": "Go on now."},
            headers={"Idempotency-Key": key},
        )

    with ThreadPoolExecutor(len(keys)) as pool:
        statuses = Counter(
            "accepted" if reply.is_success else reply.json()["code"] for reply in pool.map(submit, keys)
        )
    eventually(lambda: not person.jobs.filter(status__in=Job.UNFINISHED).exists())
    return statuses


def test_fifty_submissions_of_one_id_make_one_job_and_one_charge(owner):
    assert submit_together(owner, ["same"] * 50) == {"accepted": 50}
    assert (owner.jobs.count(), owner.balance) == (1, 10_000_000 - 150)


def test_fifty_submissions_never_overdraw_credit_for_ten(person):
    owner = person(credit_micros=1500)
    assert submit_together(owner, [f"take-{n}" for n in range(50)]) == {
        "accepted": 10,
        "insufficient_balance": 40,
    }
    assert (Recording.objects.filter(user=owner.user).count(), owner.balance) == (10, 0)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/tts/generate", {"text": "Hello."}),
        ("/tts/stream", {"text": "Hello."}),
        ("/v1/audio/speech", {"input": "Hello."}),
    ],
)
def test_every_door_charges_alike_and_stops_without_credit(person, path, body):
    owner = person(credit_micros=100)
    assert [owner.http.post(path, json=body).status_code for _ in range(2)] == [200, 402]
    assert (
        owner.balance == 10
        and owner.call("talk_simple", text="Hello.")["error"]["code"] == "insufficient_balance"
    )


def test_markup_costs_its_words_and_an_alias_what_it_says(owner):
    def price(words):
        script = {"voice_id": "auto", "text": f"<speak>{words}</speak>", "input_type": "ssml"}
        return owner.call("estimate_voiceover", **script)["estimated_usd"]

    assert price("<emphasis>Pay $45.</emphasis>") == "0.000120"
    assert price('<sub alias="a long way round">x</sub>') == "0.000240"


def test_cancelling_gives_the_hold_back(owner):
    owner.voiceover(LONG_TEXT, request_id="long", wait_seconds=0)
    assert owner.balance < 10_000_000
    receipt = owner.call("cancel_request", request_id="long")
    assert (receipt["status"], receipt["charged_usd"], owner.balance) == ("cancelled", "0.000000", 10_000_000)


def test_deleting_a_recording_kills_its_links_and_keeps_the_receipt(owner):
    receipt = owner.voiceover(request_id="mine")
    file = Recording.objects.get(user=owner.user).file
    assert owner.http.delete(f"/api/voiceovers/{receipt['voiceover']['id']}").status_code == 200
    assert httpx2.get(receipt["voiceover"]["audio"]["url"]).status_code == 404 and not default_storage.exists(
        file
    )
    after = owner.voiceover(request_id="mine")
    assert (after["outcome"], after["charged_usd"]) == ("recording_removed", receipt["charged_usd"])


def test_deleting_an_account_cancels_revokes_and_erases(owner):
    url = owner.voiceover()["voiceover"]["audio"]["url"]
    file = Recording.objects.get(user=owner.user).file
    owner.voiceover(LONG_TEXT, wait_seconds=0)
    delete_account(owner.user)
    assert (owner.http.get("/api/account").status_code, httpx2.get(url).status_code) == (401, 404)
    assert not (
        owner.jobs.exists()
        or default_storage.exists(file)
        or Script.objects.filter(job__user=owner.user).exists()
    )
    assert owner.balance == 10_000_000 - 15 * len("Good morning.")


def test_a_pronunciation_changes_whole_words_for_its_owner_only(owner, outsider):
    owner.call("set_pronunciation", word="SQL", say_as="sequel")
    text = "Learn SQL and SQLite."
    assert owner.call("inspect_speech", text=text)["spoken_text"] == "Learn sequel and SQLite."
    assert "sequel" not in outsider.call("inspect_speech", text=text)["spoken_text"]
    assert owner.voiceover(text)["voiceover"]["text"] == text
    owner.http.post("/api/pronunciations", json={"word": "SQL", "say_as": ""})
    assert owner.http.get("/api/pronunciations").json() == {"pronunciations": []}


def test_voice_filters_are_exact_and_misspellings_are_refused(owner):
    dialects = owner.call("get_voice_filters")["dialects"]
    assert {"msa", "eg", "eg-cairene", "saudi-najdi", "pal", "ps-gaza", "en-GB"} < set(dialects)
    assert owner.call("list_voices", dialect="eg")["voices"] == []
    assert owner.call("list_voices", dialect="en")["error"]["code"] == "INVALID_ARGUMENT"
    assert owner.http.get("/api/voices?gendre=male").status_code == 422
    first = owner.http.get("/api/voices?language=German&limit=2").json()
    second = owner.http.get(
        "/api/voices", params={"language": "German", "limit": 2, "cursor": first["next_cursor"]}
    ).json()
    assert len({voice["id"] for voice in first["voices"] + second["voices"]}) == 4


def test_auto_gives_each_language_a_voice_that_speaks_it(owner):
    for text, prefix in {
        "Wir brauchen zwölf Stühle für die Gäste.": "de_DE",
        "مرحبا بكم في بيتنا الجديد.": "ar_JO",
    }.items():
        assert owner.call("estimate_voiceover", voice_id="auto", text=text)["voice_id"].startswith(prefix)
