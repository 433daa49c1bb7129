import signal
import socket
import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from django import db
from django.core.management import CommandError
from django.utils import timezone

from accounts.users import ensure_operator, sign_in_url
from config import environment
from config.management import base
from config.supervisor import Child
from system.commands import command_line
from system.models import System, Worker
from system.origins import DEFAULT_PORT, last_origin, remember_address

_TICK_SECONDS = 0.25


class Command(base.Command):
    help = "Run Voicebooth: the web process and a worker, restarting either if it dies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
        parser.add_argument("--mcp", action="store_true", help="switch both MCP endpoints on")
        parser.add_argument("--no-worker", action="store_true", help="leave speech to `worker` processes")

    def handle(self, *, host: str, port: int, mcp: bool, no_worker: bool, **_: Any) -> None:
        listener = _listen(host, port)
        names = _names_of(host)
        remember_address(f"http://{names[0]}:{listener.getsockname()[1]}")
        System.current()
        if mcp:
            System.objects.update(mcp_enabled=True, mcp_advanced_enabled=True)
        variables = {
            "VOICEBOOTH_ALLOWED_HOSTS": ",".join([*names, *environment.items("ALLOWED_HOSTS")]),
            "MALLOC_ARENA_MAX": "2",  # glibc would keep a heap for each of its many threads
        }
        web = Child(["web", str(listener.fileno())], [listener.fileno()], variables)
        children = [web] if no_worker else [web, Child(["worker"])]
        _supervise(children, self._greeter(awaits_worker=not no_worker))

    def _greeter(self, *, awaits_worker: bool) -> Callable[[], bool]:
        operator, started = ensure_operator(), timezone.now()
        self.stdout.write("Starting Voicebooth…")
        self.stdout.flush()

        def greet_if_ready() -> bool:
            if awaits_worker and not Worker.objects.filter(heartbeat_at__gt=started).exists():
                return False
            origin, system = last_origin(), System.current()
            mcp = (
                f"{origin}/mcp/"
                if system.mcp_enabled
                else "off (start with --mcp, or switch it on under Connect)"
            )
            lines = [f"Voicebooth is running at {origin}/", f"  MCP: {mcp}"]
            if operator.last_login is None:
                lines.append(f"  Sign in as {operator} (works once): {sign_in_url(operator, origin)}")
            elif not operator.has_usable_password():
                lines.append(f"  For a new sign-in link: {command_line(f'sign_in_link {operator}')}")
            self.stdout.write("\n".join(lines))
            self.stdout.flush()
            return True

        return greet_if_ready


def _supervise(children: list[Child], greet_if_ready: Callable[[], bool]) -> None:
    signals: list[int] = []
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup means carry on
            signal.signal(signum, lambda number, _: signals.append(number))
    greeted = False
    try:
        while not signals:
            for child in children:
                child.keep_running()
            with suppress(db.OperationalError):
                db.close_old_connections()
                greeted = greeted or greet_if_ready()
            time.sleep(_TICK_SECONDS)
    finally:
        for child in children:  # the web process first: a request in flight may be waiting for the worker
            child.stop()


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so that connections wait while the web process restarts."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host}:{port} ({error}). Choose another with --port or --host."
        ) from error


def _names_of(host: str) -> list[str]:
    """What clients will put in the Host header to reach that address."""
    names = [host]
    if host in ("0.0.0.0", "::"):
        interfaces = [address for addresses in psutil.net_if_addrs().values() for address in addresses]
        own = [
            address.address for address in interfaces if address.family in (socket.AF_INET, socket.AF_INET6)
        ]
        names = ["localhost", socket.gethostname(), *(address.partition("%")[0] for address in own)]
    return [f"[{name}]" if ":" in name else name for name in names]
