import pytest

from accounts.users import add_user
from tests.accounts.apps import visitor
from tests.speech.conftest import record  # noqa: F401


@pytest.fixture
def user(caller):
    return caller.user


@pytest.fixture
def client(user):
    return visitor(user)


@pytest.fixture
def stranger(db):
    return visitor(add_user("stranger"))


@pytest.fixture
def operator(db):
    return add_user("boss", operator=True)


@pytest.fixture
def office(operator):
    return visitor(operator)
