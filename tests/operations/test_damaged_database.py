"""`doctor` in its own process, on a copy of a real data folder whose SQLite file has been damaged."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from system.build import VERSION
from tests.operations.specimen import FOLDERS
from tests.server import Server


def overwrite_the_header(file):
    with file.open("r+b") as database:
        database.write(bytes(100))


def overwrite_an_index(file):
    with closing(sqlite3.connect(file)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'newest_recordings'")
        [(page_bytes,)] = database.execute("PRAGMA page_size")
    with file.open("r+b") as database:
        database.seek((page - 1) * page_bytes)
        database.write(bytes(page_bytes))


def delete_the_recordings_alone(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DELETE FROM speech_recording")


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (overwrite_the_header, "The database cannot be used"),
        (overwrite_an_index, "The database file is damaged"),
        (delete_the_recordings_alone, "Rows of speech_transcript point at rows that are gone"),
    ],
)
def test_the_damage_is_named_and_a_restore_advised(damage, problem, tmp_path):
    folder = shutil.copytree(FOLDERS / VERSION, tmp_path / "data")
    damage(folder / "voicebooth.sqlite3")
    report = Server(folder, MODELS_DIR=tmp_path / "models").manage("doctor", check=False)
    assert report.returncode == 1 and "Traceback" not in report.stderr
    assert problem in report.stdout and "the latest backup" in report.stdout
