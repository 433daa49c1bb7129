"""One server on loopback under load, with Piper speaking.

python -m benchmarks.load overload    200 clients at once; exits 1 if any reply is not a success or capacity_full
python -m benchmarks.load workers     the throughput of two one-core workers against one
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import httpx2
import numpy as np

from tests.scale.processes import worker
from tests.server import PIPER_VOICE, Server, eventually

SENTENCE = "The ferry leaves at dawn, and the harbour is still quiet when the first passengers arrive."
ACCOUNTS = 8
_SET_UP = f"""
from accounts.keys import create_key
from accounts.users import add_user
from system.models import System
System.objects.create(pk=1, default_voice={PIPER_VOICE!r}, queue_capacity={{capacity}})
print(*[create_key(add_user(f"client-{{{{n}}}}", credit_micros=10**9)) for n in range({ACCOUNTS})])
"""
_numbers = count()


@contextmanager
def installation(*arguments: str, capacity: int, **settings: Any) -> Iterator[tuple[Server, list[str]]]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, "--mcp", *arguments, ENGINES="piper", **settings)
        server.manage("fetch_models", PIPER_VOICE)
        set_up = server.manage("shell", "--no-imports", "--command", _SET_UP.format(capacity=capacity))
        yield server, set_up.stdout.split()


def connect(server: Server, key: str) -> httpx2.AsyncClient:
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
    return httpx2.AsyncClient(base_url=server.url, headers=headers, timeout=600, verify=False)


def voiceover(text: str) -> dict[str, Any]:
    return {"request_id": f"load-{next(_numbers)}", "voice_id": "auto", "text": text, "wait_seconds": 50}


def speech_request(door: int) -> tuple[str, dict[str, Any]]:
    talk = {"name": "generate_voiceover", "arguments": voiceover(SENTENCE)}
    return [
        ("/api/voiceovers", voiceover(SENTENCE)),
        ("/tts/stream", {"text": SENTENCE}),
        ("/v1/audio/speech", {"model": "tts-1", "voice": "alloy", "input": SENTENCE}),
        ("/mcp/", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": talk}),
    ][door % 4]


def outcome_of(reply: httpx2.Response) -> str:
    if b"capacity_full" in reply.content and reply.status_code in (200, 429):
        return "capacity_full"
    failed = b'"isError":true' in reply.content or b'"status": "failed"' in reply.content
    return "served" if reply.is_success and not failed else f"{reply.status_code} {reply.text[:200]}"


async def flood(server: Server, keys: list[str], clients: int, seconds: float) -> bool:
    """Each client asks again at once after a success, and after the second that a refusal names."""
    waits: dict[str, list[float]] = defaultdict(list)
    faults: Counter[str] = Counter()
    memory: list[list[int]] = []
    async with connect(server, keys[0]) as http:
        link = (await http.post("/api/voiceovers", json=voiceover(SENTENCE))).json()["voiceover"]["audio"][
            "url"
        ]
    deadline = time.monotonic() + seconds

    async def timed(request: Any, name: str = "") -> str:
        started = time.monotonic()
        try:
            outcome = outcome_of(await request)
        except httpx2.HTTPError as error:
            outcome = repr(error)
        if outcome == "served" or (outcome == "capacity_full" and not name):
            waits[name or outcome].append(time.monotonic() - started)
        else:
            faults[outcome] += 1
        return outcome

    async def client(number: int) -> None:
        async with connect(server, keys[number % len(keys)]) as http:
            while time.monotonic() < deadline:
                path, body = speech_request(number // len(keys))
                if await timed(http.post(path, json=body)) != "served":
                    await asyncio.sleep(1)

    async def probe(name: str, url: str) -> None:
        async with connect(server, "none") as http:
            while time.monotonic() < deadline:
                await timed(http.get(url), name)
                await asyncio.sleep(0.25)

    async def weigh() -> None:
        roles = [server.processes(role) for role in ("web", "worker")]
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            memory.append([sum(each.memory_info().rss for each in role) // 2**20 for role in roles])

    await asyncio.gather(
        probe("/healthz", "/healthz"), probe("download", link), weigh(), *map(client, range(clients))
    )
    print("| reply | count | median ms | 99th percentile ms | longest ms |\n|---|---|---|---|---|")
    for name, times in sorted(waits.items()):
        figures = " | ".join(f"{value * 1000:.0f}" for value in np.percentile(times, [50, 99, 100]))
        print(f"| {name} | {len(times)} | {figures} |")
    for role, sizes in zip(("web", "worker"), zip(*memory, strict=True), strict=True):
        print(f"MiB of the {role}, at each sixth of the run:", *sizes)
    print("Anything else:", json.dumps(faults) if faults else "none")
    return not faults


def overload(clients: int, seconds: float, capacity: int) -> bool:
    with installation(capacity=capacity) as (server, keys), server:
        clean = asyncio.run(flood(server, keys, clients, seconds))
        print(server.log.partition("Sign in as")[2].partition("\n")[2], end="", file=sys.stderr)
        return clean and "Traceback" not in server.log


async def speech_per_second(server: Server, keys: list[str], takes: int) -> float:
    remaining = iter(range(takes))

    async def client(key: str) -> float:
        spoken = 0.0
        async with connect(server, key) as http:
            for _ in remaining:
                order = voiceover(" ".join([SENTENCE] * 4))
                receipt = (await http.post("/api/voiceovers", json=order)).json()
                while receipt["outcome"] == "pending":
                    receipt = (await http.get(f"/api/requests/{order['request_id']}?wait_seconds=50")).json()
                spoken += receipt["voiceover"]["seconds"]
        return spoken

    started = time.monotonic()
    return sum(await asyncio.gather(*map(client, keys))) / (time.monotonic() - started)


def workers(takes: int) -> None:
    """Each worker is held to a core of its own. The web process and the clients run where they can."""
    speeds = []
    with installation("--no-worker", capacity=256, CORES=1) as (server, keys), ExitStack() as stack:
        for number, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            stack.enter_context(worker(server, {core}))
            if number == 1:
                stack.enter_context(server)
            with server.http(keys[0]) as http:
                eventually(lambda n=number: len(http.get("/system/health").json()["runtime"]["workers"]) == n)
            asyncio.run(speech_per_second(server, keys, 4))
            speeds.append(asyncio.run(speech_per_second(server, keys, takes * number)))
            print(f"{number} worker(s): {speeds[-1]:.1f} seconds of speech a second")
    print(f"Two against one: {speeds[-1] / speeds[0]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", choices=["overload", "workers"])
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument(
        "--capacity", type=int, default=32, help="of the queue, so that the clients overfill it"
    )
    parser.add_argument("--takes", type=int, default=32, help="for each worker")
    options = parser.parse_args()
    if options.run == "workers":
        workers(options.takes)
    elif not overload(options.clients, options.seconds, options.capacity):
        sys.exit(1)


if __name__ == "__main__":
    main()
