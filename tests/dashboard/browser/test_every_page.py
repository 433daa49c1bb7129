from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.dashboard.browser.tour import tour
from tests.dashboard.markup import MARKUP

# What axe checks in each look. Between the two, only colours and widths change.
LOOKS = [
    ("light", {"width": 1280, "height": 800}, ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]),
    ("dark", {"width": 360, "height": 740}, ["color-contrast", "scrollable-region-focusable", "link-name"]),
]
FAULTS = """async runOnly => {
  const { violations } = await axe.run({ runOnly, preload: false, resultTypes: ["violations"] });
  return [
    ...violations.map(({ id, nodes }) => `${id} at ${nodes[0].html}`),
    document.documentElement.scrollWidth > innerWidth && "wider than the screen",
    document.querySelector("#planted") && "markup became an element",
  ].filter(Boolean);
}"""


def test_every_page_is_accessible_fits_the_screen_and_shows_markup_as_text(browse, person):
    operator, faults = person(operator=True), []
    page = browse(operator, reduced_motion="reduce")
    page.add_init_script(Axe().axe_script)
    for name in tour(page, operator, MARKUP):
        for scheme, size, rules in LOOKS:
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            faults += [f"{name}, {scheme}: {fault}" for fault in page.evaluate(FAULTS, rules)]
    assert not faults, "\n".join(faults)


def test_the_api_reference_works_under_the_policy(page):
    page.goto("/api/docs")
    page.locator(".opblock-summary-control", has_text="/api/account").click()
    page.locator(".try-out__btn").click()
    page.locator(".execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("balance_usd")


def test_static_files_come_from_their_own_folders_only(server):
    with server.http() as http:
        script = http.get("/static/dashboard/page.js")
        assert "javascript" in script.headers["Content-Type"] and "max-age" in script.headers["Cache-Control"]
        unchanged = http.get(script.url, headers={"If-None-Match": script.headers["ETag"]})
        assert unchanged.status_code == 304
        assert http.get(script.url, headers={"Range": "bytes=0-1"}).content == script.content[:2]
        for path in ("nothing.js", "dashboard/", "%2e%2e/manage.py"):
            assert http.get(f"/static/{path}").status_code == 404
