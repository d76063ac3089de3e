"""The list of a viewer's runs, texts and files, and which runs are drawn."""

from dataclasses import replace
from typing import Any

from gptcore import views
from gptcore.figures.experiments import in_words
from gptcore.store import Item
from gptcore.training import Curves, Plan
from gptcore.training.plan import DEFAULTS
from gptcore.views.experiments import MOST_TICKED
from pages.ui import runs, sidebar
from pages.ui.page import Additions, Asked
from pages.ui.widgets import Widget, button, table
from pages.ui.workspace import Workspace

_MAX_NAME = 60
_STOP_ALL, _DELETE_SWEPT = "Stop every run", "Delete every sweep's runs"


def state_of(run: Item, workspace: Workspace) -> str:
    """The queue knows better than the store whether an unfinished run is waiting or has failed."""
    ticket = workspace.runs.get(run.id)
    return ticket.status().state if ticket and run.state == "running" else run.state


def outcome(curves: Curves | None, state: str) -> tuple[str, float | None]:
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


def kept_runs(asked: Asked, view: views.Runs) -> Additions:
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
            own_text = library.items.get(item.about["text"])
            text = f", on {own_text.name}" if own_text else ""
            about = [
                _unusual(library.plan(item)) + text,
                *outcome(library.curves(item), state_of(item, asked.workspace)),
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

    shown = tuple((run.name, library.view(run)) for run in ticked)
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
        slide={"ticked": " ".join(run.id for run in ticked)} if ticked else {},
        kept=runs.Kept(ticked, library, asked.workspace),
    )
