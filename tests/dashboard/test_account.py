import re
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from accounts.models import ApiKey, User
from speech.models import Recording
from tests.accounts.apps import visitor
from tests.dashboard.library import fill


def test_the_chart_adds_up_the_readers_own_days(client, user):
    client.cookies["voicebooth_zone"] = "Asia/Calcutta"
    with timezone.override("Asia/Kolkata"):
        midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    fill(user, 3, newest=midnight, apart=timedelta(minutes=1))
    fill(user, 1, newest=midnight - timedelta(days=30))
    shown = client.get(reverse("account")).context
    assert [bar.amount for bar in shown["chart"].bars[-3:]] == ["$0.00", "$0.0008", "$0.0004"]
    assert (len(shown["chart"].bars), shown["spent"], shown["requests"]) == (30, 1200, 3)


def test_receipts_made_in_one_instant_each_come_once(client, user):
    fill(user, 45, apart=timedelta(0))
    seen, cursor = [], ""
    while cursor is not None:
        shown = client.get(reverse("account"), {"cursor": cursor}).context
        seen, cursor = seen + shown["receipts"], shown["next_cursor"]
    assert len(seen) == len(set(seen)) == 45


def test_a_key_has_the_ticked_permissions_and_is_shown_once(client):
    assert "at least one permission" in client.post(reverse("keys"), {"name": "none"}).text
    reply = client.post(reverse("keys"), {"name": "reader", "scope": ["voices:read"]})
    assert ApiKey.objects.get().scopes == ["voices:read"]
    assert "no-store" in reply["Cache-Control"]
    assert re.search(r"vb_[\w-]{43}", reply.text)[0] not in client.get(reverse("keys")).text


def test_changing_a_password_needs_the_old_one_and_signs_other_browsers_out(user):
    user.set_password("the old one")
    user.save()
    here, elsewhere = visitor(user), visitor(user)
    new = {"new_password1": "a newer phrase", "new_password2": "a newer phrase"}
    assert here.post(reverse("security"), new).status_code == 200
    assert here.post(reverse("security"), new | {"old_password": "the old one"}).status_code == 302
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_deleting_an_account_takes_its_username(client, user, record):
    record("Goodbye.")
    reply = client.post(reverse("delete_account"), {"username": "someone"}, follow=True)
    assert "Nothing was deleted" in reply.text and Recording.objects.exists()
    reply = client.post(reverse("delete_account"), {"username": "owner"}, follow=True)
    assert "have been deleted" in reply.text and not Recording.objects.exists()
    assert not User.objects.get(pk=user.pk).is_active


def test_the_only_operator_is_told_why_they_must_stay(office):
    assert "only operator" in office.post(reverse("delete_account"), {"username": "boss"}, follow=True).text
