import random
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import Sum
from django.utils import timezone
from django_q.models import OrmQ

from accounts import ledger
from accounts.callers import Caller
from accounts.models import Entry
from accounts.users import add_user
from speech import jobs
from speech.cleanup import clean_up
from speech.models import Job, Piece, Recording, Script
from speech.rescue import rescue, rescue_from
from speech.submission import earlier_acceptance
from system.errors import Code, Refusal, unexpected
from system.models import System, Worker
from tests.speech.conftest import accept, piece, render


def go_silent(job_id):
    Job.objects.filter(pk=job_id).update(heartbeat_at=timezone.now() - timedelta(minutes=2))


def refusal(action, *args, **kwargs):
    with pytest.raises(Refusal) as raised:
        action(*args, **kwargs)
    return raised.value


@pytest.mark.parametrize("seed", range(8))
def test_credit_and_states_stay_true_under_any_order_of_events(db, seed):
    chance = random.Random(seed)
    caller, granted = Caller(add_user("owner", credit_micros=900), ""), 900
    job_ids, leases, endings = [], [], {}
    for _ in range(120):
        event = chance.choice(
            ["submit", "submit", "grant", "claim", "claim", "piece", "finish", "cancel", "fail", "die"]
        )
        if event == "submit" or not job_ids:
            try:
                job_ids.append(accept(caller, "Yes. " * chance.randint(1, 4)).id)
            except Refusal as error:
                assert error.code == Code.INSUFFICIENT_BALANCE
        elif event == "grant":
            granted += ledger.grant(caller.user, chance.randint(1, 400)).micros
        elif event == "cancel":
            jobs.cancel(chance.choice(job_ids))
        elif event == "die":
            go_silent(chance.choice(job_ids))
            rescue()
        elif event == "claim" or not leases:
            leases += filter(None, [jobs.claim(chance.choice(job_ids[-4:]), "worker")])
        else:
            lease = chance.choice(leases[-4:])  # perhaps one that has lapsed
            if event == "finish":
                render(lease)
            elif event == "fail":
                jobs.fail(lease.job_id, lease.rows(), unexpected())
            elif not Piece.objects.filter(job=lease.job_id).exists():
                jobs.store_pieces(lease, piece(0))

        every = list(Job.objects.all())
        balance = ledger.balance_micros(caller.user)
        assert 0 <= balance == Entry.objects.aggregate(total=Sum("micros"))["total"]
        assert balance == granted - sum(
            job.charged_micros if job.is_finished else job.price_micros for job in every
        )
        completed = {job.id for job in every if job.status == Job.Status.COMPLETED}
        assert {job.id for job in every if job.charged_micros} == completed
        assert set(Recording.objects.values_list("job", flat=True)) == completed
        assert all(endings.setdefault(job.id, job.status) == job.status for job in every if job.is_finished)
    assert len(set(endings.values())) > 1


def test_a_hold_cannot_be_settled_twice(caller):
    job = accept(caller)
    jobs.cancel(job.id)
    with pytest.raises(IntegrityError), transaction.atomic():
        ledger.settle(job.id, 0)


def test_a_message_that_comes_twice_starts_one_attempt(caller):
    job = accept(caller)
    assert jobs.claim(job.id, "first") and not jobs.claim(job.id, "second")


def test_a_dead_workers_job_keeps_its_units_and_the_late_worker_cannot_write(caller):
    job = accept(caller)
    late = jobs.claim(job.id, "late")
    jobs.store_pieces(late, piece(0))
    go_silent(job.id)
    rescue()
    fresh = jobs.claim(job.id, "fresh")
    assert Piece.objects.count() == 1 and not jobs.store_pieces(late, piece(2))
    assert not jobs.fail(job.id, late.rows(), unexpected()) and not jobs.complete(late, 0)
    render(fresh)
    assert default_storage.exists(Recording.objects.get().file)


def test_a_slow_worker_with_a_heartbeat_is_left_alone(caller):
    lease = jobs.claim(accept(caller).id, "slow")
    go_silent(lease.job_id)
    assert jobs.keep_alive("slow", [lease]) == {lease}
    rescue()
    assert lease.rows().exists()


def test_a_job_that_kills_three_workers_fails_at_no_charge(caller):
    job = accept(caller)
    for attempt in range(3):
        lease = jobs.claim(job.id, "doomed")
        if attempt == 2:
            jobs.begin_last_attempt(lease)
        go_silent(job.id)
        rescue()
    job.refresh_from_db()
    assert (job.status, job.error_code, ledger.balance_micros(caller.user)) == (
        "failed",
        "UNAVAILABLE",
        1_000_000,
    )


def test_deaths_that_may_be_another_jobs_fault_never_fail_a_job(caller):
    job = accept(caller)
    for _ in range(5):
        assert jobs.claim(job.id, "doomed")
        rescue_from("doomed")
    render(jobs.claim(job.id, "healthy"))
    assert Recording.objects.get().job == job


def test_a_job_whose_only_worker_has_gone_waits_a_minute_and_then_fails(caller):
    job = accept(caller)
    Worker.objects.create(name="gpu", engines=["qwen"], device="cuda", heartbeat_at=timezone.now())
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(seconds=20))
    rescue()
    assert Job.objects.get().status == "accepted"
    go_silent(job.id)
    rescue()
    assert (Job.objects.get().error_code, ledger.balance_micros(caller.user)) == ("no_backend", 1_000_000)


def test_a_lost_message_is_sent_again(caller):
    job = accept(caller)
    OrmQ.objects.all().delete()
    go_silent(job.id)
    rescue()
    assert OrmQ.objects.get().key == "piper"


def test_an_engine_that_no_worker_has_is_refused(caller):
    Worker.objects.create(name="gpu", engines=["qwen"], device="cuda", heartbeat_at=timezone.now())
    assert refusal(accept, caller).code == Code.NO_BACKEND


@pytest.mark.parametrize("limit", ["queue_capacity", "queue_capacity_per_user"])
def test_a_temporary_refusal_leaves_the_id_unused(caller, limit):
    System.objects.create(pk=1, **{limit: 1})
    first = accept(caller)
    assert refusal(accept, caller, request_id="mine", input_digest="a").code == Code.CAPACITY_FULL
    assert (Job.objects.count(), OrmQ.objects.count(), Entry.objects.filter(kind="hold").count()) == (1, 1, 1)
    jobs.cancel(first.id)
    assert accept(caller, request_id="mine", input_digest="b").request_id == "mine"


def test_request_ids_belong_to_one_user(caller):
    other = Caller(add_user("other", credit_micros=1000), "")
    assert accept(caller, request_id="same", input_digest="a") != accept(
        other, request_id="same", input_digest="b"
    )


def test_an_unsaved_script_is_erased_after_a_day_but_its_id_stays_used(caller):
    old, running = accept(caller, request_id="old", input_digest="a"), accept(caller)
    jobs.cancel(old.id)
    Job.objects.filter(pk=old.pk).update(finished_at=timezone.now() - timedelta(hours=25))
    clean_up()
    assert Script.objects.get().job == running and earlier_acceptance(caller.user, "old", "a") == old
    assert refusal(earlier_acceptance, caller.user, "old", "b").code == Code.CONFLICT


def test_an_apps_monthly_cap_counts_holds_and_not_cancelled_work(caller):
    app = replace(caller, app="client", monthly_cap_micros=200)
    first = accept(app)
    assert "monthly cap" in refusal(accept, app).message
    assert accept(caller)
    jobs.cancel(first.id)
    assert accept(app)


def test_an_operator_has_no_credit_limit(db):
    operator = add_user("boss", operator=True)
    assert accept(Caller(operator, "")).price_micros == -ledger.balance_micros(operator) == 135
