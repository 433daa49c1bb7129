"""Rate limits, counted in the database so that they hold across processes."""

import ipaddress
import math
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import Tally
from system.errors import Code, Refusal
from system.tokens import digest


@transaction.atomic
def count_attempt(limit: str, who: str) -> None:
    """Count one against `settings.RATE_LIMITS[limit]`, or refuse. A refusal never lengthens the wait."""
    allowed, window_seconds = settings.RATE_LIMITS[limit]
    now = timezone.now()
    tally, _ = Tally.objects.select_for_update().get_or_create(
        key=_key(limit, who), defaults={"ends_at": now}
    )
    if tally.ends_at <= now:
        tally.attempts, tally.ends_at = 0, now + timedelta(seconds=window_seconds)
    if tally.attempts >= allowed:
        wait = math.ceil((tally.ends_at - now).total_seconds())
        raise Refusal(
            Code.CAPACITY_FULL, f"Too many attempts. Try again in {wait} seconds.", retry_after_seconds=wait
        )
    tally.attempts += 1
    tally.save()


def forgive_attempt(limit: str, who: str) -> None:
    """For limits on failures. Counting first and forgiving later keeps parallel attempts within them."""
    Tally.objects.filter(key=_key(limit, who), attempts__gt=0).update(attempts=F("attempts") - 1)


def address_of(request: HttpRequest) -> str:
    """The client's address or, for IPv6, its /64, all of which one subscriber holds."""
    address = _parse(request.META.get("REMOTE_ADDR", ""))
    if settings.BASE_URL and address and not address.is_global:
        # The operator's proxy appends the address that it saw. Earlier entries are the client's own claim.
        address = _parse(request.headers.get("X-Forwarded-For", "").rpartition(",")[2]) or address
    if isinstance(address, ipaddress.IPv6Address):
        return str(ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)


def _parse(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _key(limit: str, who: str) -> str:
    # People type passwords into the username field, so names are not kept.
    return digest(f"{settings.SECRET_KEY}\n{limit}\n{who}")
