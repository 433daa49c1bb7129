"""Clients order voiceovers, and retry, while the servers' processes are killed. Then everything is counted.

    .venv/bin/python -m benchmarks.faults [--postgresql] [--requests 1000] [--kills 100] [--seed 1]

Two `serve` commands share one installation. Their voice is a stand-in that gives each sentence a length of
its own, so every recording can be checked sentence by sentence. The seed fixes the scripts, the victims and
the pauses; where each kill lands is up to the machine.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import httpx2
import psutil

from tests.operations.booth import CREDIT_MICROS, MICROS_PER_CHARACTER, VOICE, Booth, Narrator, is_whole
from tests.server import eventually
from tests.services import PostgreSQL, variables

USERS = ("one", "two", "three", "four")
CLIENTS = 40
PATIENCE_SECONDS = 180
WORDS = ("red", "green", "boats", "sail", "past", "quiet", "hills", "under", "morning", "clouds")
# The processes of a worker cluster, oldest first.
CLUSTER = ("sentinel", "renderer", "monitor", "pusher")
VICTIMS = ("web",) * 4 + ("renderer",) * 3 + ("sentinel", "monitor", "pusher")
FAULTS = ("lost", "charged twice", "charged without audio", "stuck", "wrong balances", "HTTP 500")


@dataclass
class Order:
    id: str
    key: str
    text: str
    receipt: dict | None = None  # the latest that its client saw
    forgotten: bool = False
    setbacks: Counter = field(default_factory=Counter)

    @property
    def is_over(self):
        return bool(self.receipt) and self.receipt["outcome"] != "pending"


def script(chance):
    sentences = (" ".join(chance.choices(WORDS, k=5)).capitalize() + "." for _ in range(chance.randint(1, 4)))
    return " ".join(sentences)


def pursue(order, servers):
    """Send it until it is acknowledged, then ask after it or send it again, at either server."""
    chance, deadline = random.Random(order.id), time.monotonic() + PATIENCE_SECONDS
    body = {"request_id": order.id, "voice_id": VOICE, "text": order.text}
    headers = {"Authorization": f"Bearer {order.key}"}
    while not order.is_over and time.monotonic() < deadline:
        server = chance.choice(servers)
        try:
            if order.receipt and chance.random() < 0.5:
                reply = server.get(f"/api/requests/{order.id}?wait_seconds=5", headers=headers)
            else:
                patience = {"wait_seconds": chance.choice([0, 5, 5])}
                reply = server.post("/api/voiceovers", json=body | patience, headers=headers)
        except httpx2.TransportError:
            order.setbacks["broken connections"] += 1
            continue
        if reply.is_success:
            order.receipt = reply.json()
        else:
            order.forgotten |= reply.status_code == 404
            order.setbacks[f"HTTP {reply.status_code}"] += 1
            time.sleep(0.5)


def at_work(booth, victim):
    """That process of this server, once it has started up."""
    with suppress(psutil.NoSuchProcess, httpx2.TransportError):
        if victim == "web":
            httpx2.get(f"{booth.url}/healthz", timeout=30)
            return next(iter(booth.processes("web")), None)
        cluster = sorted(booth.processes("worker"), key=lambda process: (process.create_time(), process.pid))
        if len(cluster) == len(CLUSTER) and all(each.status() != psutil.STATUS_ZOMBIE for each in cluster):
            known = booth.sql(f"SELECT 1 FROM system_worker WHERE name LIKE '%-{cluster[0].pid}-%'")
            return cluster[CLUSTER.index(victim)] if known else None
    return None


def storm(booths, servers, orders, kills, chance):
    """Each kill follows closely on a new batch of orders, which waits until there are clients free for it."""
    counts = Counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        pursuits = []
        for number in range(kills):
            booth, victim, pause = chance.choice(booths), chance.choice(VICTIMS), chance.uniform(0.05, 0.6)
            batch = orders[number::kills]
            while len(open_ones := [each for each in pursuits if not each.done()]) > max(
                CLIENTS - len(batch), 0
            ):
                wait(open_ones, return_when=FIRST_COMPLETED)
            eventually(lambda: at_work(booth, victim) or time.sleep(0.2), PATIENCE_SECONDS)  # noqa: B023
            pursuits += [clients.submit(pursue, order, servers) for order in batch]
            time.sleep(pause)
            process = eventually(lambda: at_work(booth, victim), PATIENCE_SECONDS)  # noqa: B023
            counts["kills with requests open"] += not all(pursuit.done() for pursuit in pursuits)
            process.kill()
            counts[f"kills of {victim}"] += 1
            eventually(lambda: process not in booth.processes())  # noqa: B023
        for pursuit in pursuits:
            pursuit.result()
    return counts


def audit(booth, server, orders):
    counts, owed = Counter(), Counter()
    charges = Counter(
        request_id
        for (request_id,) in booth.sql(
            "SELECT request_id FROM accounts_entry JOIN speech_job ON speech_job.id = job_id "
            "WHERE accounts_entry.kind = 'charge'"
        )
    )
    for order in orders:
        counts += order.setbacks
        reply = server.get(f"/api/requests/{order.id}", headers={"Authorization": f"Bearer {order.key}"})
        status = reply.json().get("status")
        voiceover = reply.json().get("voiceover")
        has_audio = bool(voiceover) and is_whole(voiceover, server.get(voiceover["audio"]["url"]).content)
        has_audio = has_audio and voiceover["text"] == order.text
        counts["completed"] += has_audio
        if status == "failed":
            counts[f"failed visibly: {reply.json()['error']['message']}"] += 1
        counts["lost"] += order.forgotten or not status or (status == "completed" and not has_audio)
        counts["stuck"] += not order.is_over
        counts["charged twice"] += charges[order.id] > 1
        counts["charged without audio"] += bool(charges[order.id]) and not has_audio
        owed[order.key] += has_audio * MICROS_PER_CHARACTER * len(order.text)
    for key in booth.keys:
        account = server.get("/api/account", headers={"Authorization": f"Bearer {key}"}).json()
        counts["wrong balances"] += Decimal(account["balance_usd"]) * 10**6 != CREDIT_MICROS - owed[key]
    [(counts["jobs resumed"],)] = booth.sql("SELECT COUNT(*) FROM speech_job WHERE attempt > 1")
    return counts


def run(folder, *, requests, kills, seed, postgresql=False):
    chance = random.Random(seed)
    with ExitStack() as stack:
        narrator = stack.enter_context(Narrator())
        narrator.before_saying = lambda sentence: time.sleep(random.Random(sentence).uniform(0, 0.3))
        shared = variables(stack.enter_context(PostgreSQL())) if postgresql else {}
        booths = [Booth(folder, **shared).set_up(narrator, USERS), Booth(folder, **shared)]
        booths[1].log_file = folder / "second-server.log"
        servers = [stack.enter_context(stack.enter_context(booth).http()) for booth in booths]
        orders = [Order(f"order-{n}", chance.choice(booths[0].keys), script(chance)) for n in range(requests)]
        counts = storm(booths, servers, orders, kills, chance)
        for booth in booths:
            eventually(lambda: at_work(booth, "web"))  # noqa: B023
        counts.update(audit(booths[0], servers[0], orders))
        doctor = booths[0].manage("doctor", check=False)
    faults = {fault: counts.pop(fault, 0) for fault in FAULTS}
    return faults | {"doctor": doctor.stdout if doctor.returncode else "clean"} | dict(sorted(counts.items()))


def is_faultless(report):
    return report["doctor"] == "clean" and not any(report[fault] for fault in FAULTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgresql", action="store_true", help="needs .ci/install-services")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the data and logs in this new folder"
    )
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        report = run((options.pop("keep") or Path(scratch)).resolve(), **options)
    print(json.dumps(report, indent=1))
    sys.exit(not is_faultless(report))


if __name__ == "__main__":
    main()
