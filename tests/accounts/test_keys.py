import pytest

from accounts.bearer import authenticate
from accounts.keys import create_key
from accounts.models import ApiKey, User
from accounts.users import add_user
from system.errors import Refusal
from system.models import System


def caller_with(header):
    return authenticate(header, origin="http://localhost", resource_path="/mcp")


def test_a_key_carries_its_scopes_is_not_stored_and_takes_one_query(user, django_assert_max_num_queries):
    key = create_key(user, scopes=["voices:read"])
    assert key not in str(ApiKey.objects.values())
    System.current()
    with django_assert_max_num_queries(2):  # one call a second also reads the rate limit
        caller = caller_with(f"bearer  {key} ")
        assert (caller.user, caller.user.date_joined) == (user, user.date_joined)
    assert (caller.scopes, caller.app) == ({"voices:read"}, "")


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer vb_", "Bearer {key}x", "Basic {key}", "Bearer vb_é\0"]
)
def test_anything_but_the_key_is_refused(user, header):
    assert caller_with(header.format(key=create_key(user))) is None


@pytest.mark.parametrize(
    "end", [lambda: ApiKey.objects.all().delete(), lambda: User.objects.update(is_active=False)]
)
def test_a_key_ends_with_its_row_or_its_account(user, end):
    key = create_key(user)
    end()
    assert caller_with(f"Bearer {key}") is None


def test_an_unknown_scope_is_named(user):
    with pytest.raises(Refusal, match="Unknown scope: voices"):
        create_key(user, scopes=["voices"])


def test_the_key_in_the_settings_is_the_first_operators(user, settings):
    settings.OPERATOR_API_KEY = "chosen by the operator"
    assert caller_with("Bearer chosen by the operator") is None
    first, _ = add_user("first", operator=True), add_user("second", operator=True)
    assert caller_with("Bearer chosen by the operator").user == first
    assert caller_with("Bearer chosen") is None
