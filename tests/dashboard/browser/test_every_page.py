import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.dashboard.browser.tour import tour
from tests.dashboard.markup import MARKUP

LOOKS = {
    "desktop, light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "phone, dark": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
STANDARDS = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


@pytest.mark.parametrize("look", LOOKS)
def test_every_page_is_accessible_fits_the_screen_and_shows_markup_as_text(browse, person, look):
    operator, axe, faults = person(operator=True), Axe(), []
    page = browse(operator, reduced_motion="reduce", **LOOKS[look])
    for name in tour(page, operator, MARKUP):
        faults += [
            f"{name}: {violation['id']} at {violation['nodes'][0]['html']}"
            for violation in axe.run(page, options=STANDARDS).response["violations"]
        ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append(f"{name}: wider than the screen")
        if page.locator("#planted").count():
            faults.append(f"{name}: markup became an element")
    assert not faults, "\n".join(faults)


def test_the_api_reference_works_under_the_policy(page):
    page.goto("/api/docs")
    page.get_by_role("button", name="/api/account").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("balance_usd")
