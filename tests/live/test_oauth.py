import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.utils import timezone
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from oauth2_provider.models import AccessToken

from accounts.models import Connection, Entry
from accounts.users import sign_in_url
from speech.account import delete_account
from tests.accounts.apps import METADATA, App, Form

INITIALIZE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}
VOICEOVER = {"request_id": "scene-1", "voice_id": "auto", "text": "Good morning.", "wait_seconds": 50}


@pytest.fixture
def browser(server, owner):
    with server.http() as browser:
        browser.get(sign_in_url(owner.user, server.url))
        yield browser


@pytest.fixture
def app(server, browser):
    with server.http() as backend:
        yield App(
            browser, backend.post("/oauth/register", json=METADATA).json()["client_id"], backend=backend
        )


def bearer(tokens):
    return {"Authorization": f"Bearer {tokens['access_token']}"} if tokens else {}


def send(app, tokens, path="/mcp", method="initialize", params=INITIALIZE):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = bearer(tokens) | {"Accept": "application/json, text/event-stream"}
    return app.backend.post(path, json=message, headers=headers)


def challenge_in(reply):
    return dict(re.findall(r'(\w+)="([^"]*)"', reply.headers["WWW-Authenticate"]))


def disconnect(browser, connection_id):
    fields = Form(browser.get("/dashboard/account/apps/")).fields
    assert browser.post(f"/dashboard/account/apps/{connection_id}/disconnect", data=fields).status_code == 302


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "auto"), ("/mcp/advanced/", "legacy")])
def test_the_sdk_goes_from_the_bare_url_to_a_voiceover_and_a_disconnect(server, owner, browser, path, mode):
    consents = []

    def approve(start_url):
        page = browser.get(start_url, follow_redirects=True)
        fields = Form(page).fields | {"allow": "true"}
        if not consents:
            fields |= {"scope": ["account:read", "offline_access"], "monthly_cap": "1"}
        consents.append(fields["scope"])
        browser.post(page.url, data=fields, follow_redirects=True)

    async def assistant():
        async with asyncio.timeout(120), asyncio.TaskGroup() as tabs:

            async def open_url(url):
                tabs.create_task(asyncio.to_thread(approve, url))

            auth = BrowserAuth("Assistant", open_url=open_url)
            tokens = auth.for_server(server.url + path).get_tokens
            async with (
                httpx2.AsyncClient(auth=auth, timeout=60) as http,
                Client(streamable_http_client(server.url + path, http_client=http), mode=mode) as client,
            ):
                account = (await client.call_tool("get_account")).structured_content
                assert (account["username"], len(consents)) == (owner.user.username, 1)
                assert "generate_voiceover" in [tool.name for tool in (await client.list_tools()).tools]

                receipt = (await client.call_tool("generate_voiceover", VOICEOVER)).structured_content
                assert (receipt["status"], len(consents)) == ("completed", 2)
                assert {"account:read", "speech:generate"} <= set(consents[1])

                before = await tokens()
                await asyncio.to_thread(
                    AccessToken.objects.filter(user=owner.user).update, expires=timezone.now()
                )
                limits = (await client.call_tool("get_account")).structured_content["limits"]
                assert (limits["monthly_cap_usd"], len(consents)) == ("1.000000", 2)
                assert limits["spent_this_month_usd"] == receipt["charged_usd"] != "0.000000"
                assert (await tokens()).refresh_token != before.refresh_token

                connection = await asyncio.to_thread(Connection.objects.get, user=owner.user)
                disconnect(browser, connection.pk)
                assert httpx2.get(receipt["voiceover"]["audio"]["url"]).content.startswith(b"RIFF")
                await client.call_tool("get_account")
                assert len(consents) == 3  # neither token worked, so it had to ask again

    asyncio.run(assistant())


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/mcp/advanced", "/mcp/advanced/"])
def test_the_challenge_leads_to_the_url_as_called_and_its_token_serves_both_spellings(server, app, path):
    refused = send(app, None, path)
    assert (refused.status_code, challenge_in(refused).keys()) == (401, {"scope", "resource_metadata"})
    metadata = app.backend.get(challenge_in(refused)["resource_metadata"]).json()
    assert challenge_in(refused)["scope"].split() == metadata["scopes_supported"]
    resource = metadata["resource"]
    assert resource == server.url + path
    tokens, bare = app.connect(resource=resource), path.rstrip("/")
    assert [send(app, tokens, each).status_code for each in (bare, f"{bare}/")] == [200, 200]
    other = send(app, tokens, "/mcp/advanced" if bare == "/mcp" else "/mcp")
    assert (other.status_code, challenge_in(other)["error"]) == (401, "invalid_token")


def test_a_missing_scope_is_challenged_with_those_already_held(app, owner):
    call = {"name": "generate_voiceover", "arguments": VOICEOVER}
    reply = send(app, app.connect(scope="voices:read"), method="tools/call", params=call)
    assert (reply.status_code, challenge_in(reply)["error"]) == (403, "insufficient_scope")
    assert {"voices:read", "speech:generate"} <= set(challenge_in(reply)["scope"].split())
    assert not owner.jobs.exists()


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"7", b'{"method": "tools/call", "params": {"name": []}}']
)
def test_a_malformed_message_is_a_bad_request(app, body):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    assert app.backend.post("/mcp", content=body, headers=headers | bearer(app.connect())).status_code == 400


def test_a_get_is_challenged_and_never_held_open(app):
    assert app.backend.get("/mcp").status_code == 401
    assert app.backend.get("/mcp", headers=bearer(app.connect())).status_code == 405


def test_rest_takes_a_token_made_for_it_within_its_scopes_and_cap(server, app, owner):
    refused = app.backend.get("/api/account", headers=bearer(app.connect()))
    assert refused.status_code == 401
    resource = app.backend.get(challenge_in(refused)["resource_metadata"]).json()["resource"]
    headers = bearer(app.connect(resource=resource, untick=["account:read"], cap="0.0002"))
    assert app.backend.get("/api/account", headers=headers).status_code == 403
    assert (
        app.backend.post("/api/voiceovers", json=VOICEOVER, headers=headers).json()["status"] == "completed"
    )
    over = app.backend.post("/api/voiceovers", json=VOICEOVER | {"request_id": "scene-2"}, headers=headers)
    assert (over.status_code, "monthly cap" in over.text) == (402, True)
    assert Entry.objects.get(user=owner.user, kind="charge").app == app.client_id


def test_a_code_sent_many_times_at_once_is_spent_once_and_parallel_renewals_all_work(app):
    with ThreadPoolExecutor(6) as pool:
        [tokens] = [reply.json() for reply in pool.map(app.exchange, [app.code()] * 6) if reply.is_success]
        renewed = list(pool.map(app.renew, [tokens] * 6))
    assert [send(app, reply.json()).status_code for reply in renewed] == [200] * 6


def test_deleting_the_account_ends_its_apps(app, owner):
    tokens = app.connect()
    delete_account(owner.user)
    assert (send(app, tokens).status_code, app.renew(tokens).status_code) == (401, 400)
