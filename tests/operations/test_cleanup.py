import os
import threading
from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule
from django_q.scheduler import scheduler

from accounts.models import Client, SignInLink
from accounts.users import sign_in_url
from speech import cleanup, jobs, links
from speech.models import Job, Keep, Link, Recording
from tests.engines.speech_server import tone
from tests.server import eventually
from tests.speech.conftest import accept
from voices.models import Reference
from voices.references import store

pytestmark = pytest.mark.usefixtures("storage")


def ago(**span):
    return timezone.now() - timedelta(**span)


def stray(name, **age):
    when = ago(**age).timestamp()
    os.utime(default_storage.path(default_storage.save(name, ContentFile(b"audio"))), (when, when))
    return name


def run(*arguments):
    """The counts that are not zero."""
    lines = call_command("cleanup", *arguments, stdout=StringIO()).splitlines()[1:]
    return {name: int(count) for count, name in (line.split(maxsplit=1) for line in lines) if count != "0"}


def test_a_dry_run_counts_what_the_real_one_removes_and_a_repeat_finds_nothing(
    caller, record, storage, django_capture_on_commit_callbacks
):
    MigrationRecorder.Migration.objects.update(applied=ago(days=30))
    kept, valid = record("Kept."), record("Valid.", keep=Keep.LINK, keep_seconds=60)
    expired = record("Expired.", keep=Keep.LINK, keep_seconds=60)
    for recording in (kept, valid, expired):
        links.issue(recording, "")
    Recording.objects.filter(pk=expired.pk).update(expires_at=ago(days=2))
    Link.objects.filter(recording=expired).update(expires_at=ago(days=2))
    Job.objects.filter(pk=kept.job_id).update(finished_at=ago(days=2))
    store.keep_upload(caller.user, tone(4))
    Reference.objects.update(erase_at=ago(seconds=1))
    handle = store.keep_upload(caller.user, tone(5))
    sign_in_url(caller.user, "")
    SignInLink.objects.update(expires_at=ago(seconds=1))
    Client.objects.create(used_at=ago(days=200))
    stray("recordings/00/orphan.wav", hours=2)
    spared = [stray("recordings/00/being-saved.wav", minutes=1), stray("references/foreign.wav", days=31)]
    for name in (kept.file, valid.file, handle.file):
        os.utime(storage / name, (ago(days=1).timestamp(),) * 2)

    expected = dict.fromkeys(
        [
            "temporary recordings",
            "unused uploads",
            "scripts of finished requests",
            "expired links",
            "expired sign-in links",
            "unused OAuth clients",
            "orphaned files",
        ],
        1,
    )
    with django_capture_on_commit_callbacks(execute=True):
        assert run("--dry-run") == expected
        assert run() == expected
    assert run() == {}
    left = {path.relative_to(storage).as_posix() for path in storage.rglob("*.*")}
    assert left == {kept.file, valid.file, handle.file, *spared}
    assert {link.recording for link in Link.objects.all()} == {kept, valid}


def test_an_upload_outlasts_its_time_while_an_earlier_request_may_need_it(caller):
    store.keep_upload(caller.user, tone(4))
    waiting = accept(caller)
    Job.objects.update(created_at=ago(days=5))
    Reference.objects.update(erase_at=ago(days=3))
    accept(caller)
    assert run() == {}
    jobs.cancel(waiting.id)
    assert run() == {"unused uploads": 1}


def test_the_schedules_are_made_once_and_run_both_chores(transactional_db, caller):
    MigrationRecorder.Migration.objects.update(applied=ago(days=30))
    orphan = stray("references/orphan.wav", hours=2)
    sign_in_url(caller.user, "")
    SignInLink.objects.update(expires_at=ago(seconds=1))
    cleanup.schedule_cleanup()
    cleanup.schedule_cleanup()
    scheduler()
    assert Schedule.objects.filter(next_run__gt=timezone.now()).count() == OrmQ.objects.count() == 2
    for message in OrmQ.objects.all():
        import_string(message.func())(*message.args())
    eventually(lambda: not [each for each in threading.enumerate() if each.name == "cleanup"])
    assert not SignInLink.objects.exists() and not default_storage.exists(orphan)


def test_an_upload_for_transcription_is_shared_with_no_other_request(caller):
    borrowed = store.borrow(caller.user, tone(4), max_seconds=120, min_seconds=1)
    assert store.keep(caller.user, tone(4), max_seconds=120) != borrowed
