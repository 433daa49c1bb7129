"""The only place where credit moves. A balance is always the sum of the user's entries.

A job holds its price when it is accepted. Its end releases the hold and, with a recording, charges it.
"""

from datetime import date

from django.db import connection, transaction
from django.db.models import F, Sum
from django.utils import timezone

from accounts.callers import Caller
from accounts.models import Entry, User, Wallet
from accounts.money import usd
from system.errors import Code, Refusal, invalid


def balance_micros(user: User) -> int:
    return _amount("SELECT balance_micros FROM accounts_wallet WHERE user_id = %s", user.pk)


def spent_this_month_micros(user: User, app: str) -> int:
    sql = "SELECT -SUM(micros) FROM accounts_entry WHERE user_id = %s AND app = %s AND month = %s"
    return _amount(sql, user.pk, app, _this_month())


def spent_this_month_by_app(user: User, apps: list[str]) -> dict[str, int]:
    """Micro-dollars, for those of the apps that have any entry."""
    entries = Entry.objects.filter(user=user, app__in=apps, month=_this_month())
    return dict(entries.values_list("app").annotate(spent=-Sum("micros")))


@transaction.atomic
def grant(user: User, micros: int, *, note: str = "") -> Entry:
    """Add credit or, with a negative amount, take unspent credit back."""
    balance = _lock_balance(user)
    if micros < 0 and balance + micros < 0:
        raise invalid(f"{user} has only USD {usd(balance)} to take back.")
    return _append(Entry(user=user, kind=Entry.Kind.GRANT, micros=micros, month=_this_month(), note=note))


@transaction.atomic
def hold(caller: Caller, job_id: str, micros: int) -> None:
    user, cap = caller.user, caller.monthly_cap_micros
    balance = _lock_balance(user)
    if micros > max(balance, 0) and not user.is_superuser:
        raise Refusal(
            Code.INSUFFICIENT_BALANCE,
            f"This costs USD {usd(micros)} and the balance is USD {usd(balance)}. "
            "Shorten the script, or ask the operator for more credit.",
        )
    if cap is not None and (spent := spent_this_month_micros(user, caller.app)) + micros > cap:
        raise Refusal(
            Code.INSUFFICIENT_BALANCE,
            f"This costs USD {usd(micros)}, and this app has spent USD {usd(spent)} of its monthly cap of "
            f"USD {usd(cap)}. Its user can raise the cap under Connected apps.",
        )
    _append(
        Entry(
            user=user,
            kind=Entry.Kind.HOLD,
            micros=-micros,
            job_id=job_id,
            app=caller.app,
            month=_this_month(),
        )
    )


@transaction.atomic
def settle(job_id: str, charge_micros: int) -> None:
    """End a job's hold. The database refuses to do so twice."""
    held = Entry.objects.get(job_id=job_id, kind=Entry.Kind.HOLD)
    if not 0 <= charge_micros <= -held.micros:
        raise ValueError("A charge cannot exceed its hold.")
    same = {"user_id": held.user_id, "job_id": job_id, "app": held.app, "month": held.month}
    _append(Entry(kind=Entry.Kind.RELEASE, micros=-held.micros, **same))
    if charge_micros:
        _append(Entry(kind=Entry.Kind.CHARGE, micros=-charge_micros, **same))


def _amount(sql: str, *parameters: int | str | date) -> int:
    """Most calls read a balance, and the ORM takes longer to build the query than the database to answer."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        row = cursor.fetchone()
    return int(row[0] or 0) if row else 0


def _this_month() -> date:
    return timezone.now().date().replace(day=1)


def _lock_balance(user: User) -> int:
    return Wallet.objects.select_for_update().get_or_create(user=user)[0].balance_micros


def _append(entry: Entry) -> Entry:
    entry.save()
    Wallet.objects.filter(user_id=entry.user_id).update(balance_micros=F("balance_micros") + entry.micros)
    return entry
