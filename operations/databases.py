"""Whole databases: a SQLite file beside the installation's own, and copying every row from one to the other."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

_ROWS_AT_ONCE = 50  # a row can hold a megabyte of audio


@contextmanager
def opened(file: Path) -> Iterator[str]:
    """The alias under which Django knows that SQLite file."""
    alias = "backup"
    known = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": file}}
    connections.settings[alias] = connections.configure_settings(known)[DEFAULT_DB_ALIAS]
    try:
        yield alias
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


def migrate(alias: str) -> None:
    call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def is_from_a_later_version(alias: str = DEFAULT_DB_ALIAS) -> bool:
    loader = MigrationLoader(connections[alias])
    return bool(loader.applied_migrations.keys() - loader.disk_migrations.keys())


def snapshot(file: Path) -> None:
    """Write the installation's database, as it stands at one instant, to a SQLite file. No writer waits."""
    file.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(file)])
        return
    with opened(file) as alias:
        migrate(alias)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            copy_rows(DEFAULT_DB_ALIAS, alias)


def copy_rows(source: str, target: str) -> None:
    """Replace all the target's rows, or none. Both must be fully migrated."""
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    with transaction.atomic(target), connections[target].cursor() as cursor:
        if connection.vendor == "postgresql":  # it sits idle while the other side works
            connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        operations = connections[target].ops
        for statement in operations.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        for model in models:
            _copy_table(model, source, target)
        for statement in operations.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_table(model: type[Model], source: str, target: str) -> None:
    """Not with bulk_create, which would stamp the rows with the present time."""
    database, fields = connections[target], model._meta.local_concrete_fields
    quote = database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    everything = model._base_manager.using(source).order_by("pk")
    rows = everything.values_list(*(field.attname for field in fields)).iterator(_ROWS_AT_ONCE)
    with database.cursor() as cursor:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            values = [
                [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]
                for row in batch
            ]
            cursor.executemany(insert, values)
