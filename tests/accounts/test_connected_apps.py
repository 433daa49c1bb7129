import pytest

from accounts import ledger
from accounts.models import Connection
from accounts.oauth.connections import connected_apps
from system.errors import Refusal
from tests.accounts.apps import App, caller_of, visitor

PAGE = "/dashboard/account/apps/"


def act(user, connection, action, **fields):
    return visitor(user).post(f"{PAGE}{connection.pk}/{action}", fields)


def test_disconnecting_ends_access_renewal_and_codes_for_that_user_and_app(app, browser, user, stranger):
    spent, code = app.connect(), app.code()
    tokens, connection = app.renew(spent).json(), Connection.objects.get()
    untouched = [App.registered(browser).connect(), App(visitor(stranger), app.client_id).connect()]
    act(user, connection, "disconnect")
    app.connect()  # a new approval revives nothing
    assert not caller_of(tokens)
    for reply in (app.renew(tokens), app.renew(spent), app.exchange(code)):
        assert reply.json()["error"] == "invalid_grant"
    assert all(map(caller_of, untouched))


def test_the_cap_binds_the_app_and_a_change_applies_at_once(app, user):
    tokens = app.connect(cap="0.10")
    ledger.hold(caller_of(tokens), "first", 100_000)
    with pytest.raises(Refusal, match="monthly cap"):
        ledger.hold(caller_of(tokens), "second", 1)
    act(user, Connection.objects.get(), "cap", monthly_cap="0.25")
    ledger.hold(caller_of(tokens), "second", 150_000)
    assert connected_apps(user)[0].spent_this_month_micros == 250_000
    act(user, Connection.objects.get(), "cap", monthly_cap="lots")
    assert caller_of(tokens).monthly_cap_micros == 250_000
    act(user, Connection.objects.get(), "cap", monthly_cap="")
    assert caller_of(tokens).monthly_cap_micros is None


def test_a_cap_of_zero_allows_no_spending(app):
    with pytest.raises(Refusal, match="monthly cap"):
        ledger.hold(caller_of(app.connect(cap="0")), "job", 1)


def test_nobody_else_sees_or_changes_a_connection(browser, stranger):
    tokens = App.registered(browser, client_name="Private helper").connect(cap="1")
    assert "Private helper" in browser.get(PAGE).text
    assert "Private helper" not in visitor(stranger).get(PAGE).text
    for someone in (stranger, None):
        act(someone, Connection.objects.get(), "cap", monthly_cap="")
        act(someone, Connection.objects.get(), "disconnect")
    assert browser.post(f"{PAGE}{Connection.objects.get().pk}/disconnect").status_code == 403  # no CSRF token
    assert caller_of(tokens).monthly_cap_micros == 1_000_000
