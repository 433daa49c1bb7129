"""The real hub client, against a hub on the loopback interface."""

import errno
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from engines.base import Busy, Unavailable
from engines.hub import HubFolder, changed_files

REVISION, WEIGHTS = "a" * 40, b"weights" * 100


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.statuses.get(self.command, 200))
        for name, value in {
            "X-Repo-Commit": REVISION,
            "ETag": self.server.etag,
            "Content-Length": len(WEIGHTS),
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.wfile.write(WEIGHTS[start : self.server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.statuses, server.breaks_at, server.etag = {}, None, sha256(WEIGHTS).hexdigest()
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda _: None)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return HubFolder("piper", "maker/model", REVISION, tmp_path / "model")


def failure(folder, progress=lambda *_: None):
    with pytest.raises(Unavailable, match="import_model piper") as raised:
        folder.fetch(["model.bin"], progress)
    assert not folder.has(["model.bin"])
    return raised.value


def test_a_download_that_breaks_off_leaves_no_file_and_can_be_repeated(hub, folder):
    hub.breaks_at, heard = 10, []
    assert "connection" in str(failure(folder))
    hub.breaks_at = None
    folder.fetch(["model.bin"], lambda *progress: heard.append(progress))
    assert (folder.path / "model.bin").read_bytes() == WEIGHTS and not list(changed_files(folder.path))
    assert heard[-1] == ("model.bin", len(WEIGHTS), len(WEIGHTS))


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "HF_TOKEN"), (403, "HF_TOKEN"), (404, "no such"), (429, "later"), (503, "later")],
)
def test_the_hubs_answer_is_named_and_only_a_busy_one_is_retryable(hub, folder, method, status, words):
    hub.statuses[method] = status
    error = failure(folder)
    assert words in str(error) and isinstance(error, Busy) == (words == "later")


def test_a_download_of_the_right_size_and_the_wrong_bytes_is_not_kept(hub, folder):
    true_etag, hub.etag = hub.etag, sha256(WEIGHTS.upper()).hexdigest()
    error = failure(folder)
    assert "checksum" in str(error) and isinstance(error, Busy)
    hub.etag = true_etag
    folder.fetch(["model.bin"], lambda *_: None)
    assert folder.has(["model.bin"])


def test_a_small_file_has_gits_id_for_an_etag_and_is_kept(hub, folder):
    hub.etag = "b" * 40
    folder.fetch(["model.bin"], lambda *_: None)
    assert folder.has(["model.bin"])


def test_offline_mode_is_named(hub, folder, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in str(failure(folder))


def test_a_full_disk_is_named(hub, folder):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert "disk is full" in str(failure(folder, fill_up))
