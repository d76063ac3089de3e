"""A bounded, fair queue for long computations that viewers watch.

A computation is an iterator that yields its result so far. Each lane has one thread, which
takes turns between its runs a step at a time. Large models have a lane to themselves, so
their slow steps never hold up the rest.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar
from weakref import WeakSet

T = TypeVar("T")
Lane = Literal["inference", "small", "large"]
State = Literal["waiting", "running", "stopped", "done", "failed"]

RUNNING_AT_ONCE: dict[Lane, int] = {"inference": 16, "small": 16, "large": 3}
RUNNING_PER_VIEWER: dict[Lane, int] = {"inference": 3, "small": 3, "large": 2}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request(Generic[T]):
    """Requests with equal keys share one run, which must be repeatable."""

    key: Hashable
    start: Callable[[], Iterator[T]]
    lane: Lane = "inference"
    working_bytes: int = 0  # held from the first step to the last
    result_bytes: int = 100_000


@dataclass(frozen=True)
class Status(Generic[T]):
    state: State
    latest: T | None
    seconds: float = 0.0  # how long it has been running
    place: int = 0  # in the line, from 1
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")


@dataclass(eq=False)
class _Run:
    request: Request[Any]
    tickets: "WeakSet[Ticket[Any]]" = field(default_factory=WeakSet)
    state: State = "stopped"
    viewer: Hashable = None  # whose share of the time it uses
    steps: Iterator[Any] | None = None
    taken: int = 0
    furthest: int = 0
    latest: Any = None
    error: str = ""
    seconds: float = 0.0
    stamp: float = 0.0  # when `seconds` was last brought up to date
    share_used: float = 0.0

    @property
    def held_bytes(self) -> int:
        return self.request.result_bytes + (self.request.working_bytes if self.steps else 0)


class Ticket(Generic[T]):
    """One viewer's interest in a run. A run goes on while any of its tickets wants it."""

    def __init__(
        self, queue: "JobQueue", run: _Run, viewer: Hashable, keep_alive: Callable[[], bool] | None
    ) -> None:
        self._queue, self._run, self._keep_alive = queue, run, keep_alive
        self.viewer = viewer
        self._looked = time.monotonic()
        self._stopped_at: Status[T] | None = None

    @property
    def key(self) -> Hashable:
        return self._run.request.key

    @property
    def latest(self) -> T | None:
        latest: T | None = self._stopped_at.latest if self._stopped_at else self._run.latest
        return latest

    @property
    def wanted(self) -> bool:
        watched = time.monotonic() - self._looked < self._queue.patience
        return not self._stopped_at and (watched or bool(self._keep_alive and self._keep_alive()))

    def status(self, wait: float = 0.0, until_done: bool = False) -> Status[T]:
        """Look at the run, waiting up to `wait` seconds for its first result or its end."""
        with self._queue.changed:
            if self._stopped_at:
                return self._stopped_at
            self._looked = time.monotonic()
            run = self._run = self._queue.join(self._run, self)
            self._queue.changed.wait_for(
                lambda: run.state != "running" or (run.latest is not None and not until_done), wait
            )
            return Status(run.state, run.latest, run.seconds, self._queue.place(run), run.error)

    def stop(self) -> None:
        with self._queue.changed:
            if self._run.state not in ("done", "failed"):
                self._stopped_at = Status("stopped", self.latest, self._run.seconds)
                self._queue.review(self._run.request.lane)

    def resume(self) -> None:
        """Continue a stopped run, or try a failed one again."""
        with self._queue.changed:
            self._stopped_at = None
            if self._run.state == "failed":
                self._run.state, self._run.error = "stopped", ""
        self.status()


class JobQueue:
    def __init__(
        self,
        max_waiting: int = 300,
        idle_bytes: int = 100 * 2**20,
        patience: float = 5.0,
        give_way: Callable[[], None] = lambda: None,
    ) -> None:
        self.max_waiting, self.idle_bytes, self.patience = max_waiting, idle_bytes, patience
        self._give_way = give_way  # called between turns; it may block for more urgent work
        self.prepare: Callable[[Lane], None] = lambda lane: None  # called first, in its thread
        lock = threading.RLock()
        self.changed = threading.Condition(lock)
        self._work_arrived = threading.Condition(lock)
        self._runs: dict[Hashable, _Run] = {}  # least recently used first
        self._lines: dict[Lane, list[_Run]] = {lane: [] for lane in RUNNING_AT_ONCE}
        self._threads: dict[Lane, threading.Thread] = {}
        self._closed = False

    def submit(
        self, request: Request[T], viewer: Hashable, keep_alive: Callable[[], bool] | None = None
    ) -> Ticket[T]:
        """The run pauses when nobody has looked for a while, unless `keep_alive()` is true."""
        ticket: Ticket[T] = Ticket(self, _Run(request), viewer, keep_alive)
        ticket.status()
        return ticket

    @property
    def viewers_served(self) -> int:
        with self.changed:
            return len({run.viewer for line in self._lines.values() for run in line})

    def close(self) -> None:
        """Let the steps under way finish, and start no more."""
        with self.changed:
            self._closed = True
            self._work_arrived.notify_all()
        for thread in list(self._threads.values()):
            thread.join()

    def join(self, run: _Run, ticket: Ticket[Any]) -> _Run:
        """Attach the ticket to the shared run for this request, and queue it if need be."""
        if run.state in ("done", "failed"):
            return run
        key, lane = run.request.key, run.request.lane
        run = self._runs[key] = self._runs.pop(key, run)
        run.tickets.add(ticket)
        if run.state != "stopped":
            return run
        if sum(r.state == "waiting" for r in self._lines[lane]) >= self.max_waiting:
            run.state, run.error = "failed", "The queue is full. Try again in a minute."
            del self._runs[key]
            return run
        run.state, run.viewer = "waiting", ticket.viewer
        self._lines[lane].append(run)
        self.review(lane)
        if lane not in self._threads:
            self._threads[lane] = threading.Thread(target=self._work, args=(lane,), daemon=True)
            self._threads[lane].start()
        self._work_arrived.notify_all()
        return run

    def place(self, run: _Run) -> int:
        return self._waiting(run.request.lane).index(run) + 1 if run.state == "waiting" else 0

    def review(self, lane: Lane) -> list[_Run]:
        """Pause the runs nobody wants, let waiting ones in, and return those now running."""
        line = self._lines[lane]
        for run in line:
            if run.state in ("waiting", "running") and not any(t.wanted for t in run.tickets):
                run.state = "stopped"
        if ended := [run for run in line if run.state not in ("waiting", "running")]:
            line[:] = [run for run in line if run not in ended]
            self._forget_old_runs()
            self.changed.notify_all()

        running = [run for run in line if run.state == "running"]
        for run in self._waiting(lane):
            if len(running) >= RUNNING_AT_ONCE[lane]:
                break
            if sum(r.viewer == run.viewer for r in running) < RUNNING_PER_VIEWER[lane]:
                # Just ahead of the others, so that its first points appear at once.
                run.share_used = min((r.share_used for r in running), default=0.0) - 0.03
                run.state, run.stamp = "running", time.monotonic()
                running.append(run)
        return running

    def _waiting(self, lane: Lane) -> list[_Run]:
        """In order of arrival, but everyone's first run comes before anyone's second."""
        line = sorted(self._lines[lane], key=lambda run: run.state != "running")
        counts: Counter[Hashable] = Counter()
        rank = {}
        for run in line:
            rank[run] = counts[run.viewer]
            counts[run.viewer] += 1
        return sorted((run for run in line if run.state == "waiting"), key=rank.__getitem__)

    def _forget_old_runs(self) -> None:
        idle = [run for run in self._runs.values() if run.state not in ("waiting", "running")]
        excess = sum(run.held_bytes for run in idle) - self.idle_bytes
        for run in idle:
            if excess <= 0:
                break
            excess -= run.held_bytes
            run.steps = None  # its tickets keep the last result; continuing replays up to it
            del self._runs[run.request.key]

    def _work(self, lane: Lane) -> None:
        self.prepare(lane)
        while True:
            self._give_way()
            with self.changed:
                while not self._closed and not (running := self.review(lane)):
                    self._work_arrived.wait()
                if self._closed:
                    return
                run = min(running, key=lambda run: run.share_used)
                siblings = sum(other.viewer == run.viewer for other in running)
            began = time.monotonic()
            self._take_turn(run, until=began + 0.02)
            now = time.monotonic()
            run.share_used += (now - began) * siblings
            run.seconds, run.stamp = run.seconds + now - run.stamp, now

    def _take_turn(self, run: _Run, until: float) -> None:
        outcome: State = "done"
        try:
            if (steps := run.steps) is None:
                steps, run.taken = run.request.start(), 0
                run.steps = steps
            for result in steps:
                run.taken += 1
                if run.taken > run.furthest:
                    run.furthest, run.latest = run.taken, result
                if run.taken == 1:
                    with self.changed:
                        self.changed.notify_all()
                if time.monotonic() >= until:
                    return
        except ValueError as error:
            outcome, run.error = "failed", str(error)
        except Exception as error:
            _log.exception("A run failed")
            outcome, run.error = "failed", f"The run failed ({type(error).__name__})."
        with self.changed:
            run.state, run.steps = outcome, None
            if outcome == "failed" and self._runs.get(run.request.key) is run:
                del self._runs[run.request.key]
            self.review(run.request.lane)
