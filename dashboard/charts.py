"""Figures over time, and the bars that show them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet, Value

from speech.models import Job

# A bar for very little is still a bar.
_LOWEST_PERCENT = 2


@dataclass(frozen=True)
class Bar:
    label: str
    amount: str
    percent: float


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]
    highest: str


def chart(title: str, labels: Sequence[str], values: Sequence[float], show: Callable[[Any], str]) -> Chart:
    highest = max(values)
    bars = [
        Bar(label, show(value), value and max(round(100 * value / highest, 1), _LOWEST_PERCENT))
        for label, value in zip(labels, values, strict=True)
    ]
    return Chart(title, bars, show(highest) if highest else "")


def totals_between(jobs: QuerySet[Job], edges: Sequence[datetime], **totals: Any) -> list[Any]:
    """The aggregates for each span, in one query of index ranges. SQLite would round each date in Python."""
    first, *rest = (
        jobs.filter(created_at__gte=start, created_at__lt=end).values(span=Value(number)).annotate(**totals)
        for number, (start, end) in enumerate(pairwise(edges))
    )
    return sorted(first.union(*rest, all=True), key=lambda row: row["span"])
