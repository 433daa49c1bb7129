"""A walk through every page and dialog, with something in each."""

import re

from playwright.sync_api import expect

from accounts.keys import create_key
from tests.accounts.apps import METADATA, App
from tests.dashboard.browser.steps import button
from tests.dashboard.library import saved_voice
from voices.models import Pronunciation


def tour(page, operator, words):
    """Yields each stop's name while the page shows it. `words` goes wherever a user's own text can."""
    recording = operator.voiceover(f"{words} and so on. Then it rained.", normalize=False)["voiceover"]["id"]
    create_key(operator.user, name=words)
    Pronunciation.objects.create(user=operator.user, word=words, say_as=words)
    app = operator.http.post("/oauth/register", json=METADATA | {"client_name": words}).json()
    consent = App(None, app["client_id"]).url()

    voice = saved_voice(operator.user, words)

    page.goto("/")
    yield "studio"
    page.locator("#voice").click()
    page.get_by_label("Search voices").fill("british male")
    expect(page.locator("#picker [data-voice]").first).to_have_attribute("data-voice", re.compile("^bm_"))
    yield "picker"

    page.goto(f"/dashboard/history/{recording}")
    expect(page.locator(".wave path[d]")).to_have_count(2)
    yield "recording"
    button(page, "Edit sentence 1").click()
    yield "editor"

    page.goto(consent)
    yield "consent"
    fields = {"allow": "true", "scope": "account:read"}
    fields["csrfmiddlewaretoken"] = page.locator("[name=csrfmiddlewaretoken]").input_value()
    assert page.request.post(consent, form=fields, max_redirects=0).status == 302

    for name, path in {
        "history": "/dashboard/history",
        "voices": "/dashboard/voices",
        "voice": f"/dashboard/voices/{voice.pk}",
        "clone": "/dashboard/voices/clone",
        "design": "/dashboard/voices/design",
        "pronunciations": "/dashboard/voices/pronunciations",
        "connect": "/dashboard/connect",
        "usage": "/dashboard/account",
        "keys": "/dashboard/account/keys",
        "apps": "/dashboard/account/apps/",
        "security": "/dashboard/account/security",
        "sign-in": "/sign-in/",
        "overview": "/admin/",
        "settings": "/admin/system/system/",
        "invitation": "/admin/accounts/user/add/",
        "users": f"/admin/accounts/user/?q={operator.user}",
        "grant": "/admin/accounts/entry/add/",
        "jobs": f"/admin/speech/job/?q={operator.user}",
        "recordings": f"/admin/speech/recording/?q={operator.user}",
        "saved-voice": f"/admin/voices/voiceprofile/{voice.pk}/change/",
    }.items():
        assert page.goto(path).ok, name
        yield name
