import pytest
from django.contrib.auth import get_user
from django.test import RequestFactory
from django.utils import timezone

from accounts.attempts import address_of
from accounts.models import SignInLink, Tally
from accounts.users import add_user, close_account, sign_in_url
from system.errors import Refusal
from tests.accounts.apps import visitor

PASSWORD = "correct horse"


@pytest.fixture(autouse=True)
def _password(settings, user):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    settings.RATE_LIMITS = {
        "sign-ins by address": (2, 300),
        "sign-ins by username": (3, 300),
        "sign-ins by known browser": (2, 300),
    }
    user.set_password(PASSWORD)
    user.save()


def sign_in(browser, password, username="owner"):
    return browser.post("/sign-in/", {"username": username, "password": password}).status_code


def is_signed_in(browser):
    return get_user(browser).is_authenticated


def test_wrong_passwords_are_limited_until_the_window_ends():
    browser = visitor()
    assert [sign_in(browser, password) for password in ("a", "b", "c", PASSWORD)] == [200, 200, 429, 429]
    assert not is_signed_in(browser)
    Tally.objects.update(ends_at=timezone.now())
    assert sign_in(browser, PASSWORD) == 302


def test_right_passwords_are_not_counted():
    assert [sign_in(visitor(), PASSWORD) for _ in range(4)] == [302] * 4


def test_guesses_from_many_addresses_are_limited_but_do_not_lock_out_a_known_browser():
    own = visitor()
    sign_in(own, PASSWORD)
    own.post("/sign-out/")
    spellings = enumerate(["owner", "OWNER", " owner ", "ｏwner"])
    guesses = [sign_in(visitor(REMOTE_ADDR=f"192.0.2.{n}"), "guess", name) for n, name in spellings]
    assert guesses == [200, 200, 200, 429]
    assert sign_in(own, PASSWORD) == 302


def test_the_admin_takes_no_password_of_its_own(user):
    user.is_staff = True
    user.save()
    browser = visitor()
    browser.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert not is_signed_in(browser)


def test_signing_in_never_leads_to_another_site(user):
    assert visitor(user).get("/sign-in/?next=https://elsewhere.example.com/").status_code == 200


@pytest.mark.parametrize(
    ("base_url", "peer", "counted"),
    [
        ("", "127.0.0.1", "127.0.0.1"),
        ("https://speech.example.com", "127.0.0.1", "192.0.2.2"),
        ("https://speech.example.com", "93.184.216.34", "93.184.216.34"),
        ("", "2001:db8::1:2:3:4", "2001:db8::/64"),
        ("", "::ffff:192.0.2.7", "192.0.2.7"),
    ],
)
def test_only_the_operators_proxy_may_name_the_address(settings, base_url, peer, counted):
    settings.BASE_URL = base_url
    request = RequestFactory().get("/", REMOTE_ADDR=peer, headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
    assert address_of(request) == counted


def test_a_link_signs_in_once_and_is_not_stored(user):
    url, first, second = sign_in_url(user, ""), visitor(), visitor()
    assert url.rpartition("/")[2] not in str(SignInLink.objects.values())
    assert visitor().head(url).status_code == 405  # a link checker does not use it up
    assert (first.get(url).status_code, second.get(url).status_code) == (302, 410)
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_an_expired_link_is_refused(user):
    url = sign_in_url(user, "")
    SignInLink.objects.update(expires_at=timezone.now())
    assert visitor().get(url).status_code == 410


def test_a_closed_account_has_no_way_in_and_frees_its_name(user):
    url, browser = sign_in_url(user, ""), visitor(user)
    close_account(user)
    assert not is_signed_in(browser)
    assert (visitor().get(url).status_code, sign_in(visitor(), PASSWORD)) == (410, 200)
    assert add_user("owner") != user


def test_the_only_operator_cannot_leave():
    with pytest.raises(Refusal, match="only operator"):
        close_account(add_user("boss", operator=True))


@pytest.mark.parametrize("name", ["OWNER", "", "two words", "a" * 151])
def test_a_taken_or_bad_name_is_refused(name):
    with pytest.raises(Refusal):
        add_user(name)
