"""The library that benchmarks.pages reads. This runs inside the server's own `manage.py shell`."""

import json
import random
from datetime import timedelta
from itertools import accumulate

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.callers import SCOPES
from accounts.keys import create_key
from accounts.models import Entry, User
from speech.models import Job, Recording
from tests.accounts.apps import visitor
from tests.dashboard.library import fill

APART = timedelta(minutes=15)  # so 100,000 recordings are nearly three years' work
_WORDS_EACH = 40
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvw" for vowel in "aeiou"]


def seed(count: int) -> None:
    """Gives the operator `count` recordings with their receipts and charges, and prints how to reach them."""
    operator, chance = User.objects.get(is_superuser=True), random.Random(0)
    vocabulary = ["".join(chance.choices(_SYLLABLES, k=chance.randint(1, 4))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))  # Zipf's law

    def script(age: int) -> str:
        planted = {
            "the harbour": True,
            "lighthouse": age % 40 == 0,
            "observatory": age % (count // 25) == 0,
            "expedition": age >= count * 0.95,
            "東京": age % (count // 25) == 0,
        }
        words = chance.choices(vocabulary, cum_weights=weights, k=_WORDS_EACH)
        return " ".join([*(word for word, there in planted.items() if there), *words])

    with transaction.atomic():
        newest = fill(operator, count, apart=APART, text=script)
        month = timezone.localdate().replace(day=1)
        Entry.objects.bulk_create(
            Entry(user=operator, kind=kind, micros=micros, job_id=job, month=month)
            for job in Job.objects.values_list("pk", flat=True)
            for kind, micros in [("hold", -400), ("release", 400), ("charge", -400)]
        )
    session = visitor(operator).cookies[settings.SESSION_COOKIE_NAME]
    reach = {
        "cookies": {session.key: session.value},
        "key": create_key(operator, scopes=SCOPES),
        "recording": newest.pk,
        "early": str(Recording.objects.earliest("created_at").created_at.date() + timedelta(days=2)),
    }
    print(json.dumps(reach))
