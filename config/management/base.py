from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from engines.base import EngineError
from system.errors import Refusal

_MIGRATION_LOCK = 7860  # any number that every machine agrees on


class Command(BaseCommand):
    """Works on an empty data folder, and reports a refusal as one line."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate_if_needed()
        try:
            return super().execute(*args, **options)
        except (Refusal, EngineError) as error:
            raise CommandError(str(error)) from error


def migrate_if_needed() -> None:
    with _lock_on_server() if settings.SHARES_DATABASE else FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _lock_on_server() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()  # which lets go of the lock
