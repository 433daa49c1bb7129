"""Checks of the database. Each finding comes from one statement, so a running server cannot cause a false one."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import connection
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import Entry, User
from accounts.money import usd
from operations.databases import is_from_a_later_version
from operations.doctor.findings import Finding
from speech.models import Job, SearchText

_RESTORE = "Restore the latest backup into a new data folder."
_STUCK_AFTER = timedelta(minutes=2)


def check_database() -> Iterator[Finding]:
    if is_from_a_later_version():
        yield Finding(
            "A later Voicebooth has changed this database.",
            "Run that version again, or restore a backup from before the upgrade.",
        )
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if (verdict := cursor.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                yield Finding(f"The database file is damaged: {verdict}", _RESTORE)
            for table in {row[0] for row in cursor.execute("PRAGMA foreign_key_check").fetchall()}:
                yield Finding(f"Rows of {table} point at rows that are gone.", _RESTORE)
    else:
        yield from _check_search_indexes()


def _check_search_indexes() -> Iterator[Finding]:
    table = SearchText._meta.db_table
    with connection.cursor() as cursor:
        present = connection.introspection.get_constraints(cursor, table)
    if missing := [column for column in ("opening", "whole") if f"speech_{column}_trigrams" not in present]:
        statements = " ".join(
            f"CREATE INDEX speech_{column}_trigrams ON {table} USING gin ({column} gin_trgm_ops);"
            for column in missing
        )
        yield Finding(
            "Searching recordings has no index, so it slows down as they grow. It needs the pg_trgm extension.",
            "Install PostgreSQL's contrib modules if need be. Then, in this database as its administrator: "
            f"CREATE EXTENSION IF NOT EXISTS pg_trgm; {statements}",
        )


def check_ledger() -> Iterator[Finding]:
    totals = Entry.objects.filter(user=OuterRef("pk")).values("user").annotate(total=Sum("micros"))
    users = User.objects.annotate(
        balance=Coalesce("wallet__balance_micros", 0), total=Coalesce(Subquery(totals.values("total")), 0)
    )
    for user in users.exclude(balance=F("total")):
        yield Finding(
            f"{user} has a balance of USD {usd(user.balance)}, but entries for USD {usd(user.total)}.",
            f"In `dbshell`: UPDATE accounts_wallet SET balance_micros = balance_micros + "
            f"{user.total - user.balance} WHERE user_id = {user.pk};",
        )

    unfinished = Job.objects.filter(status__in=Job.UNFINISHED)
    open_holds = Entry.objects.filter(~Exists(_entries(Entry.Kind.RELEASE, "job_id")), kind=Entry.Kind.HOLD)
    for hold in open_holds.filter(~Exists(unfinished.filter(pk=OuterRef("job_id")))):
        yield Finding(
            f"USD {usd(-hold.micros)} of {hold.user}'s is still held for job {hold.job_id}, which is over.",
            f"In `shell`: from accounts import ledger; ledger.settle('{hold.job_id}', 0)",
        )
    for job in unfinished.filter(~Exists(open_holds.filter(job_id=OuterRef("pk")))).only("pk"):
        yield Finding(
            f"Job {job.pk} is unfinished and holds no credit, so it cannot end.",
            f"In `dbshell`: UPDATE speech_job SET status = 'cancelled' WHERE id = '{job.pk}';",
        )

    charge = Coalesce(Subquery(_entries(Entry.Kind.CHARGE, "pk").values("micros")), 0)
    for job in Job.objects.annotate(paid=-charge).exclude(paid=F("charged_micros")):
        yield Finding(
            f"Job {job.pk} reports a charge of USD {usd(job.charged_micros)}; the ledger has USD {usd(job.paid)}.",
            f"In `dbshell`: UPDATE speech_job SET charged_micros = {job.paid} WHERE id = '{job.pk}';",
        )
    for unearned in Job.objects.filter(charged_micros__gt=0).exclude(status=Job.Status.COMPLETED):
        yield Finding(
            f"Job {unearned.pk} was charged USD {usd(unearned.charged_micros)}, but is {unearned.status}.",
            f"Grant {unearned.user} that much in the admin. Then, in `dbshell`: "
            f"UPDATE speech_job SET status = 'completed' WHERE id = '{unearned.pk}';",
        )


def _entries(kind: Entry.Kind, job_field: str) -> QuerySet[Entry]:
    return Entry.objects.filter(job_id=OuterRef(job_field), kind=kind)


def check_jobs() -> Iterator[Finding]:
    # Rescue renews or ends every job within a minute, unless it has a message that a worker has yet to take.
    stuck = Job.objects.filter(status__in=Job.UNFINISHED, heartbeat_at__lt=timezone.now() - _STUCK_AFTER)
    if engines := sorted(stuck.values_list("engines", flat=True)):
        yield Finding(
            f"No worker has touched {len(engines)} of the unfinished requests for over two minutes.",
            f"Start `serve`, or a `worker` that has {', '.join(dict.fromkeys(engines))}; if one runs, read its log.",
        )
