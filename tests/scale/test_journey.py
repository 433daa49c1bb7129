import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import av
import httpx2
import numpy as np
import redis

from tests.engines.speech_server import reference_in, speech_server, tone
from tests.scale.conftest import IMPORTED_VOICE, order, path_of
from tests.server import PIPER_VOICE, eventually


def seconds_of_sound(data):
    with av.open(io.BytesIO(data)) as container:
        frames = list(container.decode(audio=0))
    assert max(np.abs(frame.to_ndarray()).max() for frame in frames) > 0.05
    return sum(frame.samples / frame.sample_rate for frame in frames)


def test_web_processes_without_models_list_the_workers_voices(webs):
    for web in webs:
        eventually(lambda web=web: web.get(f"/api/voices/{IMPORTED_VOICE}").is_success)
        assert web.get("/api/voices", params={"language": "ar"}).json()["voices"][0]["engine"] == "piper"
        eventually(lambda web=web: web.get(f"/api/voices/{PIPER_VOICE}").json()["status"] == "ready")
    assert order(webs[1], "imported", voice_id=IMPORTED_VOICE)["status"] == "completed"


def test_a_link_from_one_web_process_is_served_in_ranges_by_the_other(cluster, webs):
    url = cluster.webs[0].call(cluster.key, "talk_simple", {"text": "Lunch is served."})["download_url"]
    whole = httpx2.get(url).content
    assert seconds_of_sound(whole) > 0.5
    part = httpx2.get(cluster.webs[1].url + path_of(url), headers={"Range": "bytes=100-1099"})
    assert (part.status_code, part.content) == (206, whole[100:1100])
    stored = cluster.storage.client().list_objects_v2(Bucket=cluster.storage.bucket)["Contents"]
    assert len(whole) in [each["Size"] for each in stored]
    assert not [each for each in cluster.webs + cluster.workers if (each.data_dir / "audio").exists()]


def test_a_stream_from_one_holds_the_samples_of_a_file_from_the_other(webs):
    body = {"text": "One sentence. And then another.", "seed": 5}
    streamed = webs[0].post("/tts/stream", json=body | {"stream_format": "pcm"})
    whole = webs[1].post("/tts/generate", json=body | {"output_format": "pcm"})
    assert len(whole.content) > 48_000 and streamed.content == whole.content


def test_orders_sent_to_both_at_once_are_charged_once_and_shared_between_workers(cluster, webs):
    text, ids = "This sentence takes a moment to say. So does this one.", [f"twice-{n}" for n in range(6)]
    before = cluster.sql("SELECT sum(balance_micros) FROM accounts_wallet")[0][0]
    with ThreadPoolExecutor(12) as pool:
        pairs = [[pool.submit(order, web, each, text) for web in webs] for each in ids]
    for first, second in pairs:
        assert first.result()["voiceover"]["id"] == second.result()["voiceover"]["id"]
    after = cluster.sql("SELECT sum(balance_micros) FROM accounts_wallet")[0][0]
    assert before - after == len(ids) * len(text) * 15
    assert cluster.sql("SELECT count(DISTINCT worker) FROM speech_job") == [(2,)]
    assert len(webs[0].get("/api/voiceovers", params={"search": "takes a MOMENT"}).json()["voiceovers"]) == 6


def test_a_speaker_uploaded_to_one_is_cloned_through_the_other(cluster, webs):
    data = tone(4)
    described = {
        "size_bytes": len(data),
        "sha256": hashlib.sha256(data).hexdigest(),
        "mime_type": "audio/wav",
    }
    ticket = cluster.webs[0].call(cluster.key, "prepare_voice_reference", described)
    assert httpx2.put(cluster.webs[1].url + path_of(ticket["upload_url"]), content=data).is_success
    with speech_server() as remote:
        cluster.sql(
            "UPDATE system_system SET remote_url = %s, remote_model = %s, remote_voices = 'default', "
            "remote_clones = true",
            remote.base_url,
            remote.model,
        )
        unaware = "SELECT name FROM system_worker WHERE strpos(ready_models::text, 'remote') = 0"
        eventually(lambda: not cluster.sql(unaware))
        for web in webs:
            eventually(lambda web=web: web.get("/api/voices/remote:default").is_success)
        wanted = {"reference_id": ticket["reference_id"], "name": "Hum", "transcript": "Hum."}
        receipt = webs[0].post("/api/clones", json=wanted | {"request_id": "hum", "wait_seconds": 50}).json()
        assert receipt["status"] == "completed", receipt
        assert order(webs[1], "in-hum", voice_id=receipt["voice_id"])["status"] == "completed"
        samples, sample_rate = reference_in(remote.requests[-1])
        assert 3 < len(samples) / sample_rate < 5
    cluster.sql("UPDATE system_system SET remote_url = ''")
    assert webs[0].get(f"/tts/voice-profiles/{receipt['voice_id']}/original").content == data


def test_work_goes_on_without_redis_and_wake_ups_return_with_it(cluster, webs):
    def listeners():
        with redis.Redis.from_url(cluster.redis.url) as client:
            return sum(count for _, count in client.pubsub_numsub("voicebooth__group__wakeups"))

    before = listeners()
    assert before >= 4
    cluster.redis.stop()
    try:
        assert order(webs[0], "no-redis")["status"] == "completed"
    finally:
        cluster.redis.start()
    eventually(lambda: listeners() == before)


def test_a_storage_outage_is_named_and_charges_nothing(cluster, webs):
    url = order(webs[0], "before-outage")["voiceover"]["audio"]["url"]
    cluster.storage.stop()
    try:
        download, receipt = httpx2.get(url, timeout=60), order(webs[1], "in-outage")
    finally:
        cluster.storage.start()
    assert download.status_code == 503 and "storage" in download.text
    assert (receipt["status"], float(receipt["charged_usd"])) == ("failed", 0)
    assert "storage" in receipt["error"]["message"]
    assert seconds_of_sound(httpx2.get(url, timeout=60).content) > 0.5


def test_nothing_is_accepted_while_a_worker_has_another_key_or_storage(cluster, webs):
    cluster.sql(
        "INSERT INTO system_worker (name, engines, device, ready_models, resident_models, fingerprint, "
        "heartbeat_at) VALUES ('astray', '[]', 'cpu', '[]', '[]', 'another', now() + interval '1 hour')"
    )
    reply = webs[0].post("/tts/generate", json={"text": "Hi."})
    cluster.sql("DELETE FROM system_worker WHERE name = 'astray'")
    assert reply.status_code == 503 and "VOICEBOOTH_SECRET_KEY" in reply.text
    assert len(cluster.sql("SELECT DISTINCT fingerprint FROM system_worker WHERE fingerprint != ''")) == 1
