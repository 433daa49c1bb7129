from urllib.parse import parse_qs, urlsplit

import pytest
from oauth2_provider.models import Grant

from accounts.callers import SCOPES
from accounts.models import Connection
from accounts.oauth.scopes import CONTINUED_ACCESS, PERMISSIONS
from accounts.users import sign_in_url
from tests.accounts.apps import ORIGIN, VERIFIER, App, Form, answer_in, caller_of, visitor


def test_the_page_explains_each_permission_and_continued_access_apart(app):
    page = app.ask()
    assert Form(page).offered == [*SCOPES, CONTINUED_ACCESS]
    assert all(permission.explanation in page.text for permission in PERMISSIONS)
    assert [permission.scope for permission in page.context["continued"]] == [CONTINUED_ACCESS]
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    assert "form-action" not in page["Content-Security-Policy"]  # it would block the way back to the app
    assert not Connection.objects.exists()


def test_an_apps_name_stays_text(browser):
    app = App.registered(browser, client_name="<script>x</script>\u202e\x00\n  two")
    app.connect()
    for page in (app.ask(), browser.get("/dashboard/account/apps/")):
        assert "&lt;script&gt;x&lt;/script&gt; two" in page.text


def test_an_approval_returns_the_state_and_the_issuer(app):
    answer = answer_in(app.approve())
    assert answer.keys() == {"code", "state", "iss"}
    assert (answer["state"], answer["iss"]) == ("a b&c=d/+", ORIGIN)


def test_a_denial_names_the_issuer_and_grants_nothing(app, browser):
    answer = answer_in(browser.post(app.url(), Form(app.ask()).fields | {"deny": "true"}))
    assert (answer["error"], answer["state"], answer["iss"]) == ("access_denied", "a b&c=d/+", ORIGIN)
    assert not Connection.objects.exists()


@pytest.mark.parametrize(
    ("parameters", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": VERIFIER[:43], "code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": "é" * 43}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": None}, "invalid_request"),
        ({"scope": "voices:read admin"}, "invalid_scope"),
        ({"resource": "https://elsewhere.example.com/mcp"}, "invalid_target"),
        ({"resource": ORIGIN}, "invalid_target"),
        ({"resource": [f"{ORIGIN}/mcp", f"{ORIGIN}/mcp/other"]}, "invalid_target"),
    ],
)
def test_a_bad_request_goes_back_to_the_app_with_the_issuer(app, parameters, error):
    answer = answer_in(app.ask(**parameters))
    assert (answer["error"], answer["state"], answer["iss"]) == (error, "a b&c=d/+", ORIGIN)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_a_loopback_redirect_may_change_its_port(browser, host):
    app = App.registered(browser, redirect_uris=[f"http://{host}/callback"])
    app.redirect_uri = f"http://{host}:50123/callback"
    assert app.approve()["Location"].startswith(f"{app.redirect_uri}?")
    assert caller_of(app.connect())


@pytest.mark.parametrize(
    "parameters",
    [
        {"redirect_uri": "http://localhost:50123/other"},
        {"redirect_uri": "http://localhost/callback?more=1"},
        {"redirect_uri": "http://127.0.0.1/callback"},
        {"redirect_uri": "http://localhost:99999/callback"},
        {"redirect_uri": "https://app.example.com:8443/callback"},
        {"redirect_uri": "https://elsewhere.example.com/", "response_type": "token"},
        {"redirect_uri": ["http://localhost/callback", "https://elsewhere.example.com/"]},
        {"redirect_uri": None},
        {"client_id": "unknown"},
        {"client_id": "\0"},
        {"client_id": None},
    ],
)
def test_nobody_is_sent_to_a_redirect_that_the_app_did_not_register(browser, parameters):
    app = App.registered(
        browser, redirect_uris=["http://localhost/callback", "https://app.example.com/callback"]
    )
    reply = app.ask(**parameters)
    assert (reply.status_code, reply.get("Location")) == (400, None)
    assert reply.context["reason"]


def test_signing_in_comes_first_and_leads_back(app, user):
    app.browser = visitor()
    sign_in = app.ask()["Location"]
    assert parse_qs(urlsplit(sign_in).query)["next"] == [app.url()]
    assert app.browser.get(sign_in)["Cross-Origin-Opener-Policy"] == "unsafe-none"
    app.browser.get(sign_in_url(user, ""))
    assert app.browser.get(sign_in)["Location"] == app.url()


def test_another_site_cannot_approve(app, browser):
    assert browser.post(app.url(), {"allow": "true", "scope": SCOPES}).status_code == 403
    assert not Grant.objects.exists()


def test_only_ticked_permissions_are_granted(app):
    tokens = app.connect(scope="voices:read speech:generate", untick=["speech:generate"])
    assert tokens["scope"] == "voices:read offline_access"
    assert caller_of(tokens).scopes == {"voices:read"}


@pytest.mark.parametrize(
    "fields",
    [
        {"scope": []},
        {"scope": [CONTINUED_ACCESS]},
        {"scope": ["voices:read", "speech:generate"]},
        {"monthly_cap": "-1"},
        {"monthly_cap": "NaN"},
        {"monthly_cap": "1e30"},
        {"monthly_cap": "0.0000001"},
    ],
)
def test_a_bad_form_is_shown_again_and_grants_nothing(app, browser, fields):
    sent = Form(app.ask(scope="voices:read")).fields | {"allow": "true"} | fields
    reply = browser.post(app.url(scope="voices:read"), sent)
    assert reply.status_code == 400
    assert next(iter(reply.context["form"].errors.values()))[0] in reply.text
    assert not Connection.objects.exists()


def test_an_app_that_neither_registers_nor_asks_for_renewal_gets_none(browser):
    app = App.registered(browser, grant_types=None)
    assert CONTINUED_ACCESS not in Form(app.ask()).offered
    assert "refresh_token" not in app.connect()


def test_a_step_up_keeps_the_cap_and_a_refusal_of_continued_access(app):
    app.connect(scope="voices:read", untick=[CONTINUED_ACCESS], cap="2.50")
    tokens = app.connect(scope="voices:read speech:generate")
    assert "refresh_token" not in tokens
    assert caller_of(tokens).scopes == {"voices:read", "speech:generate"}
    assert caller_of(tokens).monthly_cap_micros == 2_500_000


def test_what_is_unticked_later_is_taken_from_earlier_tokens_and_codes(app):
    tokens, code = app.connect(), app.code()
    app.connect(untick=["speech:generate", CONTINUED_ACCESS])
    assert caller_of(tokens).scopes == set(SCOPES) - {"speech:generate"}
    assert app.renew(tokens).json()["error"] == app.exchange(code).json()["error"] == "invalid_grant"


def test_every_scope_has_words_on_the_consent_page():
    assert {permission.scope for permission in PERMISSIONS} == {*SCOPES, CONTINUED_ACCESS}
