import asyncio
import re
import socket
import ssl

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.engines.speech_server import tone
from tests.scale.conftest import machine, order
from tests.scale.processes import Nginx


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with Nginx() as proxy:
        web = machine(tmp_path_factory.mktemp("web"), "--no-worker", BASE_URL=proxy.url, **cluster.shared)
        web.port, web.public_url, web.trust = proxy.web_port, proxy.url, ssl.create_default_context()
        proxy.authority.configure_trust(web.trust)
        with web:
            yield web


@pytest.fixture
def options(cluster, site):
    headers = {"Authorization": f"Bearer {cluster.key}"}
    return {"base_url": site.public_url, "verify": site.trust, "headers": headers, "timeout": 120}


def test_the_deployment_check_is_clean(site):
    assert "no issues" in site.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_plain_http_leads_to_https_except_for_probes(site):
    assert httpx2.get(f"{site.url}/sign-in/").headers["Location"] == f"{site.public_url}/sign-in/"
    assert httpx2.get(f"{site.url}/healthz").status_code == 200


def test_mcp_links_and_large_uploads_pass_through_the_proxy(site, options):
    async def talk():
        async with (
            httpx2.AsyncClient(**options) as http,
            Client(streamable_http_client(f"{site.public_url}/mcp/", http_client=http)) as client,
        ):
            return (await client.call_tool("talk_simple", {"text": "Hello."})).structured_content

    url = asyncio.run(talk())["download_url"]
    assert url.startswith(f"{site.public_url}/")
    with httpx2.Client(**options) as http:
        part = http.get(url, headers={"Range": "bytes=0-9"})
        assert (part.status_code, len(part.content)) == (206, 10)
        assert "max-age" in part.headers["Strict-Transport-Security"]
        assert http.post("/api/references", files={"file": tone(100)}).status_code == 200


def test_a_browser_signs_in_and_opens_a_socket_through_the_proxy(site, options):
    with httpx2.Client(**options) as http:
        order(http, "followed")
    link = site.manage("sign_in_link", "ada").stdout.split()[-1]
    with httpx2.Client(verify=site.trust, follow_redirects=True, timeout=120) as browser:
        assert browser.get(link).url == f"{site.public_url}/"
        assert all(cookie.secure for cookie in browser.cookies.jar)
        session = browser.cookies["voicebooth_session"]
    port = httpx2.URL(site.public_url).port
    handshake = (
        f"GET /dashboard/live?request_id=followed HTTP/1.1\r\nHost: localhost:{port}\r\n"
        f"Origin: {site.public_url}\r\nCookie: voicebooth_session={session}\r\nConnection: Upgrade\r\n"
        "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    plain = socket.create_connection(("127.0.0.1", port), timeout=60)
    with site.trust.wrap_socket(plain, server_hostname="localhost") as connection:
        connection.sendall(handshake.encode())
        received = b""
        while b"completed" not in received and (more := connection.recv(4096)):
            received += more
    assert re.match(rb"HTTP/1.1 101.*completed", received, re.S)
