"""A full disk, a lost database and a damaged model: each is named, and the same server goes on afterwards."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.engines.piper_voices import real_catalog
from tests.operations.booth import Booth, assert_recorded_and_charged_once, is_whole
from tests.server import PIPER_VOICE, ROOT, eventually
from tests.services import PostgreSQL, variables

# Only the server's own processes see this disk, and it goes when they do.
_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
_ON_A_SMALL_DISK = """
mount -t tmpfs -o size=16m tmpfs disk && cp voicebooth.sqlite3* secret_key disk && ln -s ../address disk/address &&
VOICEBOOTH_DATA_DIR=disk exec "$@"
"""


def fill(filler):
    with suppress(OSError), filler.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_is_named_costs_nothing_and_is_got_over(tmp_path, narrator):
    (tmp_path / "disk").mkdir()
    probe = [*_OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path / "disk"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this machine gives users no mount namespace, so there is no small disk to fill")
    booth = Booth(tmp_path).set_up(narrator)
    booth.command = [*_OWN_MOUNTS, "sh", "-c", _ON_A_SMALL_DISK, "sh", sys.executable, ROOT / "manage.py"]
    with booth:
        filler = Path(f"/proc/{booth.process.pid}/root{tmp_path}/disk/filler")
        before = booth.order("before", "Made in good time.", wait_seconds=50).json()["voiceover"]
        go_on = narrator.stall("Caught in the middle.")
        booth.order("during", "Caught in the middle.")
        eventually(lambda: narrator.heard["Caught in the middle."])
        processes = booth.processes()
        fill(filler)
        go_on.set()
        eventually(lambda: "was cut short" in booth.log)
        refusal = booth.order("refused", "No room for this.")
        assert refusal.status_code == 503 and "disk is full" in refusal.text
        assert is_whole(before, httpx2.get(before["audio"]["url"]).content)

        filler.unlink()
        # It resumes, unless there was just room to write that it had failed.
        during = booth.finished("during")
        assert during["status"] == "completed" or "disk is full" in during["error"]["message"]
        again = booth.order("refused", "No room for this.", wait_seconds=50).json()
        assert is_whole(again["voiceover"], httpx2.get(again["voiceover"]["audio"]["url"]).content)
        made = booth.request("GET", "/api/voiceovers").json()["voiceovers"]
        texts = [
            booth.request("GET", f"/api/voiceovers/{each['id']}").json()["voiceover"]["text"] for each in made
        ]
        balance = float(booth.request("GET", "/api/account").json()["balance_usd"])
        assert balance == pytest.approx(10 - 15e-6 * len("".join(texts)), abs=1e-7)
        assert booth.processes() == processes


def test_a_lost_database_is_named_and_the_same_worker_goes_on(tmp_path, narrator):
    with PostgreSQL() as database, Booth(tmp_path, **variables(database)).set_up(narrator) as booth:
        go_on = narrator.stall("Said in the dark.")
        booth.order("during", "Stored in time. Said in the dark.")
        eventually(
            lambda: booth.job("during", "sentences_done") == (1,) and narrator.heard["Said in the dark."]
        )
        processes = booth.processes()
        database.stop()
        go_on.set()
        refusal = booth.order("refused", "Nobody home.")
        assert refusal.status_code == 503 and "database cannot be reached" in refusal.text
        assert httpx2.get(f"{booth.url}/healthz").status_code == 503
        diagnosis = booth.manage("doctor", check=False)
        assert diagnosis.returncode == 1 and "VOICEBOOTH_DATABASE_URL" in diagnosis.stdout
        eventually(lambda: "was cut short" in booth.log and "heartbeat failed" in booth.log)

        database.start()
        assert_recorded_and_charged_once(booth, "during")
        booth.order("refused", "Nobody home.")
        assert_recorded_and_charged_once(booth, "refused")
        assert narrator.heard["Stored in time."] == 1 and booth.processes() == processes


def test_a_damaged_model_is_named_and_a_good_copy_needs_no_restart(tmp_path, narrator):
    catalog, good = real_catalog(), tmp_path / "good"
    good.mkdir()
    for name in catalog.entry(PIPER_VOICE).files:
        (good / Path(name).name).symlink_to(catalog.folder.path / name)
    booth = Booth(tmp_path / "data", ENGINES="remote,piper").set_up(narrator)
    booth.manage("import_model", "piper", good)
    [model] = booth.data_dir.rglob("*.onnx")
    with model.open("r+b") as file:
        file.truncate(10**6)
    with booth:
        failed = booth.order("damaged", "Good morning.", voice_id=PIPER_VOICE, wait_seconds=50).json()
        assert (failed["error"]["code"], failed["charged_usd"]) == ("no_backend", "0.000000")
        assert "damaged" in failed["error"]["message"] and "import_model" in failed["error"]["message"]
        booth.order("other", "Another engine still speaks.")
        assert_recorded_and_charged_once(booth, "other")

        shutil.copyfile(good / model.name, model)
        mended = booth.order("mended", "Good morning.", voice_id=PIPER_VOICE, wait_seconds=50).json()
        assert mended["status"] == "completed"
