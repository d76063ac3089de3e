"""The queue in front of the workers.

Each worker advances the most urgent job by a fraction of a second, and then looks again. So runs
finish in turn, and yet short work never waits long for a core.
"""

import logging
import pickle
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import count
from typing import Any, Literal, Protocol

from cachetools import LRUCache

from gptcore.workers import process

State = Literal["waiting", "running", "stopped", "done", "failed"]
_FIRST_SLICE, _SLICE = 0.03, 0.12  # seconds
_HELD_BYTES = 200 * 2**20  # of unfinished jobs, in each worker
_IDLE_BYTES = 100 * 2**20  # of finished and paused jobs, in the server
_POLITE = partial(process.pool, 1, polite=True)
_log, _numbers = logging.getLogger(__name__), count()


class Urgency(IntEnum):
    SHORT = 0
    SINGLE = 1
    LONG = 2
    SWEEP = 3


class Work(Protocol):
    """Frozen and picklable. Equal work is done once, so it must be repeatable."""

    @property
    def total(self) -> int: ...
    @property
    def seconds(self) -> float: ...  # a guess
    @property
    def held_bytes(self) -> int: ...  # in a worker, once it has begun
    @property
    def kept_bytes(self) -> int: ...  # of itself and its result
    @property
    def keeps_its_place(self) -> bool: ...  # after it is put down; if not, it is replayed
    def steps(self) -> Generator[Any, None, None]: ...
    def done(self, result: Any) -> int: ...
    def urgency(self, served: float) -> Urgency: ...


@dataclass(frozen=True)
class Status:
    state: State
    latest: Any = None
    place: int = 0  # in the line, from 1
    seconds_left: float = 0.0  # until it ends, including the wait
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")


@dataclass(eq=False)
class _Job:
    work: Work
    owner: Hashable = None
    number: int = field(default_factory=lambda: next(_numbers))
    tickets: "set[Ticket]" = field(default_factory=set)
    state: State = "stopped"
    latest: Any = None
    furthest: int = 0
    served: float = 0.0
    deaths: int = 0
    place: int = 0
    seconds_left: float = 0.0
    error: str = ""


@dataclass(eq=False)
class _Worker:
    pool: Any
    holds: list[_Job] = field(default_factory=list)  # those it has begun, oldest first
    job: _Job | None = None


class Ticket:
    """One viewer's interest in a job. A job goes on while any of its tickets wants it."""

    def __init__(self, queue: "Queue", job: _Job, keep_alive: Callable[[], bool] | None) -> None:
        self._queue, self._job, self._keep_alive, self.owner = queue, job, keep_alive, job.owner
        self._looked = time.monotonic()
        self._stopped_at: Status | None = None

    @property
    def wanted(self) -> bool:
        watched = time.monotonic() - self._looked < self._queue.patience
        return not self._stopped_at and (watched or bool(self._keep_alive and self._keep_alive()))

    @property
    def is_held(self) -> bool:
        """Whether a worker still has the job in hand."""
        return any(self._job in worker.holds for worker in self._queue.workers)

    def status(self) -> Status:
        with self._queue.changed:
            if self._stopped_at:
                return self._stopped_at
            self._looked = time.monotonic()
            job = self._job = self._queue.join(self._job, self)
            return Status(job.state, job.latest, job.place, job.seconds_left, job.error)

    def stop(self) -> None:
        with self._queue.changed:
            if not self._stopped_at and self._job.state not in ("done", "failed"):
                self._stopped_at = Status("stopped", self._job.latest)
                self._job.tickets.discard(self)
                self._queue.review()

    def resume(self) -> None:
        """Continue a stopped job, or try a failed one again."""
        with self._queue.changed:
            self._stopped_at = None
            if self._job.state == "failed":
                self._job = _Job(self._job.work, self.owner, latest=self._job.latest)
        self.status()


class Queue:
    def __init__(
        self,
        workers: int = process.CORES,
        max_waiting: int = 1000,
        pool: Callable[[], Any] = _POLITE,
    ) -> None:
        self._pool = pool
        self.max_waiting, self.patience = max_waiting, 5.0
        self.slowness = 1.0  # how real times have compared with the guesses
        self.changed = threading.Condition()
        self.workers = [_Worker(pool()) for _ in range(workers)]
        self.line: list[_Job] = []  # most urgent first
        self._idle: LRUCache[Work, _Job] = LRUCache(_IDLE_BYTES, lambda job: job.work.kept_bytes)
        self._closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=(worker,), daemon=True)
            for worker in self.workers
        ]
        for thread in self._threads:
            thread.start()

    def warm_up(self, example: Work) -> None:
        """Two workers start now. The others start when there is work for them."""
        for worker in self.workers[:2]:
            worker.pool.submit(process.warm_up, pickle.dumps(example))

    def submit(self, work: Work, owner: Hashable, keep_alive: Callable[[], bool] | None) -> Ticket:
        """The job pauses when nobody has looked for a while, unless `keep_alive()` is true."""
        ticket = Ticket(self, _Job(work, owner), keep_alive)
        ticket.status()
        return ticket

    def seconds_for(self, seconds: list[float]) -> float:
        """How long jobs with these guesses would take on idle workers."""
        return self.slowness * max(sum(seconds) / len(self.workers), *seconds, 0)

    def close(self) -> None:
        """Runs that keep their place are put down first, if that is quick."""
        with self.changed:
            self._closed = True
            self.review()
        deadline = time.monotonic() + 5
        for thread, worker in zip(self._threads, self.workers, strict=True):
            thread.join(max(0, deadline - time.monotonic()))
            worker.pool.shutdown(kill_workers=True)

    def join(self, job: _Job, ticket: Ticket) -> _Job:
        """Attach the ticket to the shared job for this work, and line it up if need be."""
        if job.state in ("done", "failed") or ticket in job.tickets and job.state != "stopped":
            return job
        shared = next((other for other in self.line if other.work == job.work), None)
        job = shared or self._idle.get(job.work) or job
        if job.state != "done":
            job.tickets.add(ticket)
        if job.state == "stopped" and len(self.line) >= self.max_waiting:
            return _Job(job.work, state="failed", error="The queue is full. Try again in a minute.")
        if job.state == "stopped":
            job.state, job.owner = "waiting", ticket.owner
            self._idle.pop(job.work, None)
            self.line.append(job)
            self.review()
        return job

    def review(self) -> None:
        """Pause the jobs nobody wants, and put the rest in order: first runs before second ones."""
        ranks, earlier = {}, Counter[Hashable]()
        for job in sorted(self.line, key=lambda job: job.number):
            wanted = not self._closed and any(ticket.wanted for ticket in job.tickets)
            if job.state in ("waiting", "running") and not wanted:
                job.state = "stopped"
            if job.state in ("waiting", "running"):
                urgency = job.work.urgency(job.served)
                ranks[job] = (urgency, earlier[job.owner, urgency])
                earlier[job.owner, urgency] += 1
            elif job.state != "failed" and not job.work.keeps_its_place:
                self._idle[job.work] = job
                job.tickets.clear()  # each joins again when it next looks
        self.line = sorted(ranks, key=ranks.__getitem__)
        busy_for, place = [0.0] * len(self.workers), 0
        for job in self.line:
            job.state = "running" if any(job is w.job for w in self.workers) else "waiting"
            job.place = (place := place + 1) if job.state == "waiting" else 0
            busy_for.sort()
            job.seconds_left = busy_for[0] = busy_for[0] + self._own_seconds(job)
        self.changed.notify_all()

    def _own_seconds(self, job: _Job) -> float:
        done = job.work.done(job.latest) / job.work.total if job.latest else 0.0
        measured = job.served > 1 and done and not job.work.keeps_its_place
        return (1 - done) * (job.served / done if measured else self.slowness * job.work.seconds)

    def _next_for(self, worker: _Worker) -> _Job | None:
        others = [other for other in self.workers if other is not worker]
        # New jobs go to the first idle worker, so that cold ones are started only when needed.
        defers = not worker.job and any(
            not w.job for w in self.workers[: self.workers.index(worker)]
        )
        for job in self.line:
            if job in worker.holds or not (defers or any(job in other.holds for other in others)):
                return job
        return None

    def _to_put_down(self, worker: _Worker, job: _Job | None) -> list[_Job]:
        held = [other for other in worker.holds if other is not job]
        leaving = [other for other in held if other.work.keeps_its_place]
        held = [other for other in held if other not in leaving]
        while sum(other.work.held_bytes for other in (*held, job) if other) > _HELD_BYTES and held:
            leaving.append(held.pop(0))
        return leaving

    def _serve(self, worker: _Worker) -> None:
        while True:
            with self.changed:
                job = self._next_for(worker)
                leaving, begun = self._to_put_down(worker, job), job in worker.holds
                if job is not worker.job:
                    worker.job = job
                    worker.holds += [job] if job and not begun else []
                    self.review()
                if not job and not leaving:
                    if self._closed:
                        return
                    self.changed.wait()
                    continue
            try:
                if leaving:
                    self._put_down(worker, leaving)
                if job:
                    self._advance(worker, job, begun)
            except BrokenExecutor:
                self._replace(worker)

    def _put_down(self, worker: _Worker, jobs: list[_Job]) -> None:
        problem = worker.pool.submit(process.put_down, [job.number for job in jobs]).exception()
        if isinstance(problem, BrokenExecutor):
            raise problem
        with self.changed:
            worker.holds = [job for job in worker.holds if job not in jobs]
            self.changed.notify_all()

    def _advance(self, worker: _Worker, job: _Job, begun: bool) -> None:
        began, task = time.monotonic(), None if begun else pickle.dumps(job.work)
        seconds = _SLICE if job.latest else _FIRST_SLICE
        future = worker.pool.submit(process.advance, job.number, task, seconds)
        if isinstance(problem := future.exception(), BrokenExecutor):
            raise problem
        with self.changed:
            job.served += (time.monotonic() - began) * begun
            taken, latest, ended = (0, None, True) if problem else future.result()
            if latest is not None and (taken > job.furthest or job.work.keeps_its_place):
                job.furthest, job.latest = taken, latest
            if problem:
                job.state, job.error = "failed", _explain(problem)
            elif ended:
                job.state = "done"
                if job.served > 2 and job.work.done(job.latest) == job.work.total:
                    self.slowness += 0.3 * (job.served / job.work.seconds - self.slowness)
            if ended:
                worker.holds.remove(job)
            self.review()

    def _replace(self, worker: _Worker) -> None:
        """A worker died. Its job gets one more try, on a new one."""
        with self.changed:
            if job := worker.job:
                job.deaths += 1
                if job.deaths > 1:
                    job.state = "failed"
                    job.error = "Its worker died twice: the machine may be short of memory."
            worker.holds, worker.job = [], None
            if not self._closed:
                worker.pool = self._pool()
            self.review()


def _explain(problem: BaseException) -> str:
    if isinstance(problem, ValueError):
        return str(problem)
    _log.error("A run failed", exc_info=problem)
    return f"The run failed ({type(problem).__name__})."
