"""Shapes: the tensors of one real forward pass."""

from gptcore import views
from gptcore.figures.theme import AXIS, DARK
from gptcore.trace import AXIS_NAMES, Stage
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import table


def _row(stage: Stage) -> list[object]:
    axes = [
        (f"{AXIS_NAMES[axis]} {size:,}", f"light-dark({AXIS[axis]}, {DARK[AXIS[axis]]})")
        for axis, size in zip(stage.axes, stage.shape, strict=True)
    ]
    return [
        stage.label,
        str(stage.shape),
        {"kind": "axes", "name": "axes", "value": axes},
        stage.note,
    ]


def _table(asked: Asked) -> Additions:
    if not isinstance(view := asked.view, views.Shapes) or isinstance(view, views.Values):
        return Additions()
    rows = {stage.name: _row(stage) for stage in view.stages}
    return Additions(below=[table("Stages", ["Stage", "Shape", "Axes", "What happened"], rows)])


PAGE = Page({"model": views.Shapes, "block": views.BlockShapes, "values": views.Values}, _table)
