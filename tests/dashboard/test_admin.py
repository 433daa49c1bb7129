import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from accounts import ledger
from accounts.keys import create_key
from accounts.models import ApiKey, Connection, Entry, User
from speech import jobs, links
from speech.models import Job, Link, Recording
from system.errors import unexpected
from system.models import System, Worker
from tests.accounts.apps import App, visitor
from tests.dashboard.library import fill, saved_voice
from tests.dashboard.markup import MARKUP
from tests.speech.conftest import accept
from voices.models import VoiceProfile


def act(office, action, row, **fields):
    url = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_changelist")
    return office.post(url, {"action": action, "_selected_action": row.pk, **fields}, follow=True)


def test_the_overview_reports_the_queue_speed_failures_and_storage(office, caller):
    fill(caller.user, 2, apart=timedelta(0))
    accept(caller)
    lease = jobs.claim(accept(caller).id, "worker")
    jobs.fail(lease.job_id, lease.rows(), unexpected())
    reply = office.get("/admin/")
    assert [chart.highest for chart in reply.context["charts"][1:]] == ["8.0×", "1"]
    assert reply.context["storage"]["library"] == {"files": 2, "size": 192_088}
    for words in ("0 running, 1 waiting", "No worker is running", "could not finish this"):
        assert words in reply.text


def test_an_invitation_gives_credit_and_a_link_that_works_once(office):
    reply = office.post("/admin/accounts/user/add/", {"username": "Zoë", "credit": "2.50"})
    invited = User.objects.get(username="Zoë")
    assert ledger.balance_micros(invited) == 2_500_000 and not invited.is_staff
    link = re.search(r"/sign-in/[\w-]+", reply.text)[0]
    assert [visitor().get(link).status_code for _ in range(2)] == [302, 410]
    assert (
        "already an account"
        in office.post("/admin/accounts/user/add/", {"username": "zoë", "credit": 0}).text
    )


def test_an_operator_cannot_lock_themselves_out(office, operator):
    assert office.post(f"/admin/accounts/user/{operator.pk}/change/", {"username": "boss"}).status_code == 302
    operator.refresh_from_db()
    assert operator.is_active and operator.is_staff


def test_credit_is_granted_and_the_ledger_cannot_be_rewritten(office, user):
    office.post("/admin/accounts/entry/add/", {"user": user.pk, "usd": "0.5"})
    assert "only USD" in office.post("/admin/accounts/entry/add/", {"user": user.pk, "usd": "-9"}).text
    for change in ("change", "delete"):
        url = f"/admin/accounts/entry/{Entry.objects.last().pk}/{change}/"
        assert office.post(url, {"post": "yes", "micros": 1}).status_code == 403
    assert ledger.balance_micros(user) == 1_500_000 == sum(Entry.objects.values_list("micros", flat=True))


def test_no_page_deletes_rows_behind_the_products_back(office, operator, rf):
    request = rf.get("/")
    request.user = operator
    assert not [model for model, page in admin.site._registry.items() if page.has_delete_permission(request)]


def test_cancelling_a_job_releases_its_credit(office, caller):
    job = accept(caller)
    assert job.id in office.get("/admin/speech/job/", {"engine": "piper", "q": "owner"}).text
    assert job.id not in office.get("/admin/speech/job/", {"engine": "qwen"}).text
    act(office, "cancel", job)
    assert Job.objects.get().status == "cancelled" and ledger.balance_micros(caller.user) == 1_000_000


def test_erasing_a_recording_asks_first_and_takes_its_file(
    office, record, django_capture_on_commit_callbacks
):
    recording = record("Hello.")
    assert "for good" in act(office, "erase_recordings", recording).text
    assert default_storage.exists(recording.file)
    with django_capture_on_commit_callbacks(execute=True):
        act(office, "erase_recordings", recording, confirmed="yes")
    assert not Recording.objects.exists() and not default_storage.exists(recording.file)


def test_links_keys_and_apps_are_revoked(office, client, caller, record):
    recording = record("Hello.")
    for _ in range(2):
        links.issue(recording, caller.origin)
    create_key(caller.user)
    App.registered(client).connect()
    act(office, "revoke", Link.objects.first())
    assert Link.objects.count() == 1
    act(office, "revoke_links", recording)
    act(office, "revoke", ApiKey.objects.get())
    act(office, "disconnect", Connection.objects.get())
    assert not (Link.objects.exists() or ApiKey.objects.exists() or Connection.objects.exists())


def test_a_voice_is_published_withdrawn_and_removed(office, stranger, user):
    voice = saved_voice(user, "Narrator")
    act(office, "publish", voice)
    assert "Narrator" in stranger.get(reverse("voices")).text
    assert stranger.get(reverse("voice", args=[voice.pk])).status_code == 404
    act(office, "withdraw", voice)
    assert "Narrator" not in stranger.get(reverse("voices")).text
    assert "for good" in act(office, "remove", voice).text
    act(office, "remove", voice, confirmed="yes")
    assert not VoiceProfile.objects.exists()


def test_every_row_has_a_page_and_markup_stays_text_there(office, client, caller, record):
    links.issue(record(MARKUP), caller.origin)
    saved_voice(caller.user, MARKUP)
    create_key(caller.user, name=MARKUP)
    ledger.grant(caller.user, 1, note=MARKUP)
    App.registered(client, client_name=MARKUP).connect()
    Worker.objects.create(name=MARKUP, heartbeat_at=timezone.now())
    System.current()
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        row = reverse(f"{name}_change", args=[quote(model.objects.last().pk)])
        for url in (reverse(f"{name}_changelist"), row):
            reply = office.get(url, follow=True)
            assert reply.status_code == 200 and "<img src=x" not in reply.text, url


@pytest.fixture
def settings_page(office):
    def save(**changes):
        form = office.get("/admin/system/system/", follow=True).context["adminform"].form
        shown = {field.name: field.field.widget.format_value(field.value()) or "" for field in form}
        return office.post("/admin/system/system/1/change/", shown | changes)

    return save


def test_the_settings_page_has_every_field(office):
    page = office.get("/admin/system/system/", follow=True).text
    assert [field.name for field in System._meta.fields if f'name="{field.name}"' not in page] == ["id"]


def test_a_misspelt_default_voice_is_refused(settings_page):
    assert "Did you mean af_heart?" in settings_page(default_voice="af_hart").text


def test_a_secret_is_never_sent_back_and_survives_other_changes(office, settings_page):
    assert settings_page(asr_key="hunter2-secret").status_code == 302
    assert "hunter2" not in office.get("/admin/system/system/", follow=True).text
    settings_page(usd_per_clone="0.02")
    assert (System.current().asr_key, System.current().usd_per_clone) == (
        "hunter2-secret",
        Decimal("0.02"),
    )
    settings_page(asr_key="")
    assert not System.current().asr_key
