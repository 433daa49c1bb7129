"""The django-q2 cluster, with a studio open in its worker process."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django import db
from django.conf import settings
from django_q.cluster import Sentinel
from django_q.worker import worker

from engines.devices import best_device
from speech.cleanup import schedule_cleanup
from speech.jobs import QUEUE_TOPIC
from speech.rescue import rescue_from
from speech.worker.identity import worker_name
from speech.worker.tasks import studio
from system.wakeups import notify
from voices.downloads import ensure_default_voice, refresh_voice_lists


class _Stop(threading.Event):
    """The sentinel's stop event. Unlike a multiprocessing one, a signal handler may set it."""

    def request(self, *_: object) -> None:
        threading.Thread(target=self.set).start()


class _Sentinel(Sentinel):
    def spawn_process(self, target: Callable[..., None], *args: Any) -> Any:
        return super().spawn_process(_run_while_sentinel_lives, target, *args)

    def spawn_worker(self) -> None:
        # A lock shared between processes stays held if its holder is killed, and would freeze the guard.
        timer = multiprocessing.Value("f", -1, lock=threading.RLock())  # type: ignore[call-overload]
        process = self.spawn_process(_work, self.task_queue, self.result_queue, timer, self.timeout)
        process.timer = timer
        self.pool.append(process)

    def reincarnate(self, process: Any) -> None:
        # A process killed while it waited on a queue takes the queue's lock with it, and its replacement
        # would wait for ever. So the whole cluster goes, and its supervisor starts another.
        _kill_children()
        with suppress(db.Error):  # its silence will tell
            rescue_from(worker_name())
        sys.exit(f"A worker process ended with status {process.exitcode}.")

    def stop(self) -> None:
        self.event_out.set()
        notify(QUEUE_TOPIC)
        super().stop()


def run_cluster() -> None:
    worker_name()  # before the fork, so that every process shares it
    schedule_cleanup()
    stop = _Stop()
    sentinel = _Sentinel(stop, threading.Event(), uuid.uuid4(), start=False)
    # Before the fork, so that a signal sent to every process, as systemd's is, kills none of them.
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, stop.request)
    try:
        sentinel.spawn_cluster()
        sentinel.guard()
    finally:
        _kill_children()


def _kill_children() -> None:
    for child in multiprocessing.active_children():
        child.kill()
        child.join()


def _run_while_sentinel_lives(target: Callable[..., None], *args: Any) -> None:
    def watch() -> None:
        sentinel = multiprocessing.parent_process()
        assert sentinel is not None
        sentinel.join()
        os._exit(1)

    threading.Thread(target=watch, name="sentinel", daemon=True).start()
    target(*args)


def _work(*queues: Any) -> None:
    # Only now, after the fork, may threads be started and CUDA touched.
    device = best_device() if "qwen" in settings.WORKER_ENGINES else "cpu"
    gc.freeze()  # searching torch and Django for cycles would stop every lane for a quarter of a second
    voice = ensure_default_voice(gpu=device != "cpu")
    threading.Thread(target=refresh_voice_lists, daemon=True).start()
    if voice:
        studio().warm_up(voice)
    with studio().open(device):
        worker(*queues)
    db.connections.close_all()
    os._exit(0)  # without waiting for sentences in flight, which their next worker will say again
