from dataclasses import replace
from datetime import date

import pytest

from accounts import ledger
from accounts.callers import Caller
from accounts.models import Entry
from accounts.money import to_micros, usd
from accounts.users import add_user
from system.errors import Refusal


def test_a_grant_is_a_new_entry_and_only_unspent_credit_can_be_taken_back(caller, user):
    ledger.hold(caller, "job", 600_000)
    with pytest.raises(Refusal, match=r"only USD 0\.400000"):
        ledger.grant(user, -400_001)
    ledger.grant(user, -400_000)
    assert list(Entry.objects.order_by("pk").values_list("micros", flat=True)) == [
        1_000_000,
        -600_000,
        -400_000,
    ]
    assert ledger.balance_micros(user) == 0


def test_a_charge_stays_within_its_hold(caller, user):
    ledger.hold(caller, "job", 500)
    with pytest.raises(ValueError, match="exceed"):
        ledger.settle("job", 501)
    ledger.settle("job", 200)
    assert ledger.balance_micros(user) == 1_000_000 - 200


def test_a_cap_counts_one_app_in_the_month_of_each_hold(caller, user):
    app = replace(caller, app="app", monthly_cap_micros=100)
    ledger.hold(app, "last month", 100)
    Entry.objects.update(month=date(2020, 1, 1))
    ledger.settle("last month", 0)  # must not raise this month's allowance
    ledger.hold(replace(app, app="another"), "another app's", 100)
    ledger.hold(caller, "a key's", 100)
    ledger.hold(app, "this month", 100)
    with pytest.raises(Refusal, match="monthly cap"):
        ledger.hold(app, "too much", 1)


def test_a_cap_binds_an_operators_app_too(db):
    app = Caller(add_user("boss", operator=True), "", app="app", monthly_cap_micros=100)
    with pytest.raises(Refusal, match="monthly cap"):
        ledger.hold(app, "job", 101)


@pytest.mark.parametrize("amount", ["0.000001", "12.500000", "-3.000000", "1000000000.000000"])
def test_money_is_exact(amount):
    assert usd(to_micros(amount)) == amount


@pytest.mark.parametrize("amount", ["", "ten", "NaN", "Infinity", "1e999999", "0.0000001", "1,000"])
def test_a_bad_amount_is_refused(amount):
    with pytest.raises(Refusal):
        to_micros(amount)
