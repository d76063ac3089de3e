"""Debug: plant a fault, and see which check catches it."""

import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from gptcore import faults, figures
from gptcore.faults import FAULTS, HEALTHY, Examination, Fault
from gptcore.figures.debugging import CHECKS
from pages.ui import controls, frame, link, work
from pages.ui.lab import Lab

TITLES = {key: fault.title for key, fault in FAULTS.items()}
LEAK_STEPS = 200
Look = Callable[[], tuple[Sequence[Examination], frame.Activity]]


def _examine(lab: Lab, suspects: Sequence[Fault], overfit: bool = True) -> Look:
    """Queue the checks, and return a function that reports on them."""
    batch, lr = faults.fair_overfit(lab.config)

    def quick_checks() -> Iterator[tuple[Examination, ...]]:
        done: tuple[Examination, ...] = ()
        for fault in suspects:
            done += (faults.quick_checks(fault, fault.plant(lab.config, lab.seed), lab.corpus),)
            yield done

    lab.corpus.require_context(lab.config.context)
    keys = tuple(fault.key for fault in suspects)
    quick = work.follow("quick checks", work.inference(lab, ("quick checks", keys), quick_checks))
    requests = {
        f"fault {f.key}": work.overfit(lab, batch, lr, fault=f) for f in suspects if overfit
    }
    work.release(f"fault {key}" for key in FAULTS if f"fault {key}" not in requests)
    tickets = [work.follow(slot, request) for slot, request in requests.items()]

    def look() -> tuple[Sequence[Examination], frame.Activity]:
        first = work.look(quick, wait=0.2, until_done=True)
        runs = [(ticket, ticket.status()) for ticket in tickets]
        results = [status.latest for _, status in runs] or [None] * len(suspects)
        found = [replace(e, overfit=r) for e, r in zip(first.latest or (), results, strict=False)]
        done = sum(len(result.losses) for result in results if result is not None)
        return found, work.activity([(quick, first), *runs], done, 300 * len(runs) or 1)

    return look


def _show_checks(
    lab: Lab,
    fault: Fault,
    facts: Sequence[frame.Fact],
    shown: Collection[str] = CHECKS,
    name: str = "",
) -> None:
    look = _examine(lab, list(dict.fromkeys([fault, HEALTHY])), "Overfit" in shown)

    def draw() -> None:
        found, activity = look()
        ready = found and found[-1].fault is HEALTHY
        chart = figures.fault_checks(found[0], found[-1], shown, name) if ready else None
        frame.show(chart, lab.caption, facts=facts, activity=activity)

    frame.live(draw)


def _lines(fault: Fault) -> list[frame.Fact]:
    if not (lines := fault.lines()):
        return []
    return [
        frame.Fact(f"{mark} line, in {place}", line, tone, is_code=True)
        for mark, tone, (place, line) in zip(
            ("✗ Wrong", "✓ Right"), ("fail", "pass"), lines, strict=True
        )
    ]


def _code(lab: Lab, fault: str, arguments: str = "") -> str:
    return (
        f"config = {lab.config!r}\n"
        f"suspect = faults.examine({fault}, config, corpus, seed={lab.seed})\n"
        f"healthy = faults.examine(faults.HEALTHY, config, corpus, seed={lab.seed})\n"
        f"chart = figures.fault_checks(suspect, healthy{arguments})"
    )


def plant(lab: Lab) -> str:
    lab = lab.untrained()
    with controls.row():
        fault = FAULTS[controls.menu("Fault", TITLES, "no-mask", width=240)]
        st.text(fault.reasoning, width="stretch")
    _show_checks(lab, fault, _lines(fault))
    return _code(lab, f"faults.FAULTS[{fault.key!r}]")


def _open_fault(point: dict[str, Any]) -> None:
    link.current().set(view="plant", fault=point.get("pick"))


def grid(lab: Lab) -> str:
    lab = lab.untrained()
    look = _examine(lab, list(FAULTS.values()))
    batch, lr = faults.fair_overfit(lab.config)
    caption = f"{lab.caption} · batch {batch}, learning rate {lr:g}, 300 steps"

    def draw() -> None:
        found, activity = look()
        frame.show(figures.fault_grid(found), caption, activity=activity, on_pick=_open_fault)

    frame.live(draw)
    return (
        f"config = {lab.config!r}\n"
        f"rows = [faults.examine(f, config, corpus, {lab.seed}) for f in faults.FAULTS.values()]\n"
        "chart = figures.fault_grid(rows)"
    )


def leak(lab: Lab) -> str:
    lab = lab.untrained()
    tickets = [work.follow(f"leak {c}", work.train(lab, LEAK_STEPS, c)) for c in (True, False)]

    def draw() -> None:
        runs = [(ticket, work.look(ticket, wait=0.2)) for ticket in tickets]
        started = [status.latest for _, status in runs if status.latest]
        activity = work.activity(runs, sum(run.step for run in started), 2 * LEAK_STEPS)
        chart = figures.leak_comparison(*started) if len(started) == 2 else None
        frame.show(chart, f"{lab.caption} · then {LEAK_STEPS} training steps", activity=activity)

    frame.live(draw)
    return (
        f"config = {lab.config!r}\n"
        f"runs = [\n    training.train(config, corpus, {LEAK_STEPS}, {lab.seed}, "
        "causal=causal, sample_length=160)\n    for causal in (True, False)\n]\n"
        "chart = figures.leak_comparison(*runs)"
    )


def _new_case() -> None:
    link.current().set(
        case=secrets.randbelow(10_000), guess=None, check1=None, check2=None, check3=None
    )


def mystery(lab: Lab) -> str:
    lab, view = lab.untrained(), link.current()
    case = view.read("case", 1, controls.in_range(0, 9999))
    fault = faults.mystery(case)
    with controls.row():
        shown = [c for n, c in enumerate(CHECKS, 1) if controls.switch(c, n == 1, name=f"check{n}")]
        guess = controls.menu(
            "Name the fault", {"": "Not sure yet"} | TITLES, "", name="guess", width=230
        )
        st.button("New mystery", on_click=_new_case)
    view.shown["case"] = str(case)
    view.shown.pop("guess", None)  # a shared link must not give the answer away

    facts = []
    if guess:
        verdict, tone = ("✓ Right", "pass") if guess == fault.key else ("✗ Not that one", "fail")
        facts = [frame.Fact(f"{verdict}. The answer: {fault.title}", fault.reasoning, tone)]
    name = f"Mystery {case}"
    _show_checks(lab, fault, facts, shown, name)
    return _code(lab, f"faults.mystery({case})", f", {shown!r}, {name!r}")


VIEWS = {
    "plant": ("Plant a fault", plant),
    "grid": ("Faults by checks", grid),
    "leak": ("Why a leak matters", leak),
    "mystery": ("Mystery", mystery),
}
