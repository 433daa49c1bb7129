"""Which step runs next, and on how many cores. Users take turns, and so do each user's jobs."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from engines.base import Share

# How far ahead a job's steps are weighed against each other, in steps per lane.
_LOOKAHEAD = 4
# A step that yields lets this many others go first, and no more, so that an audiobook cannot starve it.
_MOST_TURNS_YIELDED = 16


class Lanes(Protocol):
    """A model that runs steps, such as an engine's runtime."""

    @property
    def lanes(self) -> int: ...

    @property
    def splits_cores(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class Step:
    """Work that is not interrupted, such as one sentence. `run` gets its share of the cores."""

    runtime: Lanes
    run: Callable[[Share], None]
    size: float = 1  # its cost, against the job's other steps
    urgent: bool = False  # someone is waiting to hear it


@dataclass(eq=False)
class Turns:
    """One job's place in the rota."""

    user_id: int
    steps: list[Step]
    in_order: bool
    yields: bool = False  # to jobs that do not
    owner: object = None  # as named to Scheduler.clear_for
    added_turn: int = 0
    running: int = 0
    last_turn: int = 0


@dataclass
class _Load:
    count: int = 1
    busy: int = 0
    taken_whole: bool = False


@dataclass
class Scheduler:
    cores: int
    _jobs: list[Turns] = field(default_factory=list)
    _lanes: dict[Lanes, _Load] = field(default_factory=dict)
    _pools: dict[tuple[Lanes, int], ThreadPoolExecutor] = field(default_factory=dict)
    _last_turn_of_user: Counter[int] = field(default_factory=Counter)
    _turn: int = 0
    _soloist: object = None
    _lock: threading.Condition = field(default_factory=threading.Condition)

    def add(self, job: Turns) -> None:
        if not job.steps:
            return
        # Asked here, where an error ends only this job: the remote engine's count is in the database.
        counts = {runtime: runtime.lanes for runtime in {step.runtime for step in job.steps}}
        with self._lock:
            for runtime, count in counts.items():
                self._lanes.setdefault(runtime, _Load()).count = count
            job.added_turn = self._turn
            self._jobs.append(job)
            self._fill_lanes()

    def drop(self, job: Turns) -> None:
        """Start no more of its steps."""
        with self._lock:
            if job in self._jobs:
                self._jobs.remove(job)

    def clear_for(self, owner: object) -> None:
        """Returns once nothing runs. Until `share`, only this owner's steps start, one at a time."""
        with self._lock:
            self._lock.wait_for(lambda: self._soloist is None)
            self._soloist = owner
            self._lock.wait_for(self._is_idle)

    def share(self, owner: object) -> None:
        with self._lock:
            if self._soloist is owner:
                self._soloist = None
                self._lock.notify_all()
                self._fill_lanes()

    def _is_idle(self) -> bool:
        return not any(lanes.busy for lanes in self._lanes.values())

    def _fill_lanes(self) -> None:
        while offers := [(job, step) for job in self._jobs if (step := self._next_step(job))]:
            running_of_user: Counter[int] = Counter()
            for job in self._jobs:
                running_of_user[job.user_id] += job.running
            self._start(
                *min(
                    offers,
                    key=lambda offer: (
                        offer[0].yields and self._turn - offer[0].added_turn < _MOST_TURNS_YIELDED,
                        running_of_user[offer[0].user_id],
                        self._last_turn_of_user[offer[0].user_id],
                        offer[0].running,
                        offer[0].last_turn,
                    ),
                )
            )

    def _next_step(self, job: Turns) -> Step | None:
        if not job.steps or (self._soloist and not (job.owner is self._soloist and self._is_idle())):
            return None
        step = job.steps[0]
        if not job.in_order and len(job.steps) <= _LOOKAHEAD * self._lanes[step.runtime].count:
            # Longest first near the end, so that the lanes finish together.
            step = max(job.steps, key=lambda step: step.size)
        lanes = self._lanes[step.runtime]
        return step if lanes.busy < lanes.count and not lanes.taken_whole else None

    def _start(self, job: Turns, step: Step) -> None:
        runtime, lanes = step.runtime, self._lanes[step.runtime]
        job.steps.remove(step)
        lanes.taken_whole = step.urgent and runtime.splits_cores and self._is_idle()
        lanes.busy += 1
        job.running += 1
        self._turn += 1
        job.last_turn = self._last_turn_of_user[job.user_id] = self._turn
        pool = runtime, lanes.count  # the operator can change the remote engine's
        if pool not in self._pools:
            self._pools[pool] = ThreadPoolExecutor(lanes.count, thread_name_prefix="lane")
        self._pools[pool].submit(self._run, job, step)

    def _threads(self, runtime: Lanes) -> int:
        """A step takes over the cores of lanes that stand empty, and gives them back when they fill."""
        with self._lock:
            own = self._lanes[runtime]
            crowded = any(other.busy for other in self._lanes.values() if other is not own)
            return max(1, self.cores // (own.count if crowded else own.busy))

    def _run(self, job: Turns, step: Step) -> None:
        try:
            step.run(partial(self._threads, step.runtime))
        finally:
            with self._lock:
                lanes = self._lanes[step.runtime]
                lanes.busy -= 1
                lanes.taken_whole = False
                job.running -= 1
                if job in self._jobs and not job.steps and not job.running:
                    self._jobs.remove(job)
                self._lock.notify_all()
                self._fill_lanes()
