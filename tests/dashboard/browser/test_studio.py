import codecs
import re

from playwright.sync_api import expect

from speech import jobs
from speech.models import Job
from tests.dashboard.browser.steps import LONG_SCRIPT, button, hear, link, position, press, tab_to
from tests.server import PIPER_VOICE, eventually


def test_choosing_a_voice_speaking_and_playing_by_keyboard(page, owner):
    page.goto("/")
    tab_to(page, page.get_by_label("Script", exact=True))
    page.keyboard.insert_text("It costs $45.")
    press(page, page.get_by_text("How it will be read"))
    expect(page.locator("#spoken")).to_have_text("It costs forty-five dollars.")
    expect(page.locator("#estimate")).to_contain_text("$0.000195")

    press(page, page.locator("#voice"))
    page.keyboard.insert_text(PIPER_VOICE)
    expect(page.locator("#picker [data-voice]")).to_have_count(1)
    press(page, button(page, "Use Ljspeech"))
    expect(page.locator("#voice")).to_contain_text("Ljspeech")
    page.keyboard.press("Control+Enter")

    hear(page)
    expect(link(page, "It costs $45.")).to_be_visible()
    assert [(job.recording.voice_id, job.charged_micros) for job in owner.jobs] == [(PIPER_VOICE, 195)]
    page.reload()
    expect(page.get_by_label("Script", exact=True)).to_have_value("It costs $45.")
    expect(page.locator("#voice")).to_contain_text("Ljspeech")


def test_a_long_take_plays_while_it_is_made_and_cancelling_it_is_free(page, owner):
    page.goto("/")
    page.get_by_label("Script", exact=True).fill(LONG_SCRIPT)
    button(page, "Speak").click()
    hear(page)
    expect(page.locator("[data-activity]")).to_have_text(re.compile(r"Working… \d+%"))
    assert owner.jobs.get().status == Job.Status.RUNNING

    button(page, "Cancel").click()
    expect(page.locator("#takes")).to_contain_text("Nothing was charged.")
    expect(page.locator("#dock")).to_be_hidden()
    assert owner.balance == 10_000_000


def test_a_take_that_began_as_a_stream_can_be_sought_in_once_it_is_saved(page, owner):
    held = []
    page.route_web_socket(re.compile("/dashboard/live"), lambda socket: held.append(socket))
    page.goto("/")
    page.get_by_label("Script", exact=True).fill(LONG_SCRIPT[: 73 * 5])
    button(page, "Speak").click()
    hear(page)
    assert "/api/live/" in page.locator("audio").get_attribute("src")
    eventually(lambda: owner.jobs.get().is_finished)
    held[0].close(code=4000)
    expect(page.locator("[data-result]")).to_be_visible()
    before = position(page)
    page.get_by_label("Position").press("ArrowRight")
    assert "/dashboard/history/" in page.locator("audio").get_attribute("src")
    hear(page, before + 5.1)


def test_a_row_catches_up_after_its_connection_is_lost(page, owner):
    owner.voiceover(LONG_SCRIPT, wait_seconds=0, request_id="a/b?c#d")
    sockets = []

    def drop_the_first(socket):
        sockets.append(socket)
        if len(sockets) > 1:
            socket.connect_to_server()

    page.route_web_socket(re.compile("/dashboard/live"), drop_the_first)
    page.goto("/")
    expect(page.locator("#takes")).to_contain_text("The tide came in")
    eventually(lambda: page.title() and sockets)  # asking the page lets Playwright deliver its events
    jobs.cancel(owner.jobs.get().id)
    sockets[0].close(code=1001)
    expect(page.locator("#takes")).to_contain_text("Cancelled")
    assert len(sockets) == 2


def test_speaking_again_after_a_lost_reply_is_charged_once(page, owner):
    page.refusals.append(502)
    page.goto("/")
    page.route("**/api/voiceovers", lambda route: (route.fetch(), route.fulfill(status=502)), times=1)
    page.get_by_label("Script", exact=True).fill("Only once.")
    button(page, "Speak").click()
    expect(page.locator("#takes [data-result], #problem:not(:empty)")).to_be_visible()
    button(page, "Speak").click()
    expect(link(page, "Only once.")).to_be_visible()
    assert owner.jobs.count() == 1


def test_controls_suit_the_voice(page):
    page.goto("/?voice=Ryan")
    expect(page.get_by_label("Direction")).to_be_visible()
    page.goto(f"/?voice={PIPER_VOICE}")
    expect(page.get_by_label("Direction")).to_have_count(0)


def test_scripts_open_as_people_save_them(page):
    page.refusals.append(422)
    page.goto("/")
    script = page.get_by_label("Script", exact=True)

    def choose(name, data):
        page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})

    choose("notepad.TXT", codecs.BOM_UTF16_LE + "“Café” one.\r\nTwo.".encode("utf-16-le"))
    expect(script).to_have_value("“Café” one.\nTwo.")
    choose("old.txt", "Café".encode("cp1252"))
    expect(page.locator("#problem")).to_contain_text("Save it as UTF-8")
    choose("script.docx", b"PK")
    expect(page.locator("#problem")).to_contain_text("Use a .txt, .md or .ssml file")
    choose("blank.txt", codecs.BOM_UTF8 + b"\r\n")
    expect(page.locator("#problem")).to_have_text("blank.txt is empty.")
    choose("bare.ssml", b"One <break/> two.")
    expect(page.locator("#problem")).to_contain_text("one <speak> element")
    choose("smart.txt", "<!-- draft -->\r\n<speak>One. <break time=“1s”/> Two.</speak>".encode())
    expect(page.locator("#spoken")).to_have_text("One. Two.")
    expect(page.get_by_label("SSML")).to_be_checked()
    choose("broken.ssml", codecs.BOM_UTF8 + b"<speak>One <break></speak>")
    expect(page.get_by_label("SSML")).to_be_checked()
    expect(page.locator("#problem")).to_contain_text("line 1")

    dropped = page.evaluate_handle(
        "() => { const data = new DataTransfer(); data.items.add(new File(['مرحبا'], 'a.md')); return data }"
    )
    script.dispatch_event("drop", {"dataTransfer": dropped})
    expect(script).to_have_value("مرحبا")
    expect(script).to_have_css("direction", "rtl")
    expect(page.get_by_label("Text", exact=True)).to_be_checked()
