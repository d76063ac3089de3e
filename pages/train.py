"""Train: the sidebar's architecture learns the text, in the background."""

from dataclasses import replace

from gptcore import views
from pages.ui import runs
from pages.ui.page import Additions, Page
from pages.ui.widgets import Changes, button
from pages.ui.workspace import Run, Workspace, make_room


def _writer(
    kind: type[views.View], model: views.ModelSettings, workspace: Workspace
) -> views.ModelSettings:
    """The sidebar's weights if they are trained, or else this viewer's run if there is one."""
    if kind is views.Training or model.weights or not workspace.run:
        return model
    return replace(workspace.run.view.model, weights=workspace.run.weights)


def _my_run(view: views.View, workspace: Workspace) -> Additions:
    run = workspace.run
    if not isinstance(view, views.Training):
        mine = view.model.weights is not None and view.model.weights.name == "mine"
        return Additions(notes=["This is written by your run."] * mine)
    asked = replace(view, started=True)

    def start() -> Changes:
        (task,) = asked.tasks()
        make_room(4 * asked.model.n_parameters)
        if run:
            run.ticket.stop()
        workspace.run = Run(asked, runs.submit(task, workspace, workspace.is_present))
        return {name: value for name, _, value in asked.model.controls()} | {"weights": None}

    if not run:
        label = "Start training"
        return Additions(
            replace(view, started=False), [button(label, primary=True)], {label: start}
        )
    widgets = [
        button("Replace my run"),
        button("Use on every page", {"weights": "mine"}),
        button("Save", does="safetensors"),
    ]
    differs = ["This run's settings, below, differ from the sidebar's."]
    notes = differs * (run.view.model != view.model)
    return Additions(run.view, widgets, {"Replace my run": start}, notes, tickets=[run.ticket])


PAGE = Page(
    {"curves": views.Training, "generate": views.Generate, "steps": views.StepByStep},
    _my_run,
    _writer,
)
