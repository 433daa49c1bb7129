import queue
import threading

from engines.base import Runtime
from speech.worker.scheduler import Scheduler, Step, Turns
from tests.server import eventually


class Lanes(Runtime):
    def __init__(self, lanes):
        self.lanes = lanes

    def speak(self, utterance, *, threads, cancelled):
        raise NotImplementedError


class Rota:
    """Steps that report their start, and end only when told to."""

    def __init__(self, lanes, cores):
        self.runtime, self.scheduler, self.started = Lanes(lanes), Scheduler(cores), queue.Queue()

    def add(self, name, user_id, sizes, urgent=False, **options):
        def run(threads):
            finish = threading.Event()
            self.started.put((name, threads, finish))
            finish.wait(10)

        steps = [Step(self.runtime, run, size, urgent and not n) for n, size in enumerate(sizes)]
        job = Turns(user_id, steps, in_order=urgent, **options)
        self.scheduler.add(job)
        return job

    def run(self, count):
        seen = []
        for _ in range(count):
            name, threads, finish = self.started.get(timeout=10)
            seen.append((name, threads()))
            finish.set()
        return seen


def test_users_take_turns_however_many_jobs_each_has():
    rota = Rota(lanes=1, cores=1)
    for name in "abc":
        rota.add(name, 1, [1, 1])
    rota.add("Z", 2, [1, 1, 1])
    assert "".join(name for name, _ in rota.run(9)) == "aZbZcZabc"


def test_a_first_streamed_unit_gets_every_core_and_the_rest_share():
    rota = Rota(lanes=2, cores=4)
    rota.add("stream", 1, [1, 1, 1], urgent=True)
    assert [threads for _, threads in rota.run(2)] == [4, 2]


def test_a_sentence_uses_the_cores_of_empty_lanes_only_while_they_are_empty():
    rota = Rota(lanes=2, cores=4)
    rota.add("first", 1, [1])
    _, threads, finish = rota.started.get(timeout=10)
    assert threads() == 4
    rota.add("second", 2, [1])
    assert threads() == 2 and rota.run(1) == [("second", 2)]
    eventually(lambda: threads() == 4)
    finish.set()


def test_a_dropped_job_starts_no_more_steps():
    rota = Rota(lanes=1, cores=1)
    rota.scheduler.drop(rota.add("dropped", 1, [1, 1, 1]))
    rota.add("next", 2, [1, 1])
    assert [name for name, _ in rota.run(3)] == ["dropped", "next", "next"]


def test_a_likeness_fit_yields_to_waiting_speech_but_is_not_starved():
    rota = Rota(lanes=1, cores=1)
    rota.add("speech", 1, [1] * 20)
    rota.add("fit", 2, [1], yields=True)
    assert [name for name, _ in rota.run(21)] == ["speech"] * 17 + ["fit"] + ["speech"] * 3


def test_a_last_attempt_waits_for_empty_lanes_and_has_them_to_itself():
    rota, suspect = Rota(lanes=2, cores=2), object()
    rota.add("other", 1, [1] * 4)
    clearing = threading.Thread(target=rota.scheduler.clear_for, args=[suspect])
    clearing.start()
    clearing.join(0.2)
    assert clearing.is_alive()
    rota.run(2)
    clearing.join(10)
    rota.add("suspect", 2, [1, 1], owner=suspect)
    assert [name for name, _ in rota.run(2)] == ["suspect", "suspect"]
    rota.scheduler.share(suspect)
    assert [name for name, _ in rota.run(2)] == ["other", "other"]
