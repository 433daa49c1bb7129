import re

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.scale.conftest import METRICS_KEY, order, path_of
from tests.server import eventually


def scrape(web):
    text = web.get("/metrics", headers={"Authorization": f"Bearer {METRICS_KEY}"}).raise_for_status().text
    families = text_string_to_metric_families(text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_metrics_need_their_own_key(cluster, webs):
    assert httpx2.get(f"{cluster.webs[0].url}/metrics").status_code == 401
    assert webs[0].get("/metrics").status_code == 401
    assert webs[0].get("/api/account", headers={"Authorization": f"Bearer {METRICS_KEY}"}).status_code == 401


def test_metrics_count_requests_by_route_and_describe_the_installation(cluster, webs):
    missed = ("voicebooth_requests_total", "GET", "/tts/artifacts/<path:token>", "404")
    before = scrape(webs[0])
    webs[0].get("/tts/artifacts/one")
    webs[0].get("/tts/artifacts/another")
    cluster.webs[1].call(cluster.key, "talk_simple", {"text": "Hi."})
    after = scrape(webs[0])
    assert after[missed] - before.get(missed, 0) == 2
    assert after["voicebooth_temporary_files",] - before["voicebooth_temporary_files",] == 1
    assert (after["voicebooth_workers",], after["voicebooth_database_up",]) == (2, 1)
    assert after["process_resident_memory_bytes",] > 0


def test_logs_lead_from_a_reply_to_its_job_and_hold_no_script_key_or_token(cluster, webs):
    web, script = webs[0], "The marmalade is hidden in the piano."
    link = order(web, "private", script)["voiceover"]["audio"]["url"]
    web.get(path_of(link))
    web.get(path_of(link) + "/no-such-file")
    web.get("/api/voiceovers", params={"search": script})
    web.post("/tts/generate", json={"text": script, "voice": script})
    for message in (
        {"method": "tools/call", "params": script},
        {"method": script},
        {"params": {"a": script}},
    ):
        headers = {"Accept": "application/json, text/event-stream"}
        web.post("/mcp/", json={"jsonrpc": "2.0", "id": 1} | message, headers=headers)
    cluster.webs[0].call(cluster.key, "talk_simple", {"text": [script]})
    log_id = web.post("/tts/generate", json={"text": script}).headers["X-Log-Id"]

    eventually(lambda: f"[{log_id}] POST /tts/generate 200" in cluster.logs())
    job_id = re.search(rf"\[{log_id}\] Accepted job (\w+)", cluster.logs())[1]
    assert cluster.sql("SELECT status FROM speech_job WHERE id = %s", job_id) == [("completed",)]
    for secret in ("marmalade", cluster.key, link.rpartition("/")[2], METRICS_KEY, cluster.storage.secret):
        assert secret not in cluster.logs()
