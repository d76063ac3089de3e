"""Views' tasks and viewers' runs in the queue: following them, and saying how they are going."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gptcore.library import Library
from gptcore.store import Item
from gptcore.views.tasks import Task
from gptcore.workers.process import Here
from gptcore.workers.queue import Queue, Status, Ticket
from pages.ui.workspace import Tab, Workspace

queue, published_queue = Queue(), Queue(1, pool=Here)


class Followed:
    """A view's own tasks. They replace the page's last ones in this tab, whose runs may end."""

    def __init__(
        self, tasks: Sequence[Task], page: str, owner: Workspace, tab: Tab, lasts: bool
    ) -> None:
        self.tasks, self._owner = tasks, owner
        self._keep_alive = tab.is_present if lasts else None
        self._held = tab.tickets.setdefault(page, {})
        if list(self._held) != list(dict.fromkeys(tasks)):
            self._start("")

    def _start(self, attempt: str) -> None:
        self.stop()
        self._held.clear()
        for task in dict.fromkeys(self.tasks):
            work = replace(task, attempt=attempt)
            line = published_queue if task.model.is_published else queue
            self._held[task] = line.submit(work, self._owner, self._keep_alive)

    def statuses(self) -> list[Status]:
        held = dict(self._held)  # a newer request may have replaced them
        return [held[t].status() if t in held else Status("waiting") for t in self.tasks]

    def stop(self) -> None:
        for ticket in self._held.values():
            ticket.stop()

    def resume(self) -> None:
        for ticket in self._held.values():
            ticket.resume()

    def progress(self, statuses: Sequence[Status]) -> tuple[int, int, str]:
        """How much is done, of how much, in what unit."""
        done = sum(t.done(s.latest) for t, s in zip(self.tasks, statuses, strict=True) if s.latest)
        return done, sum(task.total for task in self.tasks), self.tasks[0].unit

    def again(self) -> None:
        self._start(secrets.token_hex(8))


class Kept:
    """Runs in the store. They go on with nobody watching, and after a restart."""

    def __init__(self, runs: Sequence[Item], library: Library, owner: Workspace) -> None:
        self.runs, self._library, self._owner = runs, library, owner

    def _ticket(self, run: Item) -> Ticket:
        if run.id not in self._owner.runs:
            self._owner.runs[run.id] = queue.submit(
                self._library.task(run), self._owner, lambda: True
            )
        return self._owner.runs[run.id]

    def statuses(self) -> list[Status]:
        return [self._status(run) for run in self.runs]

    def progress(self, statuses: Sequence[Status]) -> tuple[int, int, str]:
        done = sum(status.latest.step for status in statuses if status.latest)
        return done, sum(self._library.plan(run).recipe.steps for run in self.runs), "steps"

    def _status(self, run: Item) -> Status:
        if run.state != "running":
            return Status("done" if run.state == "done" else "stopped", self._library.curves(run))
        status = self._ticket(run).status()
        return status if status.latest else replace(status, latest=self._library.curves(run))

    def stop(self) -> None:
        """Returns once the workers have written the last step, so that it is the one shown."""
        stopping = [(run, self._ticket(run)) for run in self.runs if run.state == "running"]
        for _, ticket in stopping:
            ticket.stop()
        deadline = time.monotonic() + 30
        while any(ticket.is_held for _, ticket in stopping) and time.monotonic() < deadline:
            time.sleep(0.01)
        for run, _ in stopping:
            self._library.store.switch(run.id, "running", "stopped")
            self._owner.runs.pop(run.id, None)

    def resume(self) -> None:
        for run in self.runs:
            if run.state != "done":
                self._library.store.switch(run.id, "stopped", "running")
                self._ticket(run).resume()


def carry_on(library: Library, owner: Workspace) -> None:
    """Line up the viewer's unfinished runs: new ones, and those that a restart interrupted."""
    unfinished = [run for run in reversed(library.of_kind("run")) if run.state == "running"]
    for ended in set(owner.runs) - {run.id for run in unfinished}:
        if ticket := owner.runs.pop(ended, None):
            ticket.stop()
    with suppress(ValueError):  # the page that shows the run will say what is wrong
        Kept([run for run in unfinished if run.id not in owner.runs], library, owner).statuses()


@dataclass(frozen=True)
class Activity:
    """The state of the work behind a figure."""

    text: str = ""
    fraction: float | None = None
    action: str = ""  # Stop, Continue, Retry or Run again
    poll_ms: int = 0  # how soon to look again, while the work goes on


def about(seconds: float) -> str:
    return f"about {seconds / 60:.0f} min" if seconds > 100 else f"about {max(1, seconds):.0f} s"


def activity(work: Followed | Kept, statuses: Sequence[Status]) -> Activity:
    """One progress line for all the work behind a figure."""
    if not statuses:
        return Activity()
    done, total, unit = work.progress(statuses)
    count, fraction = f"{done:,} of {total:,} {unit}", done / total
    if errors := [status.error for status in statuses if status.state == "failed"]:
        return Activity(f"✗ {errors[0]}", None, "Retry")
    if not (active := [status for status in statuses if status.active]):
        if any(status.state == "stopped" for status in statuses):
            return Activity(f"Stopped at {count}", fraction, "Continue")
        return Activity(action="Run again" * (isinstance(work, Followed) and unit == "steps"))
    left = about(max(status.seconds_left for status in active))
    # Looking takes time from the workers, so those far back in a busy line look seldom.
    if (place := min(status.place for status in active)) and len(queue.line) > len(queue.workers):
        text = f"Waiting: number {place} in the queue · done in {left}"
        return Activity(text, fraction, "Stop", min(4000, 500 * place))
    is_busy = len(queue.line) > 2 * len(queue.workers)
    text = f"{count} · {'finishing' if done >= total else f'{left} left'}"
    return Activity(text, fraction, "Stop", 600 if is_busy else 100 if fraction < 0.2 else 300)
