"""Workers that die, freeze or are told to stop, under a running server."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

from system.models import HEARTBEAT_TIMEOUT
from tests.operations.booth import VOICE, Booth, assert_recorded_and_charged_once
from tests.server import eventually


@pytest.fixture(scope="module")
def booth(tmp_path_factory, narrator):
    with Booth(tmp_path_factory.mktemp("recovery")).set_up(narrator) as booth:
        yield booth


def has_stored(booth, request_id, sentences):
    return booth.job(request_id, "sentences_done") == (sentences,)


def test_a_killed_workers_job_resumes_from_its_stored_sentences(booth, narrator):
    go_on = narrator.stall("It ends here.")
    booth.order("killed", "It begins here. It goes on. It ends here.")
    eventually(lambda: has_stored(booth, "killed", 2) and narrator.heard["It ends here."])
    booth.renderer().kill()
    go_on.set()
    assert_recorded_and_charged_once(booth, "killed")
    assert [narrator.heard[each] for each in ("It begins here.", "It goes on.", "It ends here.")] == [1, 1, 2]


def test_a_frozen_worker_is_replaced_and_a_slow_one_is_not(booth, narrator):
    thawed, go_on = threading.Event(), threading.Event()

    def before_saying(sentence):
        if sentence == "Then silence." and narrator.heard[sentence] == 1:
            thawed.wait(300)
            return 2  # a length that would show in the recording
        if sentence in ("Then silence.", "Slowly does it."):
            go_on.wait(300)
        return None

    narrator.before_saying = before_saying
    booth.order("frozen", "First a word. Then silence.")
    eventually(lambda: has_stored(booth, "frozen", 1) and narrator.heard["Then silence."])
    [late_name], late = booth.job("frozen", "worker"), booth.processes("worker")
    heartbeat = f"SELECT heartbeat_at FROM system_worker WHERE name = '{late_name}'"
    with booth.another_worker():
        try:
            with booth.connect() as database:
                database.execute("BEGIN IMMEDIATE")  # frozen in mid-write, it would hold SQLite's one lock
                for process in late:
                    process.suspend()
            frozen_at = time.monotonic()
            booth.order("slow", "Slowly does it.")
            eventually(lambda: narrator.heard["Slowly does it."])
            overdue_at = time.monotonic() + HEARTBEAT_TIMEOUT.total_seconds() + 4
            eventually(lambda: booth.job("frozen", "attempt") == (2,), frozen_at + 30 - time.monotonic())
        finally:
            last_beat = booth.sql(heartbeat)
            thawed.set()
            for process in late:
                process.resume()
        eventually(lambda: booth.sql(heartbeat) != last_beat and time.monotonic() > overdue_at)
        go_on.set()
        assert_recorded_and_charged_once(booth, "frozen")
        assert_recorded_and_charged_once(booth, "slow")
    assert (narrator.heard["First a word."], booth.job("slow", "attempt")) == (1, (1,))


def test_a_job_that_kills_three_workers_fails_and_takes_no_other_with_it(booth, narrator):
    def before_saying(sentence):
        attempt = narrator.heard[sentence]
        if sentence == "This is poison.":
            eventually(lambda: attempt == 3 or narrator.heard["A bystander."] == attempt)
            booth.renderer().kill()
            deaths.append(attempt)
        else:
            # Given the chance, it is in flight at every death.
            with suppress(AssertionError):
                eventually(lambda: len(deaths) >= attempt, 60 if attempt < 3 else 1)

    deaths, narrator.before_saying = [], before_saying
    booth.order("bystander", "A bystander.")
    booth.order("poison", "This is poison.")
    receipt = eventually(lambda: (found := booth.finished("poison"))["error"] and found, 100)
    assert (receipt["status"], receipt["charged_usd"], deaths) == ("failed", "0.000000", [1, 2, 3])
    assert "died on this request 3 times" in receipt["error"]["message"]
    assert_recorded_and_charged_once(booth, "bystander")


def test_sigterm_lets_short_work_finish_and_hands_long_work_back(booth, narrator):
    def accepts_connections():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{booth.url}/healthz", timeout=0.5)

    soon, restarted = threading.Event(), threading.Event()
    waits = {"Nearly done.": soon, "Not for a while.": restarted}
    narrator.before_saying = lambda sentence: sentence in waits and not waits[sentence].wait(300)
    booth.order("long", "This much is stored. Not for a while.")
    with ThreadPoolExecutor() as pool:
        short = pool.submit(
            booth.request, "POST", "/tts/generate", json={"text": "Nearly done.", "voice": VOICE}
        )
        eventually(lambda: has_stored(booth, "long", 1) and narrator.heard["Nearly done."])
        # As systemd does, except that the worker's own turn to stop is left to the supervisor.
        everything = booth.processes()
        booth.renderer().terminate()
        booth.process.terminate()
        eventually(lambda: not accepts_connections())
        soon.set()
        assert short.result().content.startswith(b"RIFF")
    assert booth.process.wait(60) == 0 and psutil.wait_procs(everything, timeout=5)[1] == []
    assert booth.job("long", "status, strikes, sentences_done") == ("accepted", 0, 1)
    assert booth.sql("SELECT name FROM system_worker") == []

    restarted.set()
    booth.start()
    assert_recorded_and_charged_once(booth, "long")
    assert narrator.heard["This much is stored."] == 1
