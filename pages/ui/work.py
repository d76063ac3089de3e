"""Pages' dealings with the queue: ask for a run, follow it, and say how it is going."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from gptcore import Corpus, GPTConfig, faults, training
from gptcore.checks import Overfit
from gptcore.jobs import Request, Status, Ticket
from pages.ui import link, turns, workspace
from pages.ui.frame import Activity
from pages.ui.lab import Lab
from pages.ui.server import queue

T = TypeVar("T")
_LARGE_STEP = 2 * 10**9  # about a tenth of a second


def inference(lab: Lab, key: Hashable, start: Callable[[], Iterator[T]]) -> Request[T]:
    working = 4 * lab.config.n_parameters + 10**7
    return Request((lab.key, key), start, "inference", working, 200_000 + _own_bytes(lab))


def _training(
    config: GPTConfig, tokens: int, key: Hashable, start: Callable[[], Iterator[T]], result: int
) -> Request[T]:
    # Many heads on a long context are slow with few parameters, so activations count too.
    cost = tokens * (config.n_parameters + 60 * config.activations_per_token)
    large = cost > _LARGE_STEP or config.n_parameters > 2 * 10**6
    # The original, its copy, the gradients and two running averages.
    return Request(key, start, "large" if large else "small", 20 * config.n_parameters, result)


def overfit(
    lab: Lab,
    batch: int = 8,
    lr: float = 3e-3,
    steps: int = 300,
    fault: faults.Fault = faults.HEALTHY,
) -> Request[Overfit]:
    def start() -> Iterator[Overfit]:
        model = lab.model if fault is faults.HEALTHY else fault.plant(lab.config, lab.seed)
        return faults.overfit_run(model, lab.corpus, batch, lr, steps, fault.procedure)

    lab.corpus.require_context(lab.config.context)
    key = ("overfit", lab.key, batch, lr, steps, fault.key)
    return _training(lab.config, batch * lab.config.context, key, start, 200_000 + _own_bytes(lab))


def train(lab: Lab, steps: int, causal: bool = True) -> Request[training.Progress]:
    def start() -> Iterator[training.Progress]:
        return training.train_steps(
            lab.config, lab.corpus, steps, lab.seed, causal=causal, sample_length=160
        )

    lab.corpus.require_context(lab.config.context)
    key, result = ("train", lab.key, steps, causal), 4 * lab.config.n_parameters + 500_000
    return _training(lab.config, training.TOKENS_PER_STEP, key, start, result + _own_bytes(lab))


def _own_bytes(lab: Lab) -> int:
    """A finished request still refers to its lab, and so keeps a private text or model alive."""
    text = 0 if lab.corpus is Corpus.tiny_shakespeare() else lab.corpus.ids.nbytes
    return text + (4 * lab.config.n_parameters if lab.weights else 0)


def follow(slot: str, request: Request[T], in_background: bool = False) -> Ticket[T]:
    """This tab's ticket for the request. It replaces the slot's last one, whose run may end."""
    link.current().queues_work = True
    tickets: dict[str, Ticket[Any]] = st.session_state.setdefault("tickets", {})
    if slot in tickets and tickets[slot].key != request.key:
        release([slot])
    if slot not in tickets:
        keep_alive = workspace.while_connected() if in_background else None
        tickets[slot] = queue.submit(request, id(workspace.current()), keep_alive)
    return tickets[slot]


def look(ticket: Ticket[T], wait: float, until_done: bool = False) -> Status[T]:
    """Wait briefly for something to draw, letting the run and other viewers go on meanwhile."""
    status = ticket.status()
    if status.state != "running" or (status.latest is not None and not until_done):
        return status
    with turns.aside():
        return ticket.status(wait, until_done)


def release(slots: Iterable[str]) -> None:
    for slot in slots:
        if ticket := st.session_state.get("tickets", {}).pop(slot, None):
            ticket.stop()


def is_following(slot: str, request: Request[Any]) -> bool:
    ticket = st.session_state.get("tickets", {}).get(slot)
    return ticket is not None and ticket.key == request.key


def activity(
    runs: Sequence[tuple[Ticket[Any], Status[Any]]], done: int, total: int, unit: str = "steps"
) -> Activity:
    """One progress line, with its buttons, for one or more runs."""
    statuses = [status for _, status in runs]
    count, fraction = f"{done:,} of {total:,} {unit}", min(1.0, done / total)

    def to_all(action: Callable[[Ticket[Any]], None]) -> None:
        for ticket, _ in runs:
            action(ticket)

    stop, resume = partial(to_all, Ticket.stop), partial(to_all, Ticket.resume)
    if errors := [status.error for status in statuses if status.state == "failed"]:
        return Activity(f"✗ {errors[0]}", None, {"Retry": resume})
    if any(status.state == "stopped" for status in statuses):
        return Activity(f"Stopped at {count}", fraction, {"Continue": resume})
    if not (active := [status for status in statuses if status.active]):
        return Activity()
    if all(status.place for status in active):
        place = min(status.place for status in active)
        return Activity(f"Waiting: number {place} in the queue", fraction, {"Stop": stop}, 1000)

    seconds = max(status.seconds for status in statuses)
    if done >= total:
        count += " · finishing"
    elif done and seconds > 0.2 and len(runs) <= 2:
        left = seconds * (total - done) / done
        count += (
            f" · about {left / 60:.0f} min left" if left > 100 else f" · about {left:.0f} s left"
        )
    # Quick looks at first; then calmer ones, the more so when many are watching.
    poll = (100 if seconds < 1 else 300) * max(1, min(5, queue.viewers_served // 2))
    return Activity(count, fraction, {"Stop": stop}, poll)
