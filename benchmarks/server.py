"""What the server adds to its engines: time, waiting and memory.

python -m benchmarks.server [PART ...]
"""

import http.client
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np
from piper import PiperVoice

from benchmarks.kokoro_texts import prose
from benchmarks.serving import VOICES, Doors, in_turns, report, run_parts, serving, timed
from system.tokens import new_id
from tests.models import MODELS
from tests.server import PIPER_VOICE, eventually

SENTENCE = prose(1, 7)
CHARACTERS_A_MINUTE = 1000


def piper(doors: Doors) -> Iterator[bool]:
    with serving(PRECISION="fp32", ENGINES="piper") as exact:
        for voice in (PIPER_VOICE, "en_GB-cori-high"):
            yield from _against_piper(doors, exact, voice)


def _against_piper(doors: Doors, exact: Doors, voice: str) -> Iterator[bool]:
    text = prose(1000, 1)
    for each in (doors, exact):
        each.talk(SENTENCE, voice)
    bare = PiperVoice.load(next((MODELS / "piper").rglob(f"{voice}.onnx")))
    list(bare.synthesize(SENTENCE))
    contests = {
        "all of it": (
            timed(lambda: list(bare.synthesize(text))),
            {"REST": timed(doors.rest, text, voice), "talk_simple": timed(doors.talk, text, voice)}
            | {"REST in fp32": timed(exact.rest, text, voice)},
        ),
        "first audio": (
            timed(lambda: next(iter(bare.synthesize(text)))),
            {
                "REST": partial(doors.first_audio, text, voice),
                "in fp32": partial(exact.first_audio, text, voice),
            },
        ),
    }
    for name, (peer, ours) in contests.items():
        theirs, *seconds = in_turns([peer, *ours.values()], 5)
        print(f"{voice}, {len(text)} characters, {name}: piper-tts {theirs:.3f} s")
        for door, own in zip(ours, seconds, strict=True):
            yield report(f"  {door:14}{own:.3f} s, {theirs / own:.2f}x", theirs / own >= 2)


def start(doors: Doors) -> Iterator[bool]:
    replies = (
        doors.http.post("/tts/generate", json={"text": "Yes.", "voice": PIPER_VOICE}) for _ in range(51)
    )
    waited = np.median([json.loads(reply.headers["X-Qwen-Metrics"])["queue_ms"] for reply in replies])
    yield report(f"Submit to start: {waited:.1f} ms", waited < 20)


def overtaking(doors: Doors) -> Iterator[bool]:
    short = timed(doors.talk, SENTENCE, PIPER_VOICE)
    [alone], long = in_turns([short], 5), {"request_id": new_id()}
    doors.tool("generate_voiceover", **long, voice_id=PIPER_VOICE, text=prose(50_000, 2))
    eventually(lambda: doors.tool("get_voiceover", **long)["progress"])
    [beside], progress = in_turns([short], 5), doors.tool("cancel_request", **long)["progress"]
    line = f"A sentence: {alone:.2f} s alone, {beside:.2f} s beside 50,000 characters"
    yield report(f"{line}, of which {progress:.0%} was spoken after five", progress < 0.5)


def first_audio(doors: Doors) -> Iterator[bool]:
    def after_a_rest(text: str, voice: str) -> float:
        time.sleep(2)  # for the sentences that the last listener left behind
        return doors.first_audio(text, voice, to_the_end=False)

    for engine, voice in VOICES.items():
        texts = SENTENCE, f"{SENTENCE} {prose(5000, 3)}"
        one, many = in_turns([partial(after_a_rest, text, voice) for text in texts], 7)
        line = f"{engine}'s first audio: {one:.3f} s for a sentence, {many:.3f} s for 5,000 characters"
        yield report(f"{line}, {many / one:.2f}x", many <= 1.2 * one)


def reads(doors: Doors) -> Iterator[bool]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        database, descriptor = doors.server.data_dir / "voicebooth.sqlite3", listener.fileno()
        command = [sys.executable, "-m", "benchmarks.peers.bare_mcp", database, str(descriptor)]
        with subprocess.Popen(command, pass_fds=[descriptor]) as peer:
            ports = listener.getsockname()[1], doors.server.port
            try:
                for clients in (1, 16):
                    theirs, ours = in_turns([partial(_calls, port, doors.key, clients) for port in ports], 5)
                    line = f"get_account, {clients} at once: {ours:.0f} calls/s, a bare server {theirs:.0f}"
                    yield report(f"{line}, {ours / theirs:.2f}x", ours >= theirs / 2)
            finally:
                peer.terminate()


def _calls(port: int, key: str, clients: int, count: int = 800) -> float:
    """A second. The client is the plainest, so that it takes little of the servers' cores."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_account"}})

    def call(_: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for _ in range(count // clients):
            connection.request("POST", "/mcp", body, headers | {"Authorization": f"Bearer {key}"})
            assert b"operator" in connection.getresponse().read()
        connection.close()

    with ThreadPoolExecutor(clients) as pool:
        return count / timed(lambda: list(pool.map(call, range(clients))))()


def hour(doors: Doors) -> Iterator[bool]:
    peaks = []
    for minutes in (5, 60):
        text = prose(minutes * CHARACTERS_A_MINUTE, minutes)
        record = partial(doors.receipt, "generate_voiceover", text=text, voice_id=PIPER_VOICE)
        receipt, peak = _watched(doors, partial(record, output_format="mp3", normalize_loudness=True))
        print(
            f"{receipt['voiceover']['seconds'] / 60:.0f} minutes of speech: {peak / 1e6:.0f} MB at the peak"
        )
        peaks.append(peak)
    yield report(f"  {peaks[1] / peaks[0]:.2f}x", peaks[1] <= 1.2 * peaks[0])


def _watched(doors: Doors, work: Callable[[], dict]) -> tuple[dict, int]:
    """Its result, and the most that the web process and the worker held together."""
    processes, peak = [*doors.server.processes("web"), doors.server.renderer()], 0
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work)
        while wait([done], 0.05).not_done:
            peak = max(peak, sum(process.memory_info().rss for process in processes))
    return done.result(), peak


def idle(doors: Doors) -> Iterator[bool]:
    [web], processes = doors.server.processes("web"), doors.server.processes()
    has_torch = any("torch" in mapped.path for mapped in web.memory_maps())
    megabytes = web.memory_info().rss / 1e6
    yield report(
        f"The web process: {megabytes:.0f} MB; torch: {has_torch}", megabytes < 200 and not has_torch
    )
    processes.append(web.parent())
    time.sleep(3)
    for process in processes:
        process.cpu_percent()
    time.sleep(20)
    percent = sum(process.cpu_percent() for process in processes)
    yield report(f"Idle: {percent:.1f}% of one core", percent < 2)


if __name__ == "__main__":
    run_parts(__doc__, start, overtaking, first_audio, reads, idle, hour, piper)
