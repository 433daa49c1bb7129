"""One account, or one careless client, cannot starve the rest."""

import socket
from contextlib import ExitStack

import httpx2
from django.core.files.storage import default_storage

from speech.models import Recording
from system.models import System
from tests.references.recordings import encode, silence, tone
from tests.server import eventually

MIB = 2**20
LONG = "This sentence is one of very many. " * 1000


def huge_take(owner):
    take = owner.voiceover()["voiceover"]
    recording = Recording.objects.filter(pk=take["id"])
    with default_storage.open(recording.get().file, "r+b") as file:
        file.truncate(100 * MIB)
    recording.update(size_bytes=100 * MIB)
    return take


def web_memory(server):
    return sum(process.memory_info().rss for process in server.processes("web"))


def test_an_account_that_calls_too_often_waits_and_others_do_not(owner, outsider, person):
    operator = person(operator=True)
    System.objects.update(calls_per_minute_per_user=2)
    eventually(lambda: owner.http.get("/api/account").status_code == 429)
    for reply in (owner.http.get("/api/account"), owner.http.post("/mcp/", json={})):
        assert (reply.status_code, reply.json()["error"]["code"]) == (429, "capacity_full")
        assert 0 < int(reply.headers["Retry-After"]) <= 30
    assert outsider.http.get("/api/account").is_success
    assert all(operator.http.get("/api/account").is_success for _ in range(5))
    System.objects.update(calls_per_minute_per_user=System().calls_per_minute_per_user)
    eventually(lambda: owner.http.get("/api/account").is_success)


def test_an_account_with_too_much_queued_waits_and_others_do_not(owner, outsider):
    System.objects.update(queue_capacity_per_user=1)
    first = owner.voiceover(LONG, wait_seconds=0)
    second = {"request_id": "second", "voice_id": "auto", "text": "Hi."}
    assert owner.http.post("/api/voiceovers", json=second).json()["code"] == "capacity_full"
    assert outsider.voiceover("Hi.")["status"] == "completed"
    owner.http.delete(f"/api/requests/{first['request_id']}")
    assert owner.voiceover(**second)["status"] == "completed"


def test_free_copies_cannot_fill_the_disk(owner, outsider):
    first = owner.voiceover("One. Two. Three.")["voiceover"]
    Recording.objects.filter(user=owner.user).update(seconds=System().recording_hours_per_user * 3600)
    balance = owner.balance
    for refused in (
        owner.call("retake_voiceover", request_id="copy", id=first["id"], text="One. Two."),
        owner.http.post("/tts/generate", json={"text": "Hi."}).json(),
    ):
        assert refused["error"]["code"] == "CONFLICT" and "100 hours" in refused["error"]["message"]
    assert owner.balance == balance
    assert outsider.voiceover("Hi.")["status"] == "completed"
    owner.http.delete(f"/api/voiceovers/{first['id']}")
    assert owner.voiceover("Hi.")["status"] == "completed"


def test_unfinished_requests_count_towards_an_accounts_hours(owner):
    System.objects.update(recording_hours_per_user=1)
    first = owner.voiceover(LONG, wait_seconds=0)
    second = {"request_id": "second", "voice_id": "auto", "text": LONG}
    assert owner.http.post("/api/voiceovers", json=second).json()["code"] == "CONFLICT"
    owner.http.delete(f"/api/requests/{first['request_id']}")


def test_an_account_has_only_its_share_of_the_temporary_files(owner, outsider):
    System.objects.update(temporary_files=100, temporary_percent_per_user=1)
    assert "download_url" in owner.call("talk_simple", text="One.")
    balance, error = owner.balance, owner.call("talk_simple", text="Two.")["error"]
    assert error["code"] == "capacity_full" and "share" in error["message"] and owner.balance == balance
    assert "download_url" in outsider.call("talk_simple", text="Three.")


def test_an_account_has_only_its_share_of_the_temporary_bytes(owner, outsider):
    System.objects.update(temporary_mebibytes=100, temporary_percent_per_user=1)
    owner.call("talk_simple", text="One.")
    Recording.objects.filter(user=owner.user).update(size_bytes=MIB)
    assert "share" in owner.call("talk_simple", text="Two.")["error"]["message"]
    assert "download_url" in outsider.call("talk_simple", text="Three.")


def test_a_small_upload_that_lasts_hours_is_cut_short_or_refused(server, owner):
    data = encode(tone(4), "aac", rate=8000) + encode(silence(60), "aac", rate=8000) * 180
    owner.upload(encode(tone(4), "aac"))  # which loads the decoder
    before = web_memory(server)
    assert owner.upload(data)
    refused = owner.http.post("/v1/audio/transcriptions", files={"file": data})
    assert refused.status_code == 400 and "600" in refused.json()["error"]["message"]
    assert web_memory(server) - before < 250 * MIB  # decoded whole, it would take a thousand


def test_stalled_readers_hold_little_memory_and_delay_nobody(server, owner):
    take = huge_take(owner)
    url, before = take["audio"]["url"], web_memory(server)
    with ExitStack() as stack:
        for _ in range(20):
            reader = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            reader.sendall(f"GET {httpx2.URL(url).path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert reader.recv(12) == b"HTTP/1.1 200"
        # In the time that this takes, a server without back-pressure would have read as much for each of them.
        assert len(httpx2.get(url, timeout=60).content) == 100 * MIB
        assert web_memory(server) - before < 150 * MIB
    owner.http.delete(f"/api/voiceovers/{take['id']}")


def test_a_missing_file_is_named_and_is_no_crash(owner):
    take = owner.voiceover()["voiceover"]
    default_storage.delete(Recording.objects.get(pk=take["id"]).file)
    reply = httpx2.get(take["audio"]["url"])
    owner.http.delete(f"/api/voiceovers/{take['id']}")
    assert reply.status_code == 503 and "missing" in reply.text


def test_metrics_are_off_without_their_key(owner):
    assert owner.http.get("/metrics", headers={"Authorization": "Bearer"}).status_code == 404


def test_requests_that_skip_the_session_middleware_keep_the_other_guards(owner):
    for path in ("/healthz", "/tts/artifacts/none", "/api/account", "/api/no-such-route"):
        assert owner.http.get(path, headers={"Host": "elsewhere.invalid"}).status_code == 400
        reply = owner.http.get(path)
        assert reply.status_code in (200, 404) and int(reply.headers["Content-Length"]) == len(reply.content)
        assert (reply.headers["X-Content-Type-Options"], reply.headers["X-Frame-Options"]) == (
            "nosniff",
            "DENY",
        )
