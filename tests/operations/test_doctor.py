from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from accounts.models import Entry, Wallet
from engines.hub import HubFolder
from operations.doctor.examination import examine
from speech.models import Job
from system.models import System, Worker
from tests.services import Redis
from tests.speech.conftest import accept


@pytest.fixture(autouse=True)
def recording(storage, record, caller, settings, tmp_path):
    settings.MODELS_DIR = tmp_path / "models"
    System.current()
    accept(caller, request_id="waiting", input_digest="a")
    return record("All is well.", request_id="done", input_digest="b")


def findings():
    return [(subject, finding) for subject, found in examine().items() for finding in found]


def the_finding(subject):
    [(found_in, finding)] = findings()
    assert found_in == subject
    return finding


def change(request_id, **fields):
    Job.objects.filter(request_id=request_id).update(**fields)


def test_the_exit_status_tells_whether_there_is_anything_to_fix(storage, recording):
    call_command("doctor", stdout=(report := StringIO()))
    assert report.getvalue().count(": ok") == 6
    (storage / recording.file).unlink()
    with pytest.raises(SystemExit, match="1"):
        call_command("doctor", stdout=report)
    assert f"files: 1 to fix\n  {recording.file} is missing.\n    Fix: Copy" in report.getvalue()


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda: Wallet.objects.update(balance_micros=5), "balance of USD 0.000005"),
        (lambda: change("waiting", status="failed"), "still held"),
        (lambda: change("done", charged_micros=1), "reports a charge"),
        (lambda: change("done", status="failed"), "but is failed"),
        (lambda: Entry.objects.filter(micros=-135).update(kind="grant"), "holds no credit"),
    ],
)
def test_a_fault_in_the_ledger_is_found_and_its_fix_works(damage, problem):
    damage()
    finding = the_finding("ledger")
    assert problem in finding.problem
    program, _, code = finding.fix.rpartition("`: ")
    if program.endswith("dbshell"):
        connection.cursor().execute(code)
    else:
        call_command("shell", command=code, verbosity=0)
    assert findings() == []


def test_a_file_that_was_cut_short_is_found(storage, recording):
    (storage / recording.file).write_bytes(b"RIFF")
    assert the_finding("files").problem == f"{recording.file} is damaged."


def test_another_databases_files_are_found(storage):
    (storage / "recordings/theirs.wav").write_bytes(b"RIFF")
    MigrationRecorder.Migration.objects.update(applied=timezone.now())
    assert "VOICEBOOTH_DATABASE_URL" in the_finding("files").fix


def test_a_storage_that_cannot_be_written_is_found(storage):
    (storage / "references").write_text("in the way")
    assert "cannot be read or written" in the_finding("files").problem


def test_a_model_that_has_changed_is_found_until_it_is_imported_again(settings, tmp_path):
    (good := tmp_path / "good").write_bytes(b"weights")
    folder = HubFolder("qwen", "repo", "revision", settings.MODELS_DIR / "qwen")
    folder.adopt(good, "codec/model.safetensors")
    (folder.path / "codec/model.safetensors").write_bytes(b"weighty")
    assert "import_model qwen" in the_finding("models").fix
    folder.adopt(good, "codec/model.safetensors")
    assert findings() == []


@pytest.mark.parametrize(
    ("damage", "subject", "fix"),
    [
        (lambda: change("waiting", heartbeat_at=timezone.now() - timedelta(hours=1)), "jobs", "has piper"),
        (lambda: MigrationRecorder(connection).record_applied("speech", "9999"), "database", "that version"),
        (lambda: System.objects.update(default_voice="nobody"), "models", "fetch_models"),
        (lambda: System.objects.update(download_origin="https://else.example"), "settings", "System"),
        (lambda: Worker.objects.create(name="odd", heartbeat_at=timezone.now()), "settings", "SECRET_KEY"),
    ],
)
def test_other_faults_are_found(damage, subject, fix):
    damage()
    assert fix in the_finding(subject).fix


def test_an_open_data_folder_and_a_public_address_without_https_are_found(settings, tmp_path):
    settings.DATA_DIR, settings.BASE_URL = tmp_path, "http://speech.example.com"
    (tmp_path / "secret_key").touch()
    (tmp_path / "secret_key").chmod(0o644)
    tmp_path.chmod(0o755)
    address, folder = (finding for _, finding in findings())
    assert "HTTPS" in address.fix and "chmod 700" in folder.fix


def test_redis_is_found_wanting_only_once_it_has_stopped(settings):
    with Redis() as redis:
        settings.REDIS_URL = redis.url
        assert findings() == []
        redis.stop()
        assert "VOICEBOOTH_REDIS_URL" in the_finding("settings").fix
