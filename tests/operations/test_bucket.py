"""The real S3 client, against a store on the loopback interface that pages and fails as S3 does."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from system.outages import StorageError
from system.s3 import BucketStorage

AUDIO = bytes(range(256))


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._head(200 if self.path.removeprefix("/audio/") in self.server.keys else 404, len(AUDIO))

    def do_GET(self):
        if query := parse_qs(urlsplit(self.path).query):
            self._list(query["prefix"][0], query.get("marker", [""])[0])
            return
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self._head(206, last + 1 - first)
        self.server.breaks -= 1
        self.wfile.write(AUDIO[first : first + 1 if self.server.breaks >= 0 else last + 1])

    def _list(self, prefix, marker):
        keys = [key for key in self.server.keys if key.startswith(prefix) and key > marker]
        details = f"<Size>{len(AUDIO)}</Size><LastModified>2026-01-01T00:00:00Z</LastModified>"
        page = "".join(f"<Contents><Key>{key}</Key>{details}</Contents>" for key in keys[:2])
        more = f"<IsTruncated>{str(len(keys) > 2).lower()}</IsTruncated>"
        body = f"<ListBucketResult>{more}{page}</ListBucketResult>".encode()
        self._head(200, len(body))
        self.wfile.write(body)

    def _head(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def store():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.keys, server.breaks = [f"recordings/{name}" for name in ("", "a", "b", "c", "d")], 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket(store, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    address = f"http://127.0.0.1:{store.server_port}"
    return BucketStorage(
        bucket_name="audio", endpoint_url=address, access_key="a", secret_key="b", region_name="us-east-1"
    )


def test_a_listing_follows_every_page_and_holds_only_files(bucket):
    assert [file.name for file in bucket.walk("recordings")] == [f"recordings/{name}" for name in "abcd"]
    assert not list(bucket.walk("references"))


def test_a_body_that_breaks_off_is_asked_for_twice_more(store, bucket):
    store.breaks = 2
    assert bucket.open("recordings/a").read() == AUDIO
    store.breaks = 3
    with pytest.raises(StorageError):
        bucket.open("recordings/a").read()


def test_a_missing_object_is_a_missing_file(bucket):
    with pytest.raises(FileNotFoundError):
        bucket.open("recordings/none")
