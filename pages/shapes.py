"""Shapes: the tensors of one real forward pass."""

from gptcore import views
from gptcore.figures.theme import AXIS, DARK
from gptcore.trace import AXIS_NAMES, Stage
from pages.ui.page import Additions, Page
from pages.ui.workspace import Workspace


def _row(stage: Stage) -> str:
    axes = " × ".join(
        f'<b style="color: light-dark({AXIS[a]}, {DARK[AXIS[a]]})">{AXIS_NAMES[a]} {size:,}</b>'
        for a, size in zip(stage.axes, stage.shape, strict=True)
    )
    return f"<tr><td>{stage.name}<td>{stage.shape}<td>{axes}<td>{stage.note}"


def _table(view: views.View, workspace: Workspace) -> Additions:
    if not isinstance(view, views.Shapes) or isinstance(view, views.Values):
        return Additions()
    head = "<tr><th>Stage<th>Shape<th>Axes<th>What happened"
    return Additions(table=head + "".join(map(_row, view.stages)))


PAGE = Page({"model": views.Shapes, "block": views.BlockShapes, "values": views.Values}, _table)
