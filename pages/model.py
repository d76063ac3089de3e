"""Model: how the parts fit together, and the three checks at a glance."""

from dataclasses import replace

from gptcore import views
from gptcore.views.architecture import RUN
from pages.ui.page import Additions, Asked, Page


def _overfit_on_request(asked: Asked) -> Additions:
    view, workspace = asked.view, asked.workspace

    def run() -> None:
        workspace.checked = view.model

    if isinstance(view, views.Diagram):
        return Additions(replace(view, overfit=workspace.checked == view.model), actions={RUN: run})
    return Additions()


PAGE = Page(
    {
        "diagram": views.Diagram,
        "parameters": views.Parameters,
        "tying": views.Tying,
        "scale": views.Scale,
    },
    _overfit_on_request,
)
