from tests.server import eventually

LONG_SCRIPT = "The tide came in over the flats, and the boats lifted one after another. " * 400


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def position(page):
    return page.locator("audio").first.evaluate("audio => audio.currentTime")


def hear(page, beyond=0):
    eventually(lambda: position(page) > beyond, 30)


def tab_to(page, target):
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {target}")


def press(page, target):
    """By keyboard alone."""
    tab_to(page, target)
    page.keyboard.press("Enter")
