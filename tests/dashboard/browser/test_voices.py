import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.browser.steps import button, hear, link
from tests.dashboard.markup import MARKUP
from tests.engines.kokoro_files import ensure_kokoro
from tests.engines.speech_server import VOXCPM2, speech_server
from tests.live.conftest import using_remote
from tests.references import recordings
from tests.server import PIPER_VOICE
from voices.models import Reference, VoiceProfile

CONSENT = "This is my own voice"


@pytest.fixture
def kokoro():
    ensure_kokoro()


def test_a_preview_is_made_on_request_and_is_free(page, owner):
    page.goto(f"/dashboard/voices?search={PIPER_VOICE}")
    button(page, "Preview Ljspeech").click()
    hear(page)
    assert owner.balance == 10_000_000


def test_a_clone_needs_consent_shows_its_progress_and_can_be_cancelled(page, owner, kokoro):
    page.refusals.append(422)
    page.goto("/dashboard/voices/clone")
    page.get_by_label("Name", exact=True).fill("Me")
    page.get_by_text("Transcript, description and labels").click()
    page.get_by_label("Exactly what the recording says").fill(recordings.SENTENCE)
    page.locator("#file").set_input_files({"name": "me.wav", "mimeType": "audio/wav", "buffer": b"words"})
    assert not page.locator("#new-voice").evaluate("form => form.checkValidity()")
    page.get_by_label(CONSENT).check()
    button(page, "Clone the voice").click()
    expect(page.locator("#problem")).to_contain_text("audio")

    clip = recordings.encode(recordings.speech(), "m4a")
    page.locator("#file").set_input_files({"name": MARKUP, "mimeType": "audio/mp4", "buffer": clip})
    expect(page.locator("#file-name")).to_have_text(MARKUP)
    button(page, "Clone the voice").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.goto("/dashboard/voices")
    expect(page.locator("[data-activity]")).to_contain_text("Fitting the voice")
    button(page, "Cancel").click()
    expect(page.locator("[data-outcome]")).to_contain_text("Nothing was charged.")
    assert owner.balance == 10_000_000 and not VoiceProfile.objects.filter(owner=owner.user).exists()


def test_a_voice_from_the_microphone_is_saved_and_a_likeness_can_be_made_again(page, owner):
    with speech_server() as remote, using_remote(owner, remote.base_url, VOXCPM2, "default"):
        page.goto("/dashboard/voices/clone")
        button(page, "Record").click()
        page.get_by_label("Name", exact=True).fill("Me")
        page.get_by_text("Transcript, description and labels").click()
        page.get_by_label("Exactly what the recording says").fill("Hum.")
        page.get_by_label(CONSENT).check()
        page.get_by_role("button", name=re.compile(r"Stop \((?!0:0[0-3])")).click()
        expect(page.locator("#reference")).to_be_visible()
        button(page, "Clone the voice").click()
        expect(page.get_by_text("Clone, on Remote")).to_be_visible()
        assert Reference.objects.get(user=owner.user).mime_type == "audio/webm"
        assert owner.balance == 10_000_000 - 10_000
        page.wait_for_load_state()
        button(page, "The original recording").click()
        hear(page)

        VoiceProfile.objects.filter(owner=owner.user).update(engine="kokoro")
        page.reload()
        with page.expect_response("**/api/clones") as again:
            button(page, "Make it a true clone").click()
        assert again.value.status == 202


def test_designing_editing_using_and_deleting_a_voice(page, owner, kokoro):
    page.goto("/dashboard/voices/design")
    button(page, "A storyteller").click()
    page.get_by_label("Name", exact=True).fill("Keeper")
    page.get_by_label("What its preview says").fill("Come in.")
    button(page, "Design the voice").click()
    expect(page.get_by_role("heading", name="Keeper")).to_be_visible()

    page.get_by_label("Name", exact=True).fill("Ryan")
    page.get_by_label("Use case").select_option("narration")
    button(page, "Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("already stands for a built-in voice")
    page.get_by_label("Name", exact=True).fill("Old keeper")
    button(page, "Save changes").click()
    expect(page.get_by_text("The voice is saved.")).to_be_visible()
    assert VoiceProfile.objects.get(owner=owner.user).labels == {"use_case": "narration"}

    link(page, "Use it").click()
    expect(page.locator("#voice")).to_contain_text("Old keeper")
    page.goto("/dashboard/voices?use_case=narration")
    link(page, "Old keeper").click()
    page.wait_for_load_state()
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("The voice is deleted.")).to_be_visible()
    link(page, "Studio").click()
    expect(page.locator("#voice")).to_contain_text("Automatic")
