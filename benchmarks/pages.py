"""Pages and list_voiceovers with 100,000 recordings, as a ratio to their time with 1,000.

    .venv/bin/python -m benchmarks.pages

Two real servers are asked in turn, so that whatever else slows the machine slows both.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx2
from mcp import Client

from tests.server import Server

PAGES = {
    "Studio": "/",
    "Voices": "/dashboard/voices",
    "History": "/dashboard/history",
    "History, searched": "/dashboard/history?search=observatory",
    "History, its first days": "/dashboard/history?last_day={early}",
    "A recording": "/dashboard/history/{recording}",
    "Connect": "/dashboard/connect",
    "Account": "/dashboard/account",
    "API keys": "/dashboard/account/keys",
    "Connected apps": "/dashboard/account/apps/",
    "Admin overview": "/admin/",
    "Admin users": "/admin/accounts/user/",
    "Admin jobs": "/admin/speech/job/",
    "Admin recordings": "/admin/speech/recording/",
    "Admin ledger": "/admin/accounts/entry/",
}
# Each fills a page in both libraries, but for the last two. benchmarks.pages_library plants the words.
LISTINGS = {
    "newest": {},
    "one voice": {"voice_id": "en_US-ljspeech-medium"},
    "a word in every script": {"search": "harbour"},
    "a word in one script of 40": {"search": "lighthouse"},
    "a word in 25 scripts": {"search": "observatory"},
    "a phrase in 25 scripts": {"search": "the harbour lighthouse observatory"},
    "a word in 25 scripts, full text": {"search": "observatory", "full_text": True},
    "a word in the oldest 5%": {"search": "expedition"},
    "two characters in 25 scripts": {"search": "東京"},
    "a word in no script": {"search": "zeppelin"},
    "one character in no script": {"search": "%"},
}


@dataclass
class Library:
    http: httpx2.AsyncClient
    mcp: Client
    reach: dict

    async def open_page(self, path: str) -> None:
        (await self.http.get(path.format(**self.reach))).raise_for_status()

    async def list_voiceovers(self, arguments: dict, expected: int) -> None:
        result = await self.mcp.call_tool("list_voiceovers", arguments)
        assert len(result.structured_content["voiceovers"]) == expected, arguments


async def open_library(stack: AsyncExitStack, folder: Path, count: int) -> Library:
    server = stack.enter_context(Server(folder / str(count), "--mcp"))
    seeded = server.manage("shell", "-c", f"from benchmarks.pages_library import seed; seed({count})")
    reach = json.loads(seeded.stdout.splitlines()[-1])
    http = httpx2.AsyncClient(base_url=server.url, cookies=reach["cookies"], timeout=60)
    return Library(
        await stack.enter_async_context(http),
        await stack.enter_async_context(server.mcp(reach["key"])),
        reach,
    )


async def compare(name: str, asks: list[Callable[[], Awaitable[None]]], rounds: int) -> None:
    seconds: list[list[float]] = [[] for _ in asks]
    for _ in range(1 + rounds):
        for ask, taken in zip(asks, seconds, strict=True):
            began = time.perf_counter()
            await ask()
            taken.append(time.perf_counter() - began)
    few, many = (1000 * statistics.median(taken[1:]) for taken in seconds)
    print(f"| {name} | {few:.1f} | {many:.1f} | {many / few:.2f} |", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        libraries = [await open_library(stack, folder, count) for count in (1000, options.recordings)]
        print(f"| median | 1,000 (ms) | {options.recordings:,} (ms) | ratio |\n|---|---|---|---|")
        for name, path in PAGES.items():
            await compare(name, [partial(each.open_page, path) for each in libraries], options.rounds)
        for name, arguments in LISTINGS.items():
            expected = 0 if "no script" in name else 20
            asks = [partial(each.list_voiceovers, arguments, expected) for each in libraries]
            await compare(f"`list_voiceovers`, {name}", asks, options.rounds)


if __name__ == "__main__":
    asyncio.run(main())
