from playwright.sync_api import expect

from speech.models import Recording
from tests.dashboard.browser.steps import button, hear, link, position, press

SCRIPT = "The tide came in. The boats lifted.\n\nThen it rained on the harbour."


def test_the_transcript_follows_playback_and_a_sentence_seeks(page, owner):
    voiceover = owner.voiceover(SCRIPT, output_format="pcm")["voiceover"]
    page.goto("/dashboard/history")
    press(page, page.locator("[data-result]"))
    expect(page.locator(".wave path[d]")).to_have_count(2)
    marked = []
    page.expose_function("marked", marked.append)
    page.evaluate("""() => new MutationObserver(() => marked(document.querySelector("mark")?.textContent))
        .observe(document.querySelector("#transcript"), { childList: true, subtree: true })""")

    press(page, page.get_by_role("button", name="Then it rained"))
    assert position(page) >= voiceover["sentences"][2]["start"] - 0.01
    hear(page, voiceover["seconds"] - 0.05)
    words = [word.strip(".") for word in dict.fromkeys(marked) if word]
    assert words and words == [
        word for word in ("Then", "it", "rained", "on", "the", "harbour") if word in words
    ]


def test_editing_or_retaking_a_sentence_charges_for_that_one(page, owner):
    page.goto(f"/dashboard/history/{owner.voiceover(SCRIPT)['voiceover']['id']}")
    press(page, button(page, "Edit sentence 2"))
    page.keyboard.insert_text("The gulls left.")
    press(page, button(page, "Make the new take"))
    sentences = ["The tide came in.", "The gulls left.", "Then it rained on the harbour."]
    expect(page.locator("[data-text]")).to_have_text(sentences)

    page.wait_for_load_state()
    button(page, "Retake sentence 1").click()
    expect(page.get_by_text("much the same way each time")).to_be_visible()
    link(page, "The earlier take").click()
    expect(page.get_by_text("much the same way each time")).to_be_hidden()
    expect(page.locator("[data-text]")).to_have_text(sentences)
    assert [job.charged_micros // 15 for job in owner.jobs] == [len(SCRIPT), *map(len, sentences[1::-1])]


def test_downloading_sharing_and_deleting(page, server, owner):
    page.goto(f"/dashboard/history/{owner.voiceover()['voiceover']['id']}")
    for name, opening in [("FLAC", b"fLaC"), ("WebVTT", b"WEBVTT")]:
        with page.expect_download() as download:
            link(page, name).click()
        assert download.value.path().read_bytes().startswith(opening)

    button(page, "Share").click()
    expect(page.get_by_role("dialog")).to_contain_text("/tts/artifacts/")
    shared = page.locator("#sharing pre").inner_text()
    page.keyboard.press("Escape")
    with server.http() as anyone:
        assert anyone.get(shared).content.startswith(b"RIFF")
        button(page, "Delete").click()
        button(page.get_by_role("dialog"), "Delete").click()
        expect(page.get_by_role("heading", name="No recordings yet")).to_be_visible()
        assert anyone.get(shared).status_code == 404
    assert not Recording.objects.filter(user=owner.user).exists()


def test_an_operator_hears_a_recording_in_the_admin(browse, person, owner):
    recording = owner.voiceover()["voiceover"]["id"]
    page = browse(person(operator=True))
    page.goto(f"/admin/speech/recording/?q={recording}")
    page.locator("audio").press("Space")
    hear(page)
