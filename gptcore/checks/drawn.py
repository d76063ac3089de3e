"""The results as the checks hand them out, each able to draw its figure."""

from collections.abc import Callable
from typing import Any, ClassVar

from gptcore import figures, results
from gptcore.figures.report import report_html


class _Drawn:
    chart: ClassVar[Callable[[Any], figures.Chart]]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.chart()._repr_mimebundle_(**options) | {"text/plain": repr(self)}


class InitialLoss(_Drawn, results.InitialLoss):
    chart = figures.initial_loss


class Causality(_Drawn, results.Causality):
    chart = figures.causality


class Influence(_Drawn, results.Influence):
    chart = figures.influence


class Overfit(_Drawn, results.Overfit):
    chart = figures.overfit


class Report(results.Report):
    _repr_html_ = report_html
