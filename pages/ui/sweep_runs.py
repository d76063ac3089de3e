"""The runs behind a sweep: the viewer's own, recorded ones, and those still to start."""

from collections.abc import Sequence
from dataclasses import replace

from gptcore import questions, views
from gptcore.training import Curves
from gptcore.workers.queue import Status
from pages.ui import runs
from pages.ui.page import Additions, Asked
from pages.ui.run_list import outcome, state_of
from pages.ui.widgets import Changes, button, menu, table

_QUESTIONS = {title: views.Sweep.from_link(link)[0] for title, link in questions.QUESTIONS.items()}
_RESET = dict.fromkeys(
    [*views.ModelSettings().by_name(), *views.Sweep().by_name(), "weights", "corpus"]
)


def sweep_runs(asked: Asked, view: views.Sweep) -> Additions:
    """Each point is the viewer's own run or, if that is missing or stopped, a recorded one."""
    library, corpus = asked.library, view.model.corpus
    offered = [(title, _RESET | link) for title, link in questions.QUESTIONS.items()]
    same = [replace(question, plot=view.plot) == view for question in _QUESTIONS.values()]
    ready = menu(
        "Ready questions", offered, same.index(True) if any(same) else -1, otherwise="Your own"
    )
    try:
        keys = [plan.key(corpus.fingerprint) for _, plan in view.points]
    except ValueError:
        return Additions(widgets=[ready])  # drawing it will give the cause
    points = dict(zip(keys, view.points, strict=True))  # two points may be the same run
    made = {run.key: run for run in library.of_kind("run")}
    own = {key: made[key] for key in keys if key in made}
    missing = [point for key, point in points.items() if key not in own]
    recorded = {
        key: Curves.from_numbers(plan, questions.recorded()[key])
        for key, (_, plan) in points.items()
        if key in questions.recorded() and (key not in own or own[key].state == "stopped")
    }

    def results(statuses: Sequence[Status]) -> list[Curves | None]:
        known = dict(zip(own, (status.latest for status in statuses), strict=True)) | recorded
        return [known.get(key) for key in keys]

    def start() -> Changes:
        view.tasks()  # refuses a text that is too short for any of them
        swept = [name for name in (view.vary, view.by) if name]
        named = [
            (
                ", ".join([*map(" ".join, zip(swept, values, strict=True)), f"seed {plan.seed}"]),
                plan,
            )
            for values, plan in missing
        ]
        library.add_runs(named, corpus, in_sweep=True)
        return {}

    wait = runs.about(runs.queue.seconds_for([plan.seconds for _, plan in missing]))
    count = f"{len(missing)} run{'s' * (len(missing) > 1)}"
    label = f"{'Redo live' if len(recorded) >= len(missing) else 'Start'}: {count}, {wait}"
    known = {key: library.curves(run) for key, run in own.items()} | recorded
    rows = {}
    for key, (values, plan) in points.items():
        ending = outcome(
            known.get(key), state_of(own[key], asked.workspace) if key in own else "not run"
        )
        source = "recorded" if key in recorded else "by you" * (key in own)
        rows[key] = [*values, plan.seed, plan.n_parameters, *ending, source]
    heads = [*view.labels, "Seed", "Parameters", "State", "Validation loss", "Made"]
    share = "all runs" if len(recorded) == len(points) else f"{len(recorded)} of {len(points)} runs"
    return Additions(
        widgets=[ready, *[button(label, name="start", does="Start", primary=True)] * bool(missing)],
        below=[table("The sweep's runs", heads, rows)],
        actions={"Start": start},
        caption=f" · {share} recorded beforehand" * bool(recorded),
        kept=runs.Kept(list(own.values()), library, asked.workspace),
        results=results,
    )
