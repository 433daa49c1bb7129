"""Accounts, and their one-time sign-in links."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts import ledger
from accounts.models import ApiKey, Connection, SignInLink, User
from accounts.oauth.connections import disconnect_all
from system.errors import Code, Refusal, invalid, not_found
from system.models import System
from system.tokens import digest, new_id, new_token

FIRST_OPERATOR = "operator"
SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


@transaction.atomic
def add_user(name: str, *, credit_micros: int = 0, operator: bool = False) -> User:
    if User.objects.filter(username__iexact=name).exists():
        raise Refusal(Code.CONFLICT, f"There is already an account named {name}.")
    user = User(username=name, is_staff=operator, is_superuser=operator)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise invalid(" ".join(error.messages)) from None
    user.save()
    if credit_micros:
        ledger.grant(user, credit_micros, note="Opening credit")
    return user


def find_user(name: str) -> User:
    if name == FIRST_OPERATOR:
        ensure_operator()  # so that a key can be made before the first start
    user = User.objects.filter(username__iexact=name, is_active=True).first()
    if user is None:
        raise not_found(f"There is no account named {name}. Create it with add_user.")
    return user


def first_operator() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


@transaction.atomic
def ensure_operator() -> User:
    System.lock()  # several machines may start at once
    return first_operator() or add_user(FIRST_OPERATOR, operator=True)


def close_account(user: User) -> None:
    """End every way in, and keep only a nameless row for the ledger to point at."""
    operators = User.objects.filter(is_superuser=True, is_active=True)
    if user.is_superuser and not operators.exclude(pk=user.pk).exists():
        raise invalid("This is the only operator. Make another operator first.")
    nameless = User(pk=user.pk, username=f"deleted-{new_id()}", is_active=False, date_joined=user.date_joined)
    nameless.set_unusable_password()
    nameless.save()
    ApiKey.objects.filter(user=user).delete()
    SignInLink.objects.filter(user=user).delete()
    disconnect_all(Connection.objects.filter(user=user))


def sign_in_url(user: User, origin: str) -> str:
    token = new_token()
    SignInLink.objects.create(
        user=user, digest=digest(token), expires_at=timezone.now() + SIGN_IN_LINK_LIFETIME
    )
    return origin + reverse("sign_in_link", args=[token])


def redeem_sign_in_link(token: str) -> User | None:
    links = SignInLink.objects.filter(
        digest=digest(token), expires_at__gt=timezone.now(), user__is_active=True
    )
    link = links.select_related("user").first()
    # Of two requests with one link, only one deletes it.
    return link.user if link and links.delete()[0] else None


def require_open(user: User) -> None:
    """Under System.lock(), which an account's deletion takes too."""
    if not User.objects.filter(pk=user.pk, is_active=True).exists():
        raise invalid("This account has been closed.")
