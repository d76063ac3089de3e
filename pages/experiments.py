"""Experiments: kept runs beside each other, sweeps over seeds, and why the parts matter."""

from gptcore import views
from pages.ui.page import Additions, Asked, Page
from pages.ui.run_list import kept_runs
from pages.ui.sweep_runs import sweep_runs


def _additions(asked: Asked) -> Additions:
    if isinstance(asked.view, views.Runs):
        return kept_runs(asked, asked.view)
    return sweep_runs(asked, asked.view) if isinstance(asked.view, views.Sweep) else Additions()


PAGE = Page(
    {"sweep": views.Sweep, "runs": views.Runs, "signals": views.Signals, "scale": views.Sharpness},
    _additions,
)
