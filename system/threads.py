"""Blocking work from async code."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def in_thread(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run it on the shared pool, whose threads keep their database connections and replace broken ones."""
    return await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)
