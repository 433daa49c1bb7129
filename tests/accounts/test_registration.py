import base64

import pytest

from accounts.callers import SCOPES
from accounts.models import Client
from tests.accounts.apps import METADATA, ORIGIN, App, Form, answer_in, caller_of, register, visitor

pytestmark = pytest.mark.django_db

# Registrations shaped like those that these apps are reported to send.
KNOWN_APPS = {
    "Claude": {
        "redirect_uris": ["https://claude.ai/api/mcp/auth_callback"],
        "response_types": ["code"],
        "scope": " ".join(SCOPES),
    },
    "Claude Code": {"redirect_uris": ["http://localhost:3118/callback"], "application_type": "native"},
    "ChatGPT": {"redirect_uris": ["https://chatgpt.com/connector_platform_oauth_redirect"]},
    "Cursor": {
        "redirect_uris": ["cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback"],
        "logo_uri": None,
    },
    "Visual Studio Code": {
        "redirect_uris": ["https://vscode.dev/redirect", "http://127.0.0.1/", "http://127.0.0.1:33418/"],
        "grant_types": [
            "authorization_code",
            "refresh_token",
            "urn:ietf:params:oauth:grant-type:device_code",
        ],
        "client_uri": "https://code.visualstudio.com",
    },
    "A phone app": {"redirect_uris": ["com.example.app:/callback", "http://[::1]:8080/done?from=app"]},
}


@pytest.mark.parametrize(
    ("suffix", "resource"),
    [
        ("", "/mcp"),
        ("/mcp", "/mcp"),
        ("/mcp/", "/mcp/"),
        ("/mcp/advanced", "/mcp/advanced"),
        ("/api", "/api"),
    ],
)
def test_discovery_answers_with_and_without_the_suffix(suffix, resource):
    found = visitor().get(f"/.well-known/oauth-protected-resource{suffix}").json()
    assert (found["resource"], found["authorization_servers"]) == (ORIGIN + resource, [ORIGIN])
    assert found["scopes_supported"] == list(SCOPES)
    server = visitor().get(f"/.well-known/oauth-authorization-server{suffix}").json()
    assert server["issuer"] == ORIGIN
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["grant_types_supported"] == ["authorization_code", "refresh_token"]
    assert "none" in server["token_endpoint_auth_methods_supported"]
    assert "offline_access" in server["scopes_supported"]


def test_discovery_knows_no_other_resource():
    assert visitor().get("/.well-known/oauth-protected-resource/admin").status_code == 404


def test_behind_a_proxy_everything_names_the_base_url(app, settings):
    settings.BASE_URL = base = "https://speech.example.com"
    server = visitor().get("/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["token_endpoint"]) == (base, f"{base}/oauth/token")
    answer = answer_in(app.approve(resource="https://Speech.example.com:443/mcp/"))
    assert answer["iss"] == base
    assert caller_of(app.exchange(answer["code"]).json(), origin=base)


@pytest.mark.parametrize("path", ["/.well-known/oauth-protected-resource", "/oauth/register", "/oauth/token"])
def test_a_page_of_any_origin_may_call_without_cookies(path):
    reply = visitor().options(path, headers={"Origin": "https://app.example.com"})
    assert (reply.status_code, reply["Access-Control-Allow-Origin"]) == (204, "*")
    assert "Access-Control-Allow-Credentials" not in reply


@pytest.mark.parametrize("name", KNOWN_APPS)
def test_known_apps_connect_through_each_of_their_redirects(browser, user, name):
    app = App.registered(browser, client_name=name, **KNOWN_APPS[name])
    for app.redirect_uri in KNOWN_APPS[name]["redirect_uris"]:
        reply = app.approve(resource=f"{ORIGIN}/mcp", prompt="consent", ui_locales="en")
        assert reply["Location"].startswith(app.redirect_uri)
        tokens = app.exchange(answer_in(reply)["code"], resource=f"{ORIGIN}/mcp").json()
        assert caller_of(app.renew(tokens, resource=f"{ORIGIN}/mcp").json()).user == user


@pytest.mark.parametrize(
    "uri",
    [
        "http://app.example.com/callback",
        "http://localhost.example.com/callback",
        "http://localhost@app.example.com/",
        "https://app.example.com/#part",
        "https://app.example.com/a https://other.example.com/b",
        "https://app.example.com/\n",
        "https://app.example.com:99999/",
        "https:///callback",
        "https://app.example.com/" + "a" * 500,
        "JavaScript://x/%0Aalert(1)",
        "data:text/html,hello",
        "file:///tmp/callback",
        "/callback",
        "",
    ],
)
def test_an_unsafe_redirect_cannot_be_registered(uri):
    reply = register(redirect_uris=[uri])
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_redirect_uri")
    assert not Client.objects.exists()


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "JSON"),
        (b"[]", "object"),
        (b"\xff\xfe", "JSON"),
        ({"grant_types": ["client_credentials"]}, "authorization_code"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "token_endpoint_auth_method"),
        ({"client_name": "a" * 201}, "client_name"),
        ({"padding": "a" * 20_000}, "limit"),
    ],
)
def test_bad_metadata_is_named(body, named):
    body = METADATA | body if isinstance(body, dict) else body
    reply = visitor().post("/oauth/register", body, content_type="application/json")
    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_client_metadata")
    assert named in reply.json()["error_description"]


@pytest.mark.parametrize("grant", ["client_credentials", "password", "openid"])
def test_no_grant_gives_a_token_without_consent(browser, grant):
    made = register(
        grant_types=["authorization_code", grant], token_endpoint_auth_method="client_secret_post"
    ).json()
    assert made["grant_types"] == ["authorization_code"]
    app = App(browser, made["client_id"])
    reply = app.post("/oauth/token", grant_type=grant, client_secret=made["client_secret"])
    assert (reply.status_code, reply.json()["error"]) == (400, "unsupported_grant_type")


def basic(client_id, secret):
    return {"Authorization": "Basic " + base64.b64encode(f"{client_id}:{secret}".encode()).decode()}


def test_an_app_with_a_secret_must_show_it(browser):
    made = register(token_endpoint_auth_method=None).json()
    app, secret = App(browser, made["client_id"]), made["client_secret"]
    stored = Client.objects.get().client_secret
    assert stored != secret
    code = app.code()
    for wrong in (None, "wrong", stored):
        assert app.exchange(code, client_secret=wrong).status_code == 401
    tokens = app.exchange(code, client_id=None, headers=basic(app.client_id, secret)).json()
    assert app.renew(tokens).status_code == 401
    assert app.renew(tokens, client_secret=secret).status_code == 200


def test_an_app_with_no_secret_may_send_an_empty_one(app):
    assert app.exchange(app.code(), headers=basic(app.client_id, "")).status_code == 200


def test_an_app_cannot_choose_its_id_or_skip_consent(browser):
    app = App.registered(browser, client_id="https://claude.ai/client.json", skip_authorization=True)
    assert "claude" not in app.client_id
    assert Form(app.ask()).offered


def test_registration_is_rate_limited_by_address(settings):
    settings.RATE_LIMITS = {"registrations by address": (2, 600)}
    replies = [register() for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert 0 < int(replies[-1]["Retry-After"]) <= 600
    elsewhere = visitor(REMOTE_ADDR="192.0.2.1")
    assert elsewhere.post("/oauth/register", METADATA, content_type="application/json").status_code == 201
