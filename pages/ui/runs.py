"""Views' tasks in the queue: start them, follow them, and say how they are going."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gptcore.describe import activations
from gptcore.jobs import JobQueue, Lane, Request, Status, Ticket
from gptcore.views.tasks import Task
from pages.ui import lanes
from pages.ui.workspace import Tab, Workspace

queue = JobQueue(give_way=lanes.let_figures_pass)
_LARGE_STEP = 2 * 10**9  # about a tenth of a second


def submit(task: Task, workspace: Workspace, keep_alive: Callable[[], bool] | None) -> Ticket[Any]:
    model, parameters = task.model, task.model.n_parameters
    lane: Lane = "inference"
    if task.windows:
        # Many heads on a long context are slow with few parameters, so activations count too.
        cost = task.windows * (model.context * parameters + 80 * activations(model.config, 1))
        lane = "large" if cost > _LARGE_STEP or parameters > 2 * 10**6 else "small"
    # At work: the weights, a copy, the gradients and two running averages. Afterwards: a model,
    # and the private text that the task refers to.
    result = 500_000 + 4 * parameters + model.corpus.ids.nbytes * model.has_own_text
    request = Request(task, task.steps, lane, 20 * parameters, result)
    return queue.submit(request, id(workspace), keep_alive)


def follow(
    tasks: Sequence[Task], page: str, workspace: Workspace, tab: Tab, keeps_running: bool
) -> list[Ticket[Any]]:
    """This tab's tickets for the tasks. They replace the page's last ones, whose runs may end."""
    held = tab.tickets.get(page, {})
    if list(held) != list(dict.fromkeys(tasks)):
        for ticket in held.values():
            ticket.stop()
        keep_alive = tab.is_present if keeps_running else None
        held = tab.tickets[page] = {
            t: submit(t, workspace, keep_alive) for t in dict.fromkeys(tasks)
        }
    return [held[task] for task in tasks]


@dataclass(frozen=True)
class Activity:
    """The state of the work behind a figure."""

    text: str = ""
    fraction: float | None = None
    action: str = ""  # Stop, Continue or Retry
    poll_ms: int = 0  # how soon to look again, while the work goes on


def activity(tasks: Sequence[Task], statuses: Sequence[Status[Any]]) -> Activity:
    """One progress line for all of a view's tasks."""
    if not tasks:
        return Activity()
    total = sum(task.total for task in tasks)
    done = sum(t.done(s.latest) for t, s in zip(tasks, statuses, strict=True) if s.latest)
    count, fraction = f"{done:,} of {total:,} {tasks[0].unit}", done / total
    if errors := [status.error for status in statuses if status.state == "failed"]:
        return Activity(f"✗ {errors[0]}", None, "Retry")
    if any(status.state == "stopped" for status in statuses):
        return Activity(f"Stopped at {count}", fraction, "Continue")
    if not (active := [status for status in statuses if status.active]):
        return Activity()
    if all(status.place for status in active):
        place = min(status.place for status in active)
        return Activity(f"Waiting: number {place} in the queue", fraction, "Stop", 1000)

    seconds = max(status.seconds for status in statuses)
    if done >= total:
        count += " · finishing"
    elif done and seconds > 0.2 and len(tasks) <= 2:
        left = seconds * (total - done) / done
        count += (
            f" · about {left / 60:.0f} min left" if left > 100 else f" · about {left:.0f} s left"
        )
    # Quick looks at first; then calmer ones, the more so when many are watching.
    poll = (100 if seconds < 1 else 300) * max(1, min(5, queue.viewers_served // 2))
    return Activity(count, fraction, "Stop", poll)
