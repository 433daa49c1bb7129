"""How often an account may call. Each web process counts for itself, in memory, so a call writes nothing."""

import math
import threading
import time

from cachetools import TTLCache
from cachetools.func import ttl_cache

from accounts.models import User
from system.errors import Code, Refusal
from system.models import System
from system.overloads import overloads

_MINUTE = 60
# Each call moves its account's moment on, and the moment may be at most a minute ahead of the clock.
_paid_until: TTLCache[int, float] = TTLCache(100_000, _MINUTE)
_lock = threading.Lock()


def count_call(user: User) -> None:
    """Or refuse it. A whole minute's calls may come at once, and a refusal never lengthens the wait."""
    if user.is_superuser:
        return
    allowed, now = _calls_per_minute(), time.monotonic()
    with _lock:
        paid_until = max(_paid_until.get(user.pk, now), now) + _MINUTE / allowed
        if (wait := paid_until - (now + _MINUTE)) <= 0:
            _paid_until[user.pk] = paid_until
            return
    overloads["rate"] += 1
    raise Refusal(
        Code.CAPACITY_FULL,
        f"This account may make {allowed:,} calls a minute. To wait for a take, use wait_seconds.",
        retry_after_seconds=math.ceil(wait),
    )


@ttl_cache(ttl=1)
def _calls_per_minute() -> int:
    return System.current().calls_per_minute_per_user
