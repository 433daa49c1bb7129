"""What a new operator is told on the way to a first voice."""

import shutil
import subprocess
from io import StringIO

import numpy as np
import pytest
from django.core.management import call_command

from engines.base import Unavailable
from engines.hub import HubFolder
from engines.kokoro.voices import VOICES
from tests.engines.piper_voices import write_voice
from tests.server import ROOT
from voices.downloads import ensure_default_voice
from voices.engines import catalogs


@pytest.fixture
def no_models(db, settings, tmp_path):
    settings.MODELS_DIR, settings.DATA_DIR = tmp_path / "models", tmp_path
    catalogs.cache_clear()
    yield
    catalogs.cache_clear()


def import_model(engine, folder):
    return call_command("import_model", engine, folder, stdout=StringIO())


def test_a_download_is_announced_and_its_failure_says_how_to_run_commands(
    no_models, monkeypatch, capsys, caplog
):
    def refuse(*_):
        raise Unavailable("Could not download.")

    monkeypatch.setattr(HubFolder, "_download", refuse)
    assert ensure_default_voice(gpu=False) is None
    assert "Downloading kokoro" in capsys.readouterr().err
    assert "./run manage COMMAND" in caplog.text


def test_importing_only_kokoros_voices_names_the_next_step(no_models, tmp_path):
    for voice in VOICES:
        np.ones((510, 256), np.float32).tofile(tmp_path / f"{voice}.bin")
    said = import_model("kokoro", tmp_path)
    assert f"and {len(VOICES) - 5} more" in said and "./run manage fetch_models kokoro" in said


def test_a_whole_import_asks_for_nothing_more(no_models, tmp_path):
    write_voice(tmp_path / "mine", "narrator")
    said = import_model("piper", tmp_path / "mine")
    assert "narrator" in said and "fetch_models" not in said


@pytest.mark.parametrize(
    ("argument", "status", "says"), [("--help", 0, "./run test"), ("doctor", 2, "./run manage doctor?")]
)
def test_run_explains_itself_before_installing_anything(tmp_path, argument, status, says):
    script = shutil.copy(ROOT / "run", tmp_path)
    done = subprocess.run([script, argument], capture_output=True, text=True, timeout=60)
    assert done.returncode == status and says in done.stdout + done.stderr
    assert not (tmp_path / ".venv").exists()
