import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from engines.hub import sha256_of
from operations.backup import Manifest
from system.build import VERSION
from tests.operations import specimen
from tests.operations.booth import Booth, assert_recorded_and_charged_once
from tests.server import eventually
from tests.services import S3, PostgreSQL, variables

ADAS_ROWS = [
    f"SELECT {columns} FROM {table} WHERE user_id = 1 ORDER BY 1"
    for table, columns in {
        "accounts_wallet": "balance_micros",
        "accounts_apikey": "digest",
        "voices_imitation": "id, pcm",
        "voices_reference": "file",
    }.items()
]


def back_up_while_busy(booth, folder):
    """Recordings are made and deleted from before the backup starts until after it ends."""
    done, deleted = threading.Event(), []

    def churn():
        with booth.http(booth.keys[0]) as http:
            for number in count():
                order = {
                    "request_id": f"{folder.name}{number}",
                    "voice_id": "remote:default",
                    "text": "Gone.",
                }
                made = http.post("/api/voiceovers", json=order | {"wait_seconds": 50}).json()["voiceover"]
                deleted.append(http.delete(f"/api/voiceovers/{made['id']}").raise_for_status())
                if done.wait(0.5):
                    return

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            eventually(lambda: deleted or churning.done())
            booth.manage("backup", folder)
        finally:
            done.set()
        churning.result()
    return folder


@pytest.fixture(scope="module")
def saved(tmp_path_factory, narrator):
    folder = tmp_path_factory.mktemp("backup")
    booth, seen = specimen.copy_of(specimen.FOLDERS / VERSION, folder / "data", narrator)
    with booth:
        return back_up_while_busy(booth, folder / "first"), seen, booth.keys


def restored(backup, keys, data_dir, **settings):
    booth = Booth(data_dir, **settings)
    booth.key, booth.keys = specimen.KEY, keys
    booth.manage("restore", backup)
    return booth


def test_a_backup_of_a_busy_server_restores_whole(saved, tmp_path):
    first, seen, keys = saved
    with restored(first, keys, tmp_path) as booth:
        assert specimen.observe(booth) == seen
        assert_recorded_and_charged_once(booth, "unfinished")
        booth.manage("doctor")
    assert (tmp_path / "secret_key").read_text() == (first / "secret_key").read_text()


def test_an_installation_moves_to_postgresql_and_s3_and_back(saved, tmp_path):
    first, seen, keys = saved
    with (
        PostgreSQL() as database,
        S3() as bucket,
        restored(first, keys, tmp_path / "shared", **variables(database, storage=bucket)) as booth,
    ):
        assert specimen.observe(booth) == seen
        second = back_up_while_busy(booth, tmp_path / "second")
        shared = [booth.sql(query) for query in ADAS_ROWS]
    alone = restored(second, keys, tmp_path / "alone")
    assert [alone.sql(query) for query in ADAS_ROWS] == shared and all(shared)
    alone.manage("doctor")


def test_a_recording_deleted_in_mid_backup_is_left_out_whole(tmp_path):
    booth = Booth(shutil.copytree(specimen.FOLDERS / VERSION, tmp_path / "data"))
    code = f"""
from pathlib import Path
from operations import backup, databases
from speech.models import Recording
from speech.recordings import erase

def snapshot_then_delete(file, snapshot=databases.snapshot):
    snapshot(file)
    erase(Recording.objects.filter(keep="library"))

databases.snapshot = snapshot_then_delete
assert backup.back_up(Path("{tmp_path}/backup")).lost == []
"""
    booth.manage("shell", "-c", code)
    with closing(sqlite3.connect(tmp_path / "backup/voicebooth.sqlite3")) as database:
        kept = database.execute("SELECT keep, file FROM speech_recording").fetchall()
    assert kept and all(
        keep != "library" and (tmp_path / "backup/audio" / file).exists() for keep, file in kept
    )

    (booth.data_dir / "audio" / kept[0][1]).unlink()
    partial = booth.manage("backup", tmp_path / "partial", check=False)
    assert partial.returncode == 1 and "lost 1 more" in partial.stderr
    assert json.loads((tmp_path / "partial/manifest.json").read_text())["lost"] == [kept[0][1]]


def refusal(*command):
    with pytest.raises(CommandError) as raised:
        call_command(*command)
    return str(raised.value)


def test_a_damaged_backup_is_refused_before_anything_is_written(db, storage, tmp_path):
    damaged = shutil.copytree(specimen.FOLDERS / VERSION, tmp_path / "damaged")
    [file] = damaged.rglob("*.master.flac")
    digests = {str(file.relative_to(damaged)): sha256_of(file)}
    manifest = Manifest(version=VERSION, made_at=timezone.now(), sha256=digests, lost=[])
    (damaged / "manifest.json").write_text(manifest.model_dump_json())
    file.write_bytes(file.read_bytes()[:-1])
    assert f"{file.name} is missing or damaged" in refusal("restore", damaged)
    assert "not a backup" in refusal("restore", tmp_path) and not storage.exists()


def test_nothing_is_overwritten(caller, tmp_path):
    assert "already in use" in refusal("restore", tmp_path)
    assert "name a new folder" in refusal("backup", tmp_path)


def test_an_empty_installation_is_not_mistaken_for_the_real_one(db, tmp_path):
    assert "VOICEBOOTH_DATA_DIR" in refusal("backup", tmp_path / "backup")
