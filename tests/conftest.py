import pytest

from accounts.callers import Caller
from accounts.users import add_user
from voices.builtin import ready_models


@pytest.fixture(autouse=True)
def _forget_ready_models():
    ready_models.cache_clear()


@pytest.fixture
def caller(db):
    return Caller(add_user("owner", credit_micros=1_000_000), "http://localhost")
