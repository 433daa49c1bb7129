"""django-q2's database queue, woken instead of polled, and taking only what this worker should."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any

from django import db
from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone
from django_q.brokers.orm import ORM

from speech.jobs import QUEUE_TOPIC
from speech.models import Job
from speech.worker.identity import worker_name
from system.models import Worker
from system.wakeups import listening

_POLL_SECONDS = 1.0
_YIELD_SECONDS = 0.25


class WakingBroker(ORM):
    """A job's queue is named after its engines. Housekeeping goes to the cluster's own."""

    @cached_property
    def _sleep(self) -> Callable[[float], None]:
        self._subscription = ExitStack()
        return self._subscription.enter_context(listening(QUEUE_TOPIC))

    def dequeue(self) -> list[tuple[int, Any]]:
        try:
            return self._next_message()
        except db.Error:  # the heartbeat logs it; raised, it would take the cluster and its models down
            time.sleep(_POLL_SECONDS)
            return []

    def delete(self, task_id: int) -> None:
        with suppress(db.Error):  # the message comes again, and finds its job taken
            super().delete(task_id)

    def _next_message(self) -> list[tuple[int, Any]]:
        sleep = self._sleep  # listening before looking, so that no wake-up falls in between
        messages = self.get_connection()
        now = timezone.now()
        due = messages.filter(lock__lte=now)
        # The oldest of each queue, so that one engine's backlog hides no other's.
        waiting = list(
            due.filter(pk__in=due.values("key").annotate(Min("pk")).values("pk__min")).order_by("pk")
        )
        for message in waiting:
            age_seconds = (now - message.lock).total_seconds()
            wanted = message.key == self.list_key or _is_for_me(set(message.key.split("+")), age_seconds)
            if wanted:
                taken = messages.filter(pk=message.pk, lock=message.lock).update(lock=self.timeout(message))
                return [(message.pk, message.payload)] if taken else []
        sleep(_YIELD_SECONDS if waiting else _POLL_SECONDS)
        return []


def _is_for_me(engines: set[str], age_seconds: float) -> bool:
    if not engines <= set(settings.WORKER_ENGINES):
        return False
    able = {worker.name: worker for worker in Worker.live() if engines <= set(worker.engines)}
    me = able.pop(worker_name(), None)
    if me is None or not able:
        return me is not None
    if "qwen" in engines and me.device == "cpu" and any(other.device != "cpu" for other in able.values()):
        return False
    running = Job.objects.filter(status=Job.Status.RUNNING).values_list("worker").annotate(Count("pk"))
    load = dict(running)
    # A less busy worker gets first refusal.
    return age_seconds > _YIELD_SECONDS or all(load.get(me.name, 0) <= load.get(name, 0) for name in able)
