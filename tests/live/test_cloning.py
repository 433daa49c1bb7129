import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx2
import numpy as np
import openai
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from speech import saved_voices
from speech.account import delete_account
from speech.cleanup import clean_up
from speech.models import Job
from speech.score import Score
from system.models import System
from tests.engines.kokoro_files import ensure_kokoro
from tests.engines.speech_server import error, reference_in
from tests.listener import heard_in_file, words
from tests.references.recordings import FORMATS, SENTENCE, encode, silence, speech
from voices.models import Imitation, Reference, VoiceProfile

DIALOGUE = """<speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis"
  xmlns:h="https://hangrylabs.app/ns/ssml-h/1.0" xml:lang="en-US">
  <metadata><h:extensions version="1.0">
    <h:voice-definition name="Guest" scope="{scope}" gender="male" pitch="low" seed="3"/>
  </h:extensions></metadata>
  <voice name="{host}">Welcome to the show.</voice>
  <voice name="Guest">Thank you for having me.</voice>
</speak>"""


def prepare(somebody, data):
    return somebody.call(
        "prepare_voice_reference",
        size_bytes=len(data),
        sha256=hashlib.sha256(data).hexdigest(),
        mime_type="audio/mp4",
    )


def put(ticket, data):
    return httpx2.put(ticket["upload_url"], content=data, headers=ticket["headers"], timeout=60)


def fetch(url):
    return httpx2.get(url, timeout=60)


def test_a_speaker_is_uploaded_cloned_heard_edited_and_deleted(owner):
    ensure_kokoro()
    data = encode(speech(), "m4a")
    ticket = prepare(owner, data)
    assert put(ticket, data).status_code == 200
    before = owner.balance
    receipt = owner.clone(ticket["reference_id"], gender="female", wait_seconds=0)
    assert receipt["outcome"] == "pending"
    while receipt["next_poll_after_seconds"]:
        receipt = owner.call("get_voice_clone", request_id=receipt["request_id"], wait_seconds=50)
    assert (receipt["outcome"], receipt["fidelity"]) == ("voice_saved", "likeness"), receipt
    assert "not a true clone" in receipt["notes"][0]
    assert before - owner.balance == 10_000
    voice_id = receipt["voice_id"]
    assert words(VoiceProfile.objects.get(pk=voice_id).transcript) == words(SENTENCE)

    take = owner.voiceover("Lunch is served in the garden.", voice_id=voice_id)["voiceover"]
    assert (take["voice_name"], take["fidelity"]) == ("Grandma", "likeness")
    assert heard_in_file(fetch(take["audio"]["url"]).content) == words("Lunch is served in the garden.")

    edited = owner.call("update_voice", voice_id=voice_id, name="Nana", age="old")
    assert (edited["name"], edited["labels"]) == ("Nana", {"gender": "female", "age": "old"})
    assert owner.call("list_voices", age="old", search="nana")["voices"][0]["id"] == voice_id
    assert "morning" in heard_in_file(fetch(edited["preview"]["url"]).content)
    assert owner.http.get(f"/tts/voice-profiles/{voice_id}/original").content == data

    assert owner.call("delete_voice", voice_id=voice_id)["deleted"]
    assert fetch(edited["preview"]["url"]).status_code == 404
    assert fetch(take["audio"]["url"]).status_code == 200
    assert owner.call("list_voiceovers", voice_id=voice_id)["voiceovers"][0]["id"] == take["id"]
    assert owner.call("talk_simple", text="Hi.", voice_id=voice_id)["error"]["code"] == "NOT_FOUND"
    assert not Imitation.objects.filter(user=owner.user).exists()


def test_a_designed_voice_speaks_in_a_dialogue_that_saves_another(owner):
    ensure_kokoro()
    host = owner.call(
        "create_designed_voice_profile",
        name="Host",
        description="A young British woman with a raspy voice",
        sample_text="Hello there.",
    )
    assert (host["profile_type"], host["fidelity"], host["transcript"]) == (
        "design",
        "designed",
        "Hello there.",
    )
    assert "woman" in host["followed"] and "raspy" in " ".join(host["not_followed"])
    request = {"text": DIALOGUE.format(scope="profile", host="host"), "input_type": "ssml-h", "seed": 1}
    plan = owner.http.post("/tts/plan", json=request).json()
    assert [definition["name"] for definition in plan["voice_definitions"]] == ["Guest"]
    assert VoiceProfile.objects.filter(owner=owner.user).count() == 1

    link = owner.call("talk_advanced", request=request)
    assert heard_in_file(fetch(link["download_url"]).content) == words(
        "Welcome to the show. Thank you for having me."
    )
    assert [VoiceProfile.objects.get(pk=each).name for each in link["created_profiles"]] == ["Guest"]
    assert owner.call("talk_advanced", request=request)["error"]["code"] == "CONFLICT"
    with owner.server.http(owner.key_with("speech:generate")) as speaker:
        other = request | {"text": request["text"].replace("Guest", "Other")}
        assert speaker.post("/tts/generate", json=other).status_code == 403
        passing = request | {"text": DIALOGUE.format(scope="request", host=host["id"])}
        assert speaker.post("/tts/generate", json=passing).headers["X-Qwen-Committed-Profiles"] == "{}"
    assert owner.call("get_saved_voices_catalog")["count"] == 2


def test_an_upload_url_takes_exactly_its_file_for_fifteen_minutes(owner):
    data = encode(speech())
    ticket = prepare(owner, data)
    assert "has not arrived" in owner.clone(ticket["reference_id"])["error"]["message"]
    other = data[:-2] + bytes([data[-2] ^ 1, data[-1]])
    assert "SHA-256" in put(ticket, other).json()["detail"]
    assert "exactly" in put(ticket, data + b"x").json()["detail"]
    assert [put(ticket, each).status_code for each in (data, data, other)] == [200, 200, 422]
    reference = Reference.objects.filter(pk=ticket["reference_id"])
    assert default_storage.open(reference.get().file).read() == data

    reference.update(created_at=timezone.now() - timedelta(minutes=16))
    assert put(ticket, data).status_code == 404
    reference.update(handle_expires_at=timezone.now())
    assert owner.clone(ticket["reference_id"])["error"]["code"] == "NOT_FOUND"
    file = reference.get().file
    reference.update(erase_at=timezone.now())
    clean_up()
    assert not reference.exists() and not default_storage.exists(file)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: encode(silence(5)), "silent"),
        (lambda: encode(speech()[:48_000]), "too short"),
        (lambda: b"%PDF-1.7 " * 500, "audio"),
        (lambda: bytes(21 * 2**20), "20 MiB"),
    ],
)
def test_a_file_that_is_no_use_is_refused_with_its_cause(owner, data, cause):
    reply = owner.http.post("/api/references", files={"file": ("speaker.wav", data())})
    assert reply.status_code == 422 and cause in reply.json()["detail"]
    assert not Reference.objects.filter(user=owner.user).exists()


def test_an_account_has_only_so_much_room_for_uploads(owner, outsider):
    System.objects.update(upload_mebibytes_per_user=1)
    assert "upload_url" in prepare(owner, bytes(700_000))
    assert prepare(owner, bytes(700_000))["error"]["code"] == "capacity_full"
    assert "upload_url" in prepare(outsider, bytes(700_000))


def test_an_attachment_comes_only_from_chatgpt(owner):
    file = {"download_url": f"{owner.server.url}/healthz", "file_id": "file-1"}
    assert "oaiusercontent" in owner.call("import_voice_reference", file=file)["error"]["message"]


def test_only_operators_read_the_input_folder_and_nobody_reaches_loopback(server, owner, person):
    (server.data_dir / "input/speaker.wav").write_bytes(encode(speech()))
    operator = person(operator=True)
    assert words(operator.call("transcribe_reference", audio_location="speaker.wav")["text"]) == words(
        SENTENCE
    )
    for somebody, location in [
        (owner, "speaker.wav"),
        (operator, "../secret_key"),
        (operator, f"{server.url}/healthz"),
    ]:
        refusal = somebody.call("transcribe_reference", audio_location=location)["error"]
        assert refusal["code"] == "INVALID_ARGUMENT"
    assert (
        owner.http.post("/tts/generate", json={"text": "Hi.", "ref_audio": "speaker.wav"}).status_code == 422
    )


def test_the_same_speech_in_every_format_has_the_same_transcript(owner):
    client = openai.OpenAI(base_url=f"{owner.server.url}/v1", api_key=owner.key, max_retries=0)
    before = owner.balance
    for extension in FORMATS:
        file = (f"speech.{extension}", encode(speech(), extension))
        assert words(client.audio.transcriptions.create(model="whisper-1", file=file).text) == words(SENTENCE)
    plain = client.audio.transcriptions.create(
        model="whisper-1", file=file, response_format="text", language="en"
    )
    assert words(plain) == words(SENTENCE)
    verbose = client.audio.transcriptions.create(model="whisper-1", file=file, response_format="verbose_json")
    assert (verbose.language, verbose.duration) == ("english", pytest.approx(len(speech()) / 24_000, abs=0.1))
    assert not Reference.objects.filter(user=owner.user).exists()
    with pytest.raises(openai.BadRequestError, match="response_format"):
        client.audio.transcriptions.create(model="whisper-1", file=file, response_format="diarized_json")
    assert owner.balance == before


def test_a_ticket_whose_file_never_came_gives_its_room_back(owner):
    data = encode(speech())
    unused, used = prepare(owner, data), prepare(owner, data)
    put(used, data)
    lives = {each.pk: each.erase_at - each.created_at for each in Reference.objects.filter(user=owner.user)}
    assert lives[unused["reference_id"]] <= timedelta(minutes=15)
    assert lives[used["reference_id"]] == timedelta(hours=48)


def test_a_preview_is_read_without_anyones_pronunciations(remote, owner):
    owner.call("set_pronunciation", word="morning", say_as="merger")
    assert owner.clone(owner.upload(encode(speech())), transcript=SENTENCE)["outcome"] == "voice_saved"
    said = " ".join(
        line.sentence.spoken for line in Score.model_validate_json(owner.jobs.get().script.score).lines
    )
    assert "morning" in said and "merger" not in said
    assert "gigabytes" in owner.http.post("/api/voices/Ryan/preview").json()["detail"]


def test_a_retake_in_a_replaced_voice_is_refused_and_not_charged_in_full(remote, owner):
    voice_id = owner.clone(owner.upload(encode(speech())), transcript=SENTENCE)["voice_id"]
    take = owner.voiceover("One fish. Two fish. Red fish.", voice_id=voice_id, verify=False)["voiceover"]
    owner.clone(owner.upload(encode(speech(), "flac")), transcript=SENTENCE, replace=True)
    refused = owner.call("retake_voiceover", request_id="again", id=take["id"], sentences=[1])
    assert "every sentence" in refused["error"]["message"]


def test_a_clone_is_charged_once_and_only_if_saved(remote, owner):
    reference, before = owner.upload(encode(speech())), owner.balance
    remote.replies.append(error(400, "No."))
    failed = owner.clone(reference, transcript=SENTENCE)
    assert (failed["status"], failed["voice_id"], owner.balance) == ("failed", None, before)
    assert not VoiceProfile.objects.filter(owner=owner.user).exists()

    order = {"request_id": "one", "reference_id": reference, "name": "Teta", "dialect": "eg-cairene"}
    order |= {"transcript": "صباح الخير", "wait_seconds": 50}
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(lambda _: owner.http.post("/api/clones", json=order).json(), range(6)))
    [voice_id] = {receipt["voice_id"] for receipt in receipts}
    assert (receipts[0]["fidelity"], before - owner.balance) == ("clone", 10_000)
    assert owner.call("clone_voice", **order | {"name": "Other"})["error"]["code"] == "CONFLICT"
    assert owner.call("list_voices", dialect="eg-cairene")["voices"][0]["language"] == "ar"
    assert owner.call("list_voices", dialect="eg")["voices"] == []

    assert owner.clone(reference, name=" teta ")["error"]["code"] == "CONFLICT"
    assert owner.clone(reference, name="af_heart")["error"]["code"] == "INVALID_ARGUMENT"
    assert owner.clone(reference, name="TETA", transcript="Hi", replace=True)["voice_id"] == voice_id
    assert Imitation.objects.filter(user=owner.user, voiceprofile=voice_id).get().transcript == "Hi"


def test_a_long_reference_is_cut_at_a_pause_with_its_transcript_in_step(remote, owner):
    sentence = np.concatenate([speech(), silence(0.7)])
    reference = owner.upload(encode(np.tile(sentence, 9), "flac"))
    owner.clone(reference, transcript=" ".join([SENTENCE] * 9))
    samples, rate = reference_in(remote.requests[-1])
    sentences = len(samples) / len(sentence)
    assert 15 < len(samples) / rate <= 30 and abs(sentences - round(sentences)) < 0.25
    assert words(remote.requests[-1]["ref_text"]) == words(SENTENCE) * round(sentences)


def test_a_voice_is_private_until_published_and_goes_with_its_account(remote, owner, outsider):
    voice_id = owner.clone(owner.upload(encode(speech())), transcript=SENTENCE)["voice_id"]
    assert outsider.call("talk_simple", text="Hi.", voice_id=voice_id)["error"]["code"] == "NOT_FOUND"
    saved_voices.publish(VoiceProfile.objects.get(pk=voice_id), published=True)
    assert outsider.call("get_voice", voice_id=voice_id)["owned"] is False
    take = outsider.voiceover("Hi.", voice_id=voice_id, verify=False)["voiceover"]
    assert outsider.http.get(f"/studio/voices/{voice_id}/audio").status_code == 404
    assert outsider.call("delete_voice", voice_id=voice_id)["error"]["code"] == "NOT_FOUND"
    assert outsider.clone(voice_id)["error"]["code"] == "NOT_FOUND"

    # Made again from the reference that it kept, after its handle has gone.
    Reference.objects.filter(user=owner.user).update(handle_expires_at=None, erase_at=timezone.now())
    clean_up()
    assert owner.clone(voice_id, transcript="Again")["voice_id"] == voice_id
    assert not VoiceProfile.objects.get(pk=voice_id).is_published

    file = Reference.objects.get(user=owner.user).file
    delete_account(owner.user)
    assert not default_storage.exists(file) and not Imitation.objects.filter(user=owner.user).exists()
    assert fetch(take["audio"]["url"]).status_code == 200


def test_wrong_words_are_said_again_twice_for_free_and_then_reported(remote, owner):
    receipt = owner.voiceover("Good evening to you all.", voice_id="remote:default")
    assert len({request["seed"] for request in remote.requests}) == 3
    assert receipt["verification"]["differences"][0]["expected"] == "Good evening to you all."
    assert Job.objects.get(user=owner.user).charged_micros == 24 * 15

    remote.replies += [(200, {}, encode(speech()[:30_000])), (200, {}, encode(speech()))]
    receipt = owner.voiceover(SENTENCE, voice_id="remote:default")
    assert (receipt["verification"]["passed"], receipt["notes"], remote.replies) == (1, [], [])
    timed = fetch(receipt["voiceover"]["captions"]["words"]).json()["words"]
    assert [word["text"] for word in timed] == SENTENCE.split()

    unknown = owner.voiceover("صباح الخير.", voice_id="remote:default")["verification"]
    assert (unknown["unchecked"], unknown["differences"]) == (1, [])
