"""Kokoro through a running server, beside kokoro-onnx on the same model file, voice and texts.

python -m benchmarks.kokoro [sentence] [paragraph] [chapter] [clients] [first] [memory] [--quick]

The two take turns, and each figure is a median. Our times run until the client holds the whole file: an MP3
from MCP and from the OpenAI route, a WAV from REST. The peer's end with samples in its own memory.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
import psutil
from llvmlite.binding import get_host_cpu_name

from benchmarks import kokoro_texts
from benchmarks.peers import kokoro_onnx_peer
from benchmarks.peers.kokoro_onnx_peer import Peer
from benchmarks.serving import KOKORO_VOICE as VOICE
from benchmarks.serving import Doors, in_turns, report, serving, together
from engines.kernels.program import bf16_is_quicker
from tests.engines.kokoro_files import ensure_kokoro
from tests.models import MODELS

LEAST_SPEED_UP = {"auto": 3, "fp32": 1.5}
LEAST_FIRST_AUDIO_SPEED_UP = 5
MOST_WORKER_MB = 1500
MOST_GROWTH = 1.05
# Characters for each client, clients, and rounds.
CASES = {"sentence": (1, 1, 5), "paragraph": (400, 1, 3), "chapter": (10_000, 1, 1), "clients": (400, 4, 1)}
QUICK_CHARACTERS, QUICK_SENTENCES = 100, 25


class Ours:
    """One warm server."""

    def __init__(self, doors: Doors, precision: str) -> None:
        self.doors, self.precision = doors, precision
        self.routes = {"REST": doors.rest}
        if precision == "auto":  # the doors do not depend on the precision
            self.routes |= {"MCP": doors.talk, "OpenAI": doors.openai}
        for door in self.routes.values():
            together(door, kokoro_texts.SENTENCES[:2], VOICE)


def throughput(case: str, peer: Peer, servers: list[Ours], quick: bool) -> list[bool]:
    characters, clients, rounds = CASES[case]
    characters = min(characters, QUICK_CHARACTERS) if quick else characters
    texts = [kokoro_texts.prose(characters, seed) for seed in range(clients)]
    routes = [(ours, door) for ours in servers for door in ours.routes]
    runs = [partial(peer.speak_together, texts, VOICE)]
    runs += [partial(together, ours.routes[door], texts, VOICE) for ours, door in routes]
    (peer_wall, peer_audio), *results = in_turns(runs, 1 if quick else rounds)
    print(f"\n{case}: {clients} x {len(texts[0])} characters")
    print(f"  {'kokoro-onnx':14}{peer_wall:8.2f} s {peer_audio / peer_wall:6.1f}x real time")
    passed = []
    for (ours, door), (wall, audio) in zip(routes, results, strict=True):
        # The two pause differently, so the lesser counts: by the text, or by the seconds of audio.
        ratio = peer_wall / wall * min(audio / peer_audio, 1)
        figures = f"{wall:8.2f} s {audio / wall:6.1f}x real time {ratio:5.1f}x the peer"
        passed.append(_report(ours, door, figures, ratio >= LEAST_SPEED_UP[ours.precision]))
    return passed


def first_audio(peer: Peer, servers: list[Ours], quick: bool) -> list[bool]:
    characters, _, rounds = CASES["paragraph"]
    text = kokoro_texts.prose(characters, 0)
    routes = [(ours, door) for ours in servers for door in ours.routes if door != "MCP"]
    runs = [partial(peer.first_audio, text, VOICE)]
    runs += [partial(ours.doors.first_audio, text, VOICE, openai=door == "OpenAI") for ours, door in routes]
    peer_seconds, *results = in_turns(runs, 1 if quick else rounds)
    print(f"\nfirst audio of {len(text)} characters\n  {'kokoro-onnx':14}{peer_seconds:8.2f} s")
    passed = []
    for (ours, door), seconds in zip(routes, results, strict=True):
        ratio = peer_seconds / seconds
        figures = f"{seconds:8.2f} s {ratio:5.1f}x sooner"
        passed.append(_report(ours, door, figures, ratio >= LEAST_FIRST_AUDIO_SPEED_UP))
    return passed


def memory(servers: list[Ours], quick: bool) -> list[bool]:
    requests = kokoro_texts.varied(QUICK_SENTENCES if quick else 500)
    print(f"\nthe worker's MB over {len(requests)} sentences from 4 clients: median in each fifth, and peak")
    passed = []
    for ours in servers:
        worker = ours.doors.server.renderer()

        readings = []
        with ThreadPoolExecutor(4) as pool:
            work = [pool.submit(ours.doors.rest, text, voice, speed=speed) for text, voice, speed in requests]
            while wait(work, 0.05).not_done:
                readings.append(worker.memory_info().rss / 1e6)
        for each in work:
            each.result()
        fifths = [np.median(part) for part in np.array_split(readings, 5)]
        figures = "".join(f"{each:6.0f}" for each in (*fifths, max(readings)))
        level = fifths[-1] <= MOST_GROWTH * max(fifths[:3])
        passed.append(_report(ours, "REST", figures, level and max(readings) < MOST_WORKER_MB))
    return passed


def _report(ours: Ours, door: str, figures: str, passed: bool) -> bool:
    return report(f"  {ours.precision:6}{door:8}{figures}", passed)


def main() -> None:
    known = [*CASES, "first", "memory"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[*known, []], metavar="PART", help=", ".join(known))
    parser.add_argument("--precision", choices=LEAST_SPEED_UP, help="only this one")
    parser.add_argument("--quick", action="store_true", help="short texts and one round, to try it out")
    options = parser.parse_args()
    ensure_kokoro()
    print(
        f"{psutil.cpu_count()} cores of {get_host_cpu_name()}; auto is {'bf16' if bf16_is_quicker() else 'fp32'}"
    )
    with ExitStack() as stack:
        peer = stack.enter_context(closing(kokoro_onnx_peer.start(MODELS)))
        precisions = [options.precision] if options.precision else LEAST_SPEED_UP
        servers = [Ours(stack.enter_context(serving(PRECISION=each)), each) for each in precisions]
        parts = {case: partial(throughput, case, peer) for case in CASES}
        parts |= {"first": partial(first_audio, peer), "memory": partial(memory)}
        passed = [each for name in options.parts or parts for each in parts[name](servers, options.quick)]
    sys.exit(0 if all(passed) else "A target was missed.")


if __name__ == "__main__":
    main()
