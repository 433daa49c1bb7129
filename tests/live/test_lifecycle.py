"""Starting, stopping and dying, on a server of its own."""

import re
import subprocess
import sys
import sysconfig
import venv

import httpx2
import psutil
import pytest

from system.build import VERSION
from tests.listener import heard_in_file
from tests.live.test_mcp import ACCEPT, INITIALIZE, LONG_TEXT
from tests.server import PIPER_VOICE, ROOT, Server, eventually


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    with Server(folder, ENGINES="piper", API_KEY="from-the-environment") as server:
        yield server


@pytest.fixture
def http(alone):
    with alone.http("from-the-environment") as http:
        yield http


def order(http, request_id, text):
    return http.post(
        "/api/voiceovers", json={"request_id": request_id, "voice_id": PIPER_VOICE, "text": text}
    ).json()


def finished(http, request_id):
    return http.get(f"/api/requests/{request_id}?wait_seconds=50").json()


def test_the_first_start_is_closed_and_prints_a_link_that_works_once(alone, http):
    assert http.post("/mcp/", json=INITIALIZE, headers=ACCEPT).status_code == 403
    link = re.search(r"http\S+/sign-in/\S+", alone.log)[0]
    with alone.http() as browser:
        assert browser.get("/").status_code == 302
        assert "Studio" in browser.get(link, follow_redirects=True).text
        assert browser.post("/tts/generate", json={"text": "Forged."}).status_code == 403
    assert httpx2.get(link).status_code == 410
    assert (alone.data_dir / "secret_key").stat().st_mode & 0o077 == 0


def test_a_later_start_tells_an_operator_with_no_password_how_to_get_back_in(tmp_path):
    with Server(tmp_path, ENGINES="piper") as server:
        httpx2.get(re.search(r"http\S+/sign-in/\S+", server.log)[0])
    with server:
        assert "./run manage sign_in_link operator" in server.log and "/sign-in/" not in server.log


def test_the_web_process_loads_no_model_runtime(alone, http):
    http.post("/tts/stream", json={"text": "Hello.", "voice": PIPER_VOICE})
    [web] = alone.processes("web")
    assert not [area.path for area in web.memory_maps() if re.search("torch|onnxruntime", area.path)]


def test_killed_processes_come_back_and_the_job_is_charged_once(alone, http):
    order(http, "killed", LONG_TEXT[:3000])
    eventually(lambda: http.get("/api/requests/killed").json()["progress"] > 0)
    alone.renderer().kill()
    alone.processes("web")[0].kill()
    with alone.http("from-the-environment") as fresh:
        receipt = finished(fresh, "killed")
    assert (receipt["status"], receipt["charged_usd"]) == ("completed", "0.045000")


def test_ctrl_c_stops_everything_and_links_and_jobs_survive_the_restart(alone, http):
    order(http, "before", "Still here.")
    url = finished(http, "before")["voiceover"]["audio"]["url"]
    order(http, "during", LONG_TEXT[:2000])
    children = alone.processes()
    alone.stop()
    assert psutil.wait_procs(children, timeout=5)[1] == [] and "Traceback" not in alone.log
    alone.start()
    assert httpx2.get(url).status_code == 200 and finished(http, "during")["status"] == "completed"


def test_a_port_in_use_is_explained(alone):
    assert "--port" in alone.manage("serve", "--port", alone.port, check=False).stderr


def test_help_describes_our_commands_and_the_version_is_ours(alone):
    listed = alone.manage().stdout
    assert re.search(r"say +Speak", listed) and "flush" not in listed
    assert alone.manage("--version").stdout.strip() == VERSION


def test_commands_make_accounts_keys_and_links(alone):
    alone.manage("add_user", "ada", "--credit", "2.50")
    key = alone.manage("create_key", "ada", "--scopes", "account:read").stdout.split()[-1]
    with alone.http(key) as ada:
        assert ada.get("/api/account").json()["balance_usd"] == "2.500000"
        assert ada.get("/api/voices").status_code == 403
    assert httpx2.get(alone.manage("sign_in_link", "ada").stdout.split()[-1]).status_code == 302
    assert "already" in alone.manage("add_user", "ADA", check=False).stderr


def test_a_bad_setting_stops_the_start_and_is_named(tmp_path):
    assert (
        "VOICEBOOTH_BASE_URL"
        in Server(tmp_path, BASE_URL="speech.example.com/x").manage("serve", check=False).stderr
    )


def test_the_wheel_serves_speech_from_another_folder(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
    venv.create(tmp_path / "venv")
    subprocess.run(
        [*pip, "--python", tmp_path / "venv/bin/python", "install", "--no-deps", *tmp_path.glob("*.whl")],
        check=True,
    )
    # The dependencies are borrowed, to save installing torch again.
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    with Server(
        tmp_path / "data", "--mcp", command=[tmp_path / "venv/bin/voicebooth"], ENGINES="piper"
    ) as server:
        link = server.call(
            server.operator_key(), "talk_simple", {"text": "Good morning.", "voice_id": PIPER_VOICE}
        )
        assert heard_in_file(httpx2.get(link["download_url"]).content) == ["good", "morning"]
        assert httpx2.get(f"{server.url}/static/voicebooth.css").is_success
        assert "<code>voicebooth sign_in_link operator" in httpx2.get(f"{server.url}/sign-in/").text
