"""Chromium against the running server. Any error in a page's console fails its test."""

import pytest
from django.conf import settings

from tests.accounts.apps import visitor
from tests.chromium import launched_chromium
from tests.live.conftest import outsider, owner, person, running_server, server  # noqa: F401
from tests.references import recordings


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    sound = tmp_path_factory.mktemp("microphone") / "tone.wav"
    sound.write_bytes(recordings.encode(recordings.tone(10)))
    with launched_chromium(
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={sound}",
    ) as browser:
        yield browser


@pytest.fixture
def browse(chromium, server):  # noqa: F811
    """Opens a browser of its own for somebody, or for nobody. `page.refusals` lists statuses to expect."""
    pages, errors = [], []

    def note(page, message):
        if message.type == "error" and not any(f"status of {code}" in message.text for code in page.refusals):
            errors.append(f"{page.url}: {message.text} {message.location['url']}")

    def open_page(somebody=None, **options):
        context = chromium.new_context(base_url=server.url, **{"timezone_id": "UTC"} | options)
        if somebody:
            session = visitor(somebody.user).cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": server.url}])
        page = context.new_page()
        page.refusals = []
        page.on("console", lambda message: note(page, message))
        page.on("pageerror", lambda error: errors.append(f"{page.url}: {error}"))
        pages.append(page)
        return page

    yield open_page
    seen = list(errors)
    for page in pages:
        page.context.close()
    assert not seen, "\n".join(seen)


@pytest.fixture
def page(browse, owner):  # noqa: F811
    return browse(owner)
