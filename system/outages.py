"""Failures whose cause is the server's disk, database or storage, told in words that an operator can act on."""

import errno
import sqlite3

from django import db

from system.errors import Code, Refusal, invalid

_POSTGRESQL_DISK_FULL = "53100"


class StorageError(OSError):
    """The object store did not do what it was asked."""


def is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )


def is_database_away(error: BaseException) -> bool:
    return isinstance(error, db.OperationalError | db.InterfaceError) and not is_disk_full(error)


def outage(error: BaseException) -> Refusal | None:
    if isinstance(error, db.DataError):  # PostgreSQL refuses what SQLite would merely fail to find
        return invalid("A value is too long or too large, or holds the character U+0000.")
    if is_disk_full(error):
        cause = "The server's disk is full."
    elif is_database_away(error):
        cause = "The database cannot be reached."
    elif isinstance(error, StorageError):
        cause = "The audio storage cannot be reached."
    else:
        return None
    return Refusal(
        Code.UNAVAILABLE,
        f"{cause} Try again later; if it persists, tell the operator.",
        retry_after_seconds=5,
    )
