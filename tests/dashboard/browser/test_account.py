import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from accounts.users import sign_in_url
from tests.accounts.apps import METADATA, App
from tests.dashboard.browser.steps import button, link, press
from tests.dashboard.library import fill
from tests.dashboard.markup import MARKUP

PASSWORD = "tide tables and lamps"


def test_from_a_one_time_link_to_a_password_and_a_key(browse, server, owner):
    page = browse(permissions=["clipboard-read", "clipboard-write"])
    page.goto(sign_in_url(owner.user, server.url))
    link(page, "choose a password").click()
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password again").fill(PASSWORD)
    button(page, "Save the password").click()
    button(page, "Sign out").click()

    page.goto("/dashboard/account/keys")
    page.get_by_label("Username").fill(owner.user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Name", exact=True).fill("scripts")
    button(page, "Make the key").click()
    page.wait_for_load_state()
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    key = page.evaluate("navigator.clipboard.readText()")
    with server.http(key) as http:
        assert http.get("/api/account").json()["username"] == owner.user.username
        page.reload()
        assert key not in page.content()
        expect(button(page, "Revoke")).to_have_count(2)

        button(page, "Revoke").first.click()
        page.keyboard.press("Escape")
        assert http.get("/api/account").status_code == 200
        button(page, "Revoke").first.click()
        press(page, button(page.get_by_role("dialog"), "Revoke"))
        expect(page.get_by_text("The key is revoked.")).to_be_visible()
        assert http.get("/api/account").status_code == 401


def test_history_counts_days_in_the_readers_own_zone(browse, owner):
    # In Auckland: 00:30 on 3 March, 23:30 on the 2nd, and so on back to 23:30 on the 1st.
    fill(owner.user, 26, newest=datetime(2026, 3, 2, 11, 30, tzinfo=UTC), apart=timedelta(hours=1))
    page = browse(owner, timezone_id="Pacific/Auckland")
    page.goto("/dashboard/history", wait_until="commit")
    expect(page.get_by_role("heading", name="Tuesday 3 March 2026")).to_be_visible()
    page.get_by_label("From").fill("2026-03-02")
    page.get_by_label("To", exact=True).fill("2026-03-02")
    button(page, "Search").click()
    expect(page.locator("[data-result]")).to_have_text([f"Chapter {n} begins at dawn." for n in range(1, 25)])
    expect(page.locator("time").first).to_have_text("23:30")


def test_consent_a_cap_and_disconnecting(browse, server, owner):
    owner.user.set_password(PASSWORD)
    owner.user.save()
    # Another origin, as an app's always is.
    callback = f"http://localhost:{server.port}/healthz"
    with server.http() as http:
        metadata = METADATA | {"client_name": MARKUP, "redirect_uris": [callback]}
        app = App(None, http.post("/oauth/register", json=metadata).json()["client_id"], callback, http)
        page = browse()
        page.refusals.append(404)  # the callback has no icon
        page.goto(app.url(resource=f"{server.url}/api"))
        page.get_by_label("Username").fill(owner.user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
        page.get_by_label("Monthly spending cap").fill("2.5")
        press(page, button(page, "Allow"))
        page.wait_for_url(f"{callback}?*")
        token = app.exchange(re.search("code=([^&]+)", page.url)[1]).json()["access_token"]

    with server.http(token) as http:
        assert http.get("/api/account").json()["limits"]["monthly_cap_usd"] == "2.500000"
        page.goto("/dashboard/account")
        link(page, "Connected apps").click()
        expect(page.get_by_label("Monthly spending cap")).to_have_value("2.5")
        page.wait_for_load_state()
        button(page, "Disconnect").click()
        expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
        button(page.get_by_role("dialog"), "Disconnect").click()
        expect(page.get_by_role("heading", name="No app is connected")).to_be_visible()
        assert http.get("/api/account").status_code == 401


def test_an_operator_switches_an_endpoint_off_in_the_admin_and_on_in_connect(browse, server, person):
    page = browse(person(operator=True))

    def status():
        with server.http() as http:
            return http.post("/mcp/", json={}).status_code

    page.goto("/admin/")
    link(page, "System").click()
    page.get_by_label("Serve /mcp/", exact=False).first.uncheck()
    button(page, "Save").click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert status() == 403

    page.goto("/dashboard/connect")
    standard = page.get_by_role("region", name="Standard")
    expect(standard).to_contain_text("This endpoint is off")
    button(standard, "Switch on").click()
    expect(button(standard, "Switch off")).to_be_visible()
    assert status() == 401
