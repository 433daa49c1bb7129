"""Days as the reader's own calendar has them."""

from datetime import date, datetime, time

from django.utils import timezone


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())
