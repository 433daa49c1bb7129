"""Blocking work from async code."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def in_thread(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run it on the shared pool, whose threads keep their database connections and replace broken ones."""
    return await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)


class Lane:
    """Threads of its own, for work that must not queue behind a flood of other requests."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, name)

    async def run(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        call = database_sync_to_async(function, thread_sensitive=False, executor=self._pool)
        return await call(*args, **kwargs)
