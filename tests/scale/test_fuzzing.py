"""Schemathesis on our OpenAPI description. FUZZ_EXAMPLES=100 and another FUZZ_SEED search for longer."""

import os
import subprocess
import sys
from pathlib import Path

from tests.scale.conftest import order

EXAMPLES, SEED = os.environ.get("FUZZ_EXAMPLES", "8"), os.environ.get("FUZZ_SEED", "1")
# A voice that cannot run here is a rightful 503. So is a crash in a route, but that one logs a traceback.
CONFIGURATION = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "3xx", "4xx", "503"]

[dictionaries]
voices = {{ values = ["auto", "en_US-ljspeech-medium", "alloy"] }}
takes = {{ values = ["{take}"] }}

[parameters]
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
            *("--phases", "fuzzing", "--max-examples", EXAMPLES, "--seed", SEED, "--no-shrink"),
            *("--suppress-health-check", "all", "--request-timeout", "300", "--max-redirects", "0"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert cluster.logs().count("Traceback") == crashes_before, cluster.logs()
