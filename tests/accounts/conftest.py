import pytest

from accounts.users import add_user
from tests.accounts.apps import App, visitor


@pytest.fixture
def user(caller):
    return caller.user


@pytest.fixture
def stranger(db):
    return add_user("stranger")


@pytest.fixture
def browser(user):
    return visitor(user, enforce_csrf_checks=True)


@pytest.fixture
def app(browser):
    return App.registered(browser)
