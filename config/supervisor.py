"""Keeping the web process and the worker cluster running."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.conf import settings

logger = logging.getLogger(__name__)

STOP_SECONDS = 10
_MAX_DELAY_SECONDS = 10


@dataclass
class Child:
    arguments: Sequence[str]
    descriptors: Sequence[int] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    _process: "subprocess.Popen[bytes] | None" = None
    _started_at: float = 0
    _delay_seconds: float = 0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self._process and self._process.poll() is not None:
            logger.error(
                "The %s process ended with status %s; restarting it.",
                self.arguments[0],
                self._process.returncode,
            )
            self._kill_group()
            # One that dies straight away is given longer each time.
            lasted = now - self._started_at > _MAX_DELAY_SECONDS
            self._delay_seconds = 0 if lasted else min(self._delay_seconds * 2 + 0.5, _MAX_DELAY_SECONDS)
        if self._process is None and now >= self._started_at + self._delay_seconds:
            self._started_at = now
            self._process = subprocess.Popen(
                # -P keeps the current folder, which may have a `config` of its own, off the import path.
                [sys.executable, "-P", "-m", "config", *self.arguments, "--supervised"],
                stdin=subprocess.PIPE,
                pass_fds=self.descriptors,
                env={**os.environ, **self.environment, "PYTHONPATH": str(settings.BASE_DIR)},
                start_new_session=True,
            )

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
            self._kill_group()

    def _kill_group(self) -> None:
        assert self._process is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._process = None


def stop_with_supervisor() -> None:
    """In a child: its standard input closes if the supervisor is killed, and it must not stay behind."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(STOP_SECONDS)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="supervisor", daemon=True).start()
