"""A small data folder from each release, which every later one must open whole.

    .venv/bin/python -m tests.operations.specimen

makes this version's, in data_folders/. Its audio is sine tones, and its keys are the plain words below.
Once a version is released, its folder must never be made again.
"""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import django
import httpx2

from system.build import VERSION
from system.tokens import digest
from tests.engines.speech_server import tone
from tests.operations.booth import Booth, Narrator
from tests.server import eventually

FOLDERS = Path(__file__).parent / "data_folders"
KEY, ACCESS_TOKEN, REFRESH_TOKEN, LINK = "vb_specimen", "vba_specimen", "vbr_specimen", "specimen"
_FAR_AHEAD = "'2999-01-01 00:00:00'"
_MAKE_LASTING_AND_HARMLESS = f"""
UPDATE accounts_apikey SET digest = '{digest(KEY)}', hint = 'vb_speci';
UPDATE oauth2_provider_accesstoken SET token_checksum = '{digest(ACCESS_TOKEN)}', expires = {_FAR_AHEAD};
UPDATE oauth2_provider_refreshtoken SET token_checksum = '{digest(REFRESH_TOKEN)}';
UPDATE accounts_client SET used_at = {_FAR_AHEAD};
DELETE FROM speech_link WHERE id > (SELECT MIN(id) FROM speech_link);
UPDATE speech_link SET digest = '{digest(LINK)}', expires_at = {_FAR_AHEAD};
UPDATE speech_job SET worker = '';
UPDATE system_system SET remote_url = '';
DELETE FROM django_session;
DELETE FROM accounts_signinlink;
PRAGMA journal_mode = DELETE;
PRAGMA page_size = 512;
VACUUM;
"""


def client(booth, key=KEY):
    """A token is bound to the name under which the server was reached, so that name has no port."""
    http = booth.http(key)
    http.headers["Host"] = "localhost"
    return http


def observe(booth):
    """What the folder's user can see."""
    with client(booth) as http, client(booth, ACCESS_TOKEN) as app, client(booth, None) as stranger:

        def get(path, http=http):
            return http.get(path).raise_for_status()

        def sha256(path, http=http):
            return hashlib.sha256(get(path, http).content).hexdigest()

        receipt = get("/api/requests/kept").json()
        link = httpx2.URL(receipt["voiceover"]["audio"]["url"]).path.rpartition("/")[0] + f"/{LINK}"
        clone = get("/api/clones/clone").json()["voice_id"]
        voices = [get(f"/api/voices?search={name}").json()["voices"][0] for name in ("Grandma", "Host")]
        return {
            "account": _only(get("/api/account").json(), "username", "balance_usd"),
            "app's limits": _only(get("/api/account", app).json()["limits"], "monthly_cap_usd"),
            "receipt": _only(receipt, "status", "charged_usd"),
            "recording": _only(receipt["voiceover"], "id", "text", "seconds", "created_at", "sentences"),
            "found": [each["id"] for each in get("/api/voiceovers?search=lighthouse").json()["voiceovers"]],
            "audio": sha256(link, stranger),
            "words": get(f"{link}/words.json", stranger).json(),
            "voices": [_only(voice, "id", "name", "fidelity", "labels") for voice in voices],
            "original": sha256(f"/tts/voice-profiles/{clone}/original"),
            "pronunciations": get("/api/pronunciations").json(),
        }


def _only(reply, *fields):
    return {field: reply[field] for field in fields}


def copy_of(specimen, data_dir, narrator):
    """A server, not yet started, on a copy of that folder, and what its user saw when it was made."""
    shutil.copytree(specimen, data_dir).chmod(0o700)
    booth = Booth(data_dir).set_up(narrator, ["newcomer"])
    booth.key = KEY
    return booth, json.loads((specimen / "seen.json").read_text())


def _furnish(booth, narrator):
    from tests.accounts.apps import METADATA, App  # which needs Django set up

    with client(booth, booth.key) as http, client(booth, None) as browser, client(booth, None) as backend:

        def post(path, **body):
            return http.post(path, json=body).raise_for_status().json()

        post("/api/pronunciations", word="SQL", say_as="sequel")
        text = "The lighthouse keeps SQL. It shines."
        booth.order("kept", text, output_format="mp3", wait_seconds=50).raise_for_status()
        speaker = {"file": ("speaker.wav", tone(3.5, sample_rate=8000))}
        reference = http.post("/api/references", files=speaker).raise_for_status().json()["reference_id"]
        clone = {"reference_id": reference, "name": "Grandma", "transcript": "Hello.", "gender": "female"}
        post("/api/clones", request_id="clone", wait_seconds=50, **clone)
        post("/api/designs", name="Host", description="A calm voice", sample_text="Welcome.")

        browser.get(booth.manage("sign_in_link", "ada").stdout.split()[-1])
        client_id = backend.post("/oauth/register", json=METADATA).json()["client_id"]
        App(browser, client_id, backend=backend).connect(
            resource="http://localhost/api", scope="account:read offline_access", cap="5"
        )
    narrator.stall("This is still to say.")
    booth.order("unfinished", "This was said. This is still to say.")
    eventually(lambda: booth.job("unfinished", "sentences_done") == (1,))


def make(target, scratch):
    (scratch / "made").mkdir()
    (scratch / "made/secret_key").write_text("This is the secret key of a test fixture. It guards nothing.")
    with Narrator() as narrator:
        booth = Booth(scratch / "made").set_up(narrator, remote_clones=True, remote_designs=True)
        with booth:
            _furnish(booth, narrator)
        with booth.connect() as database:
            database.executescript(_MAKE_LASTING_AND_HARMLESS)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(booth.data_dir / "audio", target / "audio")
        for name in ("voicebooth.sqlite3", "secret_key"):
            shutil.copyfile(booth.data_dir / name, target / name)
        with booth.set_up(narrator, ["newcomer"]):
            (target / "seen.json").write_text(json.dumps(observe(booth), indent=1) + "\n")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as folder:
        make(FOLDERS / VERSION, Path(folder))
