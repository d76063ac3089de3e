"""Train: the sidebar's architecture learns the text, in the background."""

from collections.abc import Mapping
from dataclasses import replace

from gptcore import views
from gptcore.library import Library
from gptcore.store import Item
from gptcore.training.run import require_trainable
from pages.ui import runs, sidebar
from pages.ui.link import LOST
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import Changes, button

START = "Start training"


def _shown_run(query: Mapping[str, str], library: Library) -> Item | None:
    """The link's run, or else the viewer's newest. A slide shows only what its link says."""
    if (named := library.items.get(query.get("run", ""))) and named.kind == "run":
        return named
    return None if query.get("deck") else next(iter(library.single_runs), None)


def _trained(run: Item, library: Library) -> views.ModelSettings:
    corpus = library.corpus(run.about["text"])
    return views.ModelSettings(corpus=corpus, weights=library.weights(run))


def _writer(
    kind: type[views.View], model: views.ModelSettings, query: Mapping[str, str], library: Library
) -> views.ModelSettings:
    """The sidebar's weights if they are trained, or else this viewer's run if there is one."""
    run = _shown_run(query, library)
    if kind is views.Training or model.weights or not run or not library.has_weights(run):
        return model
    return _trained(run, library)


def _my_run(asked: Asked) -> Additions:
    view, library = asked.view, asked.library
    run = _shown_run(asked.query, library)
    link = {"run": run.id} if run and run.id == asked.query.get("run") else {}
    notes = [f"A run {LOST}."]
    notes *= "run" in asked.query and not link
    if not isinstance(view, views.Training):
        wrote = run and view.model.weights and view.model.weights.name == run.id
        return Additions(link=link, notes=notes, slide={"run": run.id} if run and wrote else {})

    def start() -> Changes:
        require_trainable(view.plan, view.model.corpus)
        numbers = (item.name.removeprefix("Run ") for item in library.single_runs)
        name = f"Run {1 + max((int(n) for n in numbers if n.isdecimal()), default=0)}"
        (new,) = library.add_runs([(name, view.plan)], view.model.corpus, in_sweep=False)
        return view.model.by_name() | {"weights": None, "run": new}

    wait = runs.about(runs.queue.seconds_for([view.plan.seconds]))
    widgets = [button(START, primary=True, hint=f"Takes {wait} on an idle machine")]
    if not run and asked.unattended:
        return Additions()
    if not run:
        notes += [f"A run with these settings takes {wait}."] * (view.plan.seconds > 30)
        waiting = replace(view, started=False)
        return Additions(waiting, widgets, actions={START: start}, notes=notes, is_fixed=True)
    shown = library.view(run)
    if (shown.plan, shown.model.corpus) != (view.plan, view.model.corpus):
        notes.append(
            f"Below is {run.name}. {START} makes a new run with the settings above, in {wait}."
        )
    usable = library.has_weights(run)
    widgets += [
        button("Use on every page", sidebar.uses(run), disabled=not usable),
        button("Save", download=run.id, disabled=not usable, hint=f"Save {run.name} as a file"),
    ]
    return Additions(
        shown,
        widgets,
        actions={START: start},
        notes=notes,
        caption=f" · {run.name}",
        link=link,
        slide={"run": run.id},
        is_fixed=True,
        subject=_trained(run, library) if usable else None,
        kept=runs.Kept([run], library, asked.workspace),
        results=lambda statuses: [statuses[0].latest or shown.start],
    )


PAGE = Page(
    {"curves": views.Training, "generate": views.Generate, "steps": views.StepByStep},
    _my_run,
    _writer,
)
