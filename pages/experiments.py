"""Experiments: kept runs beside each other, sweeps over seeds, and why the parts matter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gptcore import questions, views
from gptcore.figures.experiments import in_words
from gptcore.store import Item
from gptcore.training import Curves, Plan
from gptcore.training.plan import DEFAULTS
from gptcore.views.experiments import MOST_TICKED
from gptcore.workers.queue import Status
from pages.ui import runs, sidebar
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import Changes, Widget, button, menu, table

_MAX_NAME = 60
_STOP_ALL, _DELETE_SWEPT = "Stop every run", "Delete every sweep's runs"
_QUESTIONS = {title: views.Sweep.from_link(link)[0] for title, link in questions.QUESTIONS.items()}
_RESET = dict.fromkeys(
    [*views.ModelSettings().by_name(), *views.Sweep().by_name(), "weights", "corpus"]
)


def _outcome(curves: Curves | None, state: str) -> tuple[str, float | None]:
    if not curves or curves.final_loss is None:
        return f"{state}{f' at step {curves.step:,}' if curves else ''}", None
    return "diverged" if curves.diverged else "done", None if curves.overflowed else round(
        curves.final_loss, 3
    )


def _unusual(plan: Plan) -> str:
    usual = Plan.of({"optimizer": plan.recipe.optimizer}, 2).settings | {
        "optimizer": DEFAULTS["optimizer"]
    }
    return (
        ", ".join(in_words(n, v) for n, v in plan.settings.items() if v != usual[n])
        or "the defaults"
    )


def _kept_runs(asked: Asked, view: views.Runs) -> Additions:
    library, every = asked.library, asked.library.of_kind("run")
    ticked = [run for run in reversed(every) if run.id in view.ticked.split()]
    ticked = ticked[-MOST_TICKED:] if view.ticked else library.single_runs[:4][::-1]

    def tick(run: Item) -> Widget:
        after = [other.id for other in ticked if other is not run] + [run.id] * (run not in ticked)
        is_full = len(after) > MOST_TICKED
        changes = {"ticked": " ".join(after) or "none"}
        box = {"kind": "tick", "name": "tick", "label": f"Draw {run.name}"}
        return box | {"value": run in ticked, "changes": changes, "disabled": is_full}

    def row(item: Item) -> list[Any]:
        name = {
            "kind": "name",
            "name": "name",
            "label": "Name",
            "value": item.name,
            "item": item.id,
        }
        about: list[Any] = [{"text": "a text", "file": "a model file"}.get(item.kind), "", None]
        if item.kind == "run":
            text = f", on {library.corpus(item.about['text']).name}" * (
                item.about["text"] != "shakespeare"
            )
            about = [
                _unusual(library.plan(item)) + text,
                *_outcome(library.curves(item), item.state),
            ]
        unusable = item.kind != "text" and not library.has_weights(item)
        return [
            tick(item) if item.kind == "run" else "", name, *about,
            button("Use", sidebar.uses(item), disabled=unusable, hint="Use on every page"),
            button("Download", download=item.id, disabled=unusable),
            button("Delete", item=item.id, confirm=f"Delete “{item.name}” for good?"),
        ]  # fmt: skip

    def rename(item: str, name: str) -> None:
        if not 0 < len(name := " ".join(name.split())) <= _MAX_NAME:
            raise ValueError(f"A name needs 1 to {_MAX_NAME} characters.")
        library.store.update(item, name=name)

    def delete(*items: str) -> None:
        found = [library.items[item] for item in items if item in library.items]
        runs.Kept([item for item in found if item.kind == "run"], library, asked.workspace).stop()
        for item in found:
            library.delete(item)

    swept = [run.id for run in every if run.about["in_sweep"]]
    going = runs.Kept([run for run in every if run.state == "running"], library, asked.workspace)
    for_all = [button(_STOP_ALL)] * bool(going.runs)
    for_all += [button(_DELETE_SWEPT, confirm=f"Delete {len(swept)} runs for good?")] * bool(swept)

    shown = tuple(
        (run.name, views.Training.of(library.plan(run), library.corpus(run.about["text"])))
        for run in ticked
    )
    heads = ["Draw", "Name", "Settings", "State", "Validation loss", "", "", ""]
    rows = {item.id: row(item) for item in library.items.values()}
    return Additions(
        replace(view, runs=shown),
        below=[table("Your runs, texts and files", heads, rows), *for_all] * bool(rows),
        actions={
            "Rename": rename,
            "Delete": delete,
            _STOP_ALL: going.stop,
            _DELETE_SWEPT: lambda: delete(*swept),
        },
        kept=runs.Kept(ticked, library, asked.workspace),
    )


def _sweep(asked: Asked, view: views.Sweep) -> Additions:
    """Each point is the viewer's own run if there is one, or else a recorded one."""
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
    made = {run.key: run for run in library.of_kind("run")}
    own = {key: made[key] for key in keys if key in made}
    missing = [point for key, point in zip(keys, view.points, strict=True) if key not in own]
    recorded = {
        key: Curves.from_numbers(plan, questions.recorded()[key])
        for key, (_, plan) in zip(keys, view.points, strict=True)
        if key not in own and key in questions.recorded()
    }

    def results(statuses: Sequence[Status]) -> list[Curves | None]:
        known = recorded | dict(zip(own, (status.latest for status in statuses), strict=True))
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
    label = f"{'Redo live' if len(recorded) == len(missing) else 'Start'}: {count}, {wait}"
    known = recorded | {key: library.curves(run) for key, run in own.items()}
    rows = {}
    for key, (values, plan) in zip(keys, view.points, strict=True):
        outcome = _outcome(known.get(key), own[key].state if key in own else "not run")
        source = "recorded" if key in recorded else "by you" * (key in own)
        rows[key] = [*values, plan.seed, plan.n_parameters, *outcome, source]
    heads = [*view.labels, "Seed", "Parameters", "State", "Validation loss", "Made"]
    share = "all runs" if len(recorded) == len(keys) else f"{len(recorded)} of {len(keys)} runs"
    return Additions(
        widgets=[ready, *[button(label, name="start", does="Start", primary=True)] * bool(missing)],
        below=[table("The sweep's runs", heads, rows)],
        actions={"Start": start},
        caption=f" · {share} recorded beforehand" * bool(recorded),
        kept=runs.Kept(list(own.values()), library, asked.workspace),
        results=results,
    )


def _additions(asked: Asked) -> Additions:
    if isinstance(asked.view, views.Runs):
        return _kept_runs(asked, asked.view)
    return _sweep(asked, asked.view) if isinstance(asked.view, views.Sweep) else Additions()


PAGE = Page(
    {"sweep": views.Sweep, "runs": views.Runs, "signals": views.Signals, "scale": views.Sharpness},
    _additions,
)
