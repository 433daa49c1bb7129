import asyncio
import socket
import ssl
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest
import trustme


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        replies = self.server.replies
        status, headers, content = replies.pop(0) if len(replies) > 1 else replies[0]
        with suppress(OSError):
            if status:
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for piece in [content] if isinstance(content, bytes) else content:
                self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def names(monkeypatch):
    """The only DNS there is: host to addresses, or to a function that gives them."""
    known = {}

    async def getaddrinfo(_loop, host, port, **_):
        host = host.decode() if isinstance(host, bytes) else host
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        addresses = await known[host]() if callable(known[host]) else known[host]
        return [(0, socket.SOCK_STREAM, 0, "", (address, port or 0)) for address in addresses]

    monkeypatch.setattr(asyncio.BaseEventLoop, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def internet(names, monkeypatch):
    """A connector that opens no socket. It notes `requests`, and gives its `replies` and then b"audio"."""
    fake = SimpleNamespace(requests=[], replies=[])

    def answer(request):
        fake.requests.append(request)
        reply = fake.replies.pop(0) if fake.replies else (200, {}, b"audio")
        if isinstance(reply, Exception):
            raise reply
        return httpx2.Response(reply[0], headers=reply[1], stream=httpx2.ByteStream(reply[2]))

    monkeypatch.setattr(httpx2, "AsyncHTTPTransport", lambda **_: httpx2.MockTransport(answer))
    return fake


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """A certificate authority that the system trusts."""
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return made


@pytest.fixture
def serve(names):
    """Starts a loopback server that gives the replies in turn, and the last for ever.

    A reply is (status, headers, bytes or an iterator of them). With no status, the bytes are all that is sent.
    """
    with ExitStack() as running:

        def start(*replies, certificate=None):
            server = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            if certificate:
                context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
                certificate.configure_cert(context)
                server.socket = context.wrap_socket(server.socket, server_side=True)
            server.replies, server.requests = list(replies), []
            server.address = f"127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            running.callback(server.shutdown)
            return server

        yield start
