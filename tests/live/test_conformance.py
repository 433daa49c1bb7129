"""The protocol's own tools, as clients of the running server."""

import json
import os
import re
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.models import CACHE

TOOLS = CACHE / "mcp-tools"
REQUEST_LINE = re.compile(rb"\A[A-Z]+ \S+ HTTP/1\.1\r\n")

pytestmark = pytest.mark.skipif(
    not (TOOLS / "installed").exists(),
    reason="run .ci/install-mcp-tools for the conformance suite and Inspector",
)


@pytest.fixture
def run(tmp_path):
    environment = {
        "PATH": f"{TOOLS / 'node/bin'}{os.pathsep}{os.defpath}",
        "HOME": str(tmp_path),
        "MCP_INSPECTOR_SECRET_STORE": "memory",  # not the developer's keychain
    }

    def run(program, *arguments):
        command = [TOOLS / "node_modules/.bin" / program, *arguments]
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def url_with_key(server, owner):
    """The conformance suite cannot send a key, so a relay adds one and changes nothing else."""
    authorization = f"Authorization: Bearer {owner.key}\r\n".encode()

    def copy(source, target):
        with suppress(OSError):
            while chunk := source.recv(2**16):
                target.sendall(REQUEST_LINE.sub(lambda line: line[0] + authorization, chunk))
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as upstream:
                threading.Thread(target=copy, args=(upstream, self.request), daemon=True).start()
                copy(self.request, upstream)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}/mcp"
        relay.shutdown()


# Most of the others call tools, prompts and resources that only the suite's example server has.
@pytest.mark.parametrize("scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"])
def test_conformance(run, url_with_key, scenario):
    report = run("conformance", "server", "--url", url_with_key, "--scenario", scenario)
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", report), report


@pytest.fixture
def inspect(run, server, owner):
    def inspect(*arguments):
        target = ("--server-url", f"{server.url}/mcp/advanced/", "--transport", "http", "--stored-auth-only")
        key = ("--header", f"Authorization: Bearer {owner.key}")
        return json.loads(run("mcp-inspector", "--cli", *target, *key, *arguments))

    return inspect


def test_inspector_finds_every_schema_portable(inspect):
    listed = inspect("--method", "tools/list", "--strict")
    assert {"generate_voiceover", "talk_advanced"} <= {tool["name"] for tool in listed["tools"]}


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_inspector_makes_a_voiceover(inspect, era):
    arguments = ("request_id=one", "voice_id=auto", "text=Good morning.", "wait_seconds=50")
    call = ("--method", "tools/call", "--tool-name", "generate_voiceover", "--tool-arg", *arguments)
    result = inspect("--protocol-era", era, *call)
    assert result["structuredContent"]["status"] == "completed"
    assert result["content"][1]["type"] == "resource_link"
