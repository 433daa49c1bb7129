from datetime import timedelta

import pytest
from django.db.models import F
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from accounts.models import Client, Connection, Tally, User
from accounts.oauth import housekeeping
from accounts.oauth.protocol import RENEWAL_GRACE
from accounts.users import close_account
from tests.accounts.apps import ORIGIN, App, Form, caller_of, visitor

RESOURCES = ("/mcp", "/mcp/advanced", "/api")


def let_pass(time):
    AccessToken.objects.update(expires=F("expires") - time)
    RefreshToken.objects.update(revoked=F("revoked") - time)
    Grant.objects.update(expires=F("expires") - time)
    Client.objects.update(used_at=F("used_at") - time, updated=F("updated") - time)
    Tally.objects.update(ends_at=F("ends_at") - time)


def error_of(reply):
    assert reply.status_code in (400, 401)
    return reply.json()["error"]


def audiences(tokens):
    return [path for path in RESOURCES if caller_of(tokens, path)]


def test_a_code_works_once_for_its_own_app_and_verifier(app, browser):
    code = app.code()
    assert error_of(app.exchange(code, code_verifier="w" * 64)) == "invalid_grant"
    assert error_of(app.exchange(code, code_verifier=None)) == "invalid_request"
    assert error_of(app.exchange(code, redirect_uri="http://localhost:1/callback")) == "invalid_request"
    assert error_of(App.registered(browser).exchange(code)) == "invalid_grant"
    reply = app.exchange(code)
    assert (reply.json()["expires_in"], reply["Cache-Control"]) == (3600, "no-store")
    assert error_of(app.exchange(code)) == "invalid_grant"


def test_a_code_expires(app):
    code = app.code()
    let_pass(timedelta(minutes=5))
    assert error_of(app.exchange(code)) == "invalid_grant"


@pytest.mark.parametrize(
    "parameters",
    [
        {"grant_type": None},
        {"client_id": None},
        {"client_id": "https://app.example.com/client.json"},
        {"code_verifier": "é\0"},
        {"resource": "http://[/mcp"},
        {"resource": "not a URL"},
        {"client_id": None, "headers": {"Authorization": "Basic é"}},
        {"client_id": None, "headers": {"Authorization": "Basic a"}},
    ],
)
def test_a_malformed_token_request_gets_an_oauth_error(app, parameters):
    assert error_of(app.exchange(app.code(), **parameters)).startswith("invalid_")
    assert not AccessToken.objects.exists()


def test_tokens_are_not_stored(app):
    tokens = app.connect()
    stored = str([*AccessToken.objects.values(), *RefreshToken.objects.values()])
    assert tokens["access_token"] not in stored
    assert tokens["refresh_token"] not in stored
    assert not caller_of({"access_token": tokens["refresh_token"]})


@pytest.mark.parametrize(
    ("resource", "served"),
    [
        (None, ["/mcp"]),
        ("", ["/mcp"]),
        (f"{ORIGIN}/mcp", ["/mcp"]),
        (f"{ORIGIN}/mcp/", ["/mcp"]),
        (f"{ORIGIN}/mcp/advanced", ["/mcp/advanced"]),
        ([f"{ORIGIN}/mcp", f"{ORIGIN}/api"], ["/mcp", "/api"]),
    ],
)
def test_a_token_serves_exactly_the_approved_resources(app, resource, served):
    tokens = app.exchange(app.code(resource=resource), resource=resource).json()
    assert audiences(tokens) == served
    assert not caller_of(tokens, served[0], origin="http://127.0.0.1")
    assert audiences(app.renew(tokens).json()) == served


def test_no_token_request_widens_the_resource_or_scope(app):
    code = app.code(scope="voices:read")
    assert error_of(app.exchange(code, resource=f"{ORIGIN}/api")) == "invalid_target"
    tokens = app.exchange(code, scope="speech:generate").json()
    assert caller_of(tokens).scopes == {"voices:read"}
    for _ in ("as the live token", "as one just spent"):
        assert error_of(app.renew(tokens, resource=f"{ORIGIN}/mcp/advanced")) == "invalid_target"
        assert error_of(app.renew(tokens, scope="speech:generate")) == "invalid_scope"
        assert app.renew(tokens, scope="voices:read speech:generate").json()["scope"] == "voices:read"


@pytest.mark.parametrize("damage", [{"user": None}, {"application": None}, {"resource": []}])
def test_a_token_with_no_user_app_or_audience_is_refused(app, damage):
    tokens = app.connect()
    AccessToken.objects.update(**damage)
    assert not audiences(tokens)


def test_one_users_consent_does_nothing_for_anothers_token(app, user, stranger):
    own = app.connect(scope="voices:read", cap="1")
    theirs = App(visitor(stranger), app.client_id).connect(cap="2")
    assert (caller_of(own).user, caller_of(own).monthly_cap_micros) == (user, 1_000_000)
    assert (caller_of(theirs).user, caller_of(theirs).monthly_cap_micros) == (stranger, 2_000_000)
    Connection.objects.filter(user=user).delete()
    assert not caller_of(own)


def test_a_token_is_checked_in_one_query(app, user, django_assert_num_queries):
    tokens = app.connect()
    with django_assert_num_queries(1):
        assert caller_of(tokens).user.username == user.username


def test_an_app_registered_for_renewal_gets_it_without_asking(app):
    assert "offline_access" in Form(app.ask(scope="voices:read")).fields["scope"]
    tokens = app.connect(scope="voices:read")
    let_pass(timedelta(hours=1))
    assert not caller_of(tokens)
    assert caller_of(app.renew(tokens).json()).scopes == {"voices:read"}


def test_renewal_rotates_both_tokens(app, browser):
    old = app.connect()
    assert error_of(App.registered(browser).renew(old)) == "invalid_grant"
    new = app.renew(old).json()
    assert new["refresh_token"] != old["refresh_token"]
    assert caller_of(new)
    assert not caller_of(old)
    assert error_of(App.registered(browser).renew(old)) == "invalid_grant"


def test_renewing_twice_at_once_leaves_both_answers_working(app):
    old = app.connect()
    answers = [app.renew(old).json() for _ in range(3)]
    assert all(map(caller_of, answers))
    let_pass(timedelta(hours=1))
    assert all(caller_of(app.renew(tokens).json()) for tokens in answers)


def test_a_later_replay_ends_every_token_that_came_from_it(app):
    old, on_another_computer = app.connect(), app.connect()
    answers = [app.renew(old).json() for _ in range(2)]
    let_pass(RENEWAL_GRACE)
    assert error_of(app.renew(old)) == "invalid_grant"
    for tokens in answers:
        assert not caller_of(tokens)
        assert error_of(app.renew(tokens)) == "invalid_grant"
    assert caller_of(on_another_computer)


def test_renewal_ends_after_ninety_idle_days(app):
    tokens = app.connect()
    let_pass(timedelta(days=91))
    assert error_of(app.renew(tokens)) == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_an_app_can_revoke_its_own_tokens_only(app, browser, kind):
    old = app.connect()
    tokens, sibling = app.renew(old).json(), app.renew(old).json()
    assert App.registered(browser).post("/oauth/revoke", token=tokens[kind]).status_code == 200
    assert caller_of(tokens)
    assert app.post("/oauth/revoke", token=tokens[kind]).status_code == 200
    for each in (old, tokens, sibling):
        assert not caller_of(each)
        assert error_of(app.renew(each)) == "invalid_grant"


@pytest.mark.parametrize("end", [close_account, lambda user: User.objects.update(is_active=False)])
def test_tokens_and_codes_die_with_their_account(app, user, end):
    spent, code = app.connect(), app.code()
    tokens = app.renew(spent).json()
    end(user)
    assert not caller_of(tokens)
    assert {error_of(reply) for reply in (app.renew(tokens), app.renew(spent), app.exchange(code))} == {
        "invalid_grant"
    }


def test_housekeeping_removes_only_what_no_longer_works(app, browser):
    def clean_after(days):
        let_pass(timedelta(days=days))
        for rows in housekeeping.expired().values():
            rows.delete()

    App.registered(browser)
    tokens = app.connect()
    app.code()
    clean_after(days=80)
    assert (Client.objects.count(), Grant.objects.count(), Tally.objects.count()) == (1, 0, 0)
    assert caller_of(app.renew(tokens).json())
    clean_after(days=91)
    assert (Client.objects.count(), AccessToken.objects.count(), RefreshToken.objects.count()) == (1, 0, 0)
    clean_after(days=91)
    assert not Client.objects.exists()
