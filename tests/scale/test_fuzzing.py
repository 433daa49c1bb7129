"""Schemathesis on our OpenAPI description. FUZZ="--max-examples 100" adds its other phases, and searches for longer."""

import os
import subprocess
import sys
from pathlib import Path

from tests.scale.conftest import order

OPTIONS = os.environ.get("FUZZ", "--phases fuzzing --max-examples 8 --seed 1").split()
# A voice that cannot run here is a rightful 503. So is a crash in a route, but that one logs a traceback.
CONFIGURATION = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "3xx", "4xx", "503"]

[dictionaries]
voices = {{ values = ["auto", "en_US-ljspeech-medium", "alloy"] }}
takes = {{ values = ["{take}"] }}
requests = {{ values = ["known"] }}
nothing = {{ values = [""] }}

[parameters]
"header.Idempotency-Key" = {{ dictionary = "nothing", probability = 0.8 }}
"path.request_id" = {{ dictionary = "requests", probability = 0.5 }}
"body.voice" = {{ dictionary = "voices", probability = 0.8 }}
"body.voice_id" = {{ dictionary = "voices", probability = 0.8 }}
"path.voice_id" = {{ dictionary = "voices", probability = 0.5 }}
"path.id" = {{ dictionary = "takes", probability = 0.5 }}
"""


def test_generated_requests_cause_no_crash(cluster, tmp_path):
    web = cluster.webs[0]
    web.manage("add_user", "fuzzer", "--credit", "100")
    key = web.manage("create_key", "fuzzer").stdout.split()[-1]
    with web.http(key) as http:
        take = order(http, "known")["voiceover"]["id"]
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(take=take))
    crashes_before = cluster.logs().count("Traceback")
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{web.url}/api/openapi.json"),
            *("--header", f"Authorization: Bearer {key}", "--checks", "not_a_server_error"),
            *(*OPTIONS, "--no-shrink"),
            *("--suppress-health-check", "all", "--request-timeout", "300", "--max-redirects", "0"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert cluster.logs().count("Traceback") == crashes_before, cluster.logs()


def test_a_nul_which_postgresql_cannot_hold_is_a_plain_refusal(cluster, webs):
    crashes_before = cluster.logs().count("Traceback")
    api = ("/api/voices/", "/api/voiceovers/", "/api/requests/", "/api/clones/", "/api/live/")
    others = ("/api/voiceovers?search=", "/tts/activity?request_id=", "/tts/artifacts/", "/sign-in/")
    for path in (*api, *others):
        assert webs[0].get(f"{path}a%00b").is_client_error, path
    for path in ("/tts/voice-profiles/a%00b/original", "/api/voiceovers/a%00b/audio"):
        assert webs[0].get(path).is_client_error, path
    assert webs[0].post("/oauth/token", data={"client_id": "a\0b"}).is_client_error
    assert cluster.logs().count("Traceback") == crashes_before, cluster.logs()


def test_a_broken_form_is_a_plain_refusal(webs):
    for content_type in ("multipart/form-data", "application/x-www-form-urlencoded; charset=latin-1"):
        reply = webs[0].post("/api/references", content=b"x", headers={"Content-Type": content_type})
        assert (reply.status_code, reply.json()["code"]) == (400, "INVALID_ARGUMENT")
    assert webs[0].get("/api/voices?" + "a=1&" * 1001).status_code == 400
