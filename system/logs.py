"""Log lines name their request or job, and leave out scripts, keys and link tokens."""

import logging
import re
import traceback
from contextvars import ContextVar
from typing import Any

from django import db

from engines.base import EngineError

# The id of the HTTP request being answered or, in a worker, of the job being done.
log_id: ContextVar[str] = ContextVar("log_id", default="-")

# Every key and token has 43 or more URL-safe characters. Daphne quotes addresses, whose queries hold searches.
_SECRETS = re.compile(r"(?<![\w-])(?=[\w-]*[A-Z])[\w-]{43,}|(?<=uri=)\S+", re.ASCII)
# Any other exception may quote what a user sent.
_IMPERSONAL = (OSError, ImportError, MemoryError, db.OperationalError, db.InterfaceError, EngineError)


class Formatter(logging.Formatter):
    def __init__(self, *, quotes_errors: bool = False) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s [%(log_id)s] %(message)s")
        self._quotes_errors = quotes_errors

    def format(self, record: logging.LogRecord) -> str:
        own = logging.makeLogRecord(vars(record) | {"log_id": log_id.get(), "exc_text": None})
        if isinstance(own.args, tuple):
            own.args = tuple(self._named(arg) if isinstance(arg, BaseException) else arg for arg in own.args)
        return _SECRETS.sub("[hidden]", super().format(own))

    def formatException(self, ei: Any) -> str:
        chain: list[BaseException] = []
        error = ei[1]
        while error and error not in chain:
            chain.insert(0, error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\n".join(
            f"Traceback:\n{''.join(traceback.format_tb(each.__traceback__))}{self._named(each)}"
            for each in chain
        )

    def _named(self, error: BaseException) -> str:
        name = type(error).__name__
        return f"{name}: {error}" if self._quotes_errors or isinstance(error, _IMPERSONAL) else name
