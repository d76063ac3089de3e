"""The tensors of a forward pass: their shapes, and one stage's values."""

import math

import numpy as np

from gptcore.config import require_whole
from gptcore.figures.canvas import WIDTH, Canvas
from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import Panel, arrange, heatmap, titled
from gptcore.figures.theme import (
    AXIS,
    EDGE,
    INK,
    MODEL,
    MUTED,
    NEGATIVE,
    PANEL,
    PAPER,
    ROLE,
    shape_label,
    tinted,
)
from gptcore.trace import AXIS_NAMES, Stage, Trace


def shapes(trace: Trace, block: int | None = None) -> Chart:
    """The whole model, or the inside of one block (counted from 1)."""
    stages = trace.overview() if block is None else trace.inside(block)
    canvas, per_row = Canvas(), math.ceil(len(stages) / 2)
    pitch = WIDTH / per_row
    for index, stage in enumerate(stages):
        row, column = divmod(index, per_row)
        x, top = pitch * (column + 0.5), 4 + 158 * row
        whole_block = block is None and stage.block is not None
        name = f"block {stage.block}" if whole_block else stage.point
        canvas.label((x, top + 10), f"<b>{name}</b>", 15, ROLE.get(stage.point, INK))
        _draw_tensor(canvas, stage, x, top + 62, trace["ids"].shape[0])
        canvas.label((x, top + 114), shape_label(stage.axes, stage.shape), 16)
        note = "same shape out" if whole_block else stage.note
        if per_row <= 5 or stage.point == "positions":
            canvas.label((x, top + 134), note, 13, INK if stage.point == "positions" else MUTED)
        if index + 1 < len(stages):
            joint = {"positions": "+", "sum": "=", "keys": "&#38;", "values": "&#38;"}
            edge = min(x + pitch / 2, WIDTH - 10)
            if symbol := joint.get(stages[index + 1].point):
                canvas.label((edge, top + 62), symbol, 22, MUTED)
            else:
                canvas.arrow((edge - 8, top + 62), (edge + 8, top + 62))

    sizes = {a: n for s in stages for a, n in zip(s.axes, s.shape, strict=True)}
    key = [tinted(f"<b>━ {AXIS_NAMES[a]} {n:,}</b>", AXIS[a]) for a, n in sizes.items()]
    canvas.label((WIDTH / 2, 328), "      ".join(key), 15)

    if block is None:
        finding = (
            f"Ids {trace['ids'].shape} become a stream {trace['tokens'].shape} that keeps its "
            f"shape through every block, then logits {trace['logits'].shape}."
        )
    else:
        finding = (
            f"Block {block} cuts width {sizes['C']} into {sizes['H']} × {sizes['C/H']}, scores "
            f"{sizes['T']} × {sizes['T']} pairs per head, widens to {sizes['F']:,} "
            f"and returns {stages[-1].shape}."
        )
    rows = [
        (s.name, str(s.shape), " × ".join(AXIS_NAMES[a] for a in s.axes), math.prod(s.shape))
        for s in stages
    ]
    name = "shapes" if block is None else f"shapes-block-{block}"
    return canvas.chart(name, finding, lambda: columns("stage shape axes numbers", rows))


def _draw_tensor(canvas: Canvas, stage: Stage, x: float, y: float, batch: int) -> None:
    """A stack of sheets, one edge per axis. Lengths grow with the square root of the size."""
    axes, shape = stage.axes, stage.shape
    across = len(axes) > 2 or axes[0] == "T"  # ids have no feature axis
    heads = shape[1] if "H" in axes else 1
    height = 12 + 4 * math.sqrt(min(shape[-2 if across else -1], 144))
    width = min(96, 8 + 5 * math.sqrt(heads * shape[-1])) if across else 10
    depth = 4 * (min(batch, 4) - 1)
    left, bottom = x - (width + depth) / 2, y + (height + depth) / 2
    top, right = bottom - height, left + width

    for shift in range(depth, -1, -4):
        if shift and "B" not in axes:  # the copies that broadcasting implies
            corners = [
                (left, top + 4),
                (left, top),
                (right, top),
                (right, bottom),
                (right - 4, bottom),
            ]
            canvas.path(*((a + shift, b - shift) for a, b in corners), colour=AXIS["B"], dash="dot")
        else:
            centre = (left + width / 2 + shift, bottom - height / 2 - shift)
            fill = PAPER if shift else PANEL
            canvas.box(centre, (width, height), "", fill, EDGE, stage.name)
    canvas.path((left, top), (left, bottom), colour=AXIS["T"], width=4)
    if "B" in axes:
        reach = max(depth, 3)
        canvas.path((left, top), (left + reach, top - reach), colour=AXIS["B"], width=4)
    if "H" in axes:
        canvas.path((left, top), (right, top), colour=AXIS["H"], width=4)
        for cut in (left + width * head / heads for head in range(1, heads)):
            canvas.path((cut, top), (cut, bottom), colour=AXIS["H"], width=1)
    if across:
        canvas.path((left, bottom), (left + width / heads, bottom), colour=AXIS[axes[-1]], width=4)


def values(trace: Trace, name: str, sequence: int = 0, head: int = 1) -> Chart:
    """One sheet of a stage that `trace(..., keep=name)` kept. Heads count from 1."""
    stage, sheet = trace[name], trace.kept[name]
    where = []
    for axis, label, chosen, first in (("B", "sequence", sequence, 0), ("H", "head", head, 1)):
        if axis in stage.axes and sheet.ndim > 2:
            require_whole(f"The {label}", chosen, first, len(sheet) - 1 + first)
            sheet = sheet[chosen - first]
            where.append(f"{label} {chosen}")
    masked = ~np.isfinite(sheet)
    z = np.where(masked, np.nan, sheet)
    low, high = float(np.nanmin(z)), float(np.nanmax(z))
    reach = max(abs(low), abs(high), 1e-9)
    signed = {"zmin": -reach, "colorscale": [[0, NEGATIVE], [0.5, PANEL], [1, MODEL]]}
    stride = math.ceil(z.shape[1] / 1024)  # more columns than pixels would only slow the page
    cells = heatmap(z[:, ::stride], reach, "value", dx=stride, **(signed if low < 0 else {}))

    down, across = stage.axes[-2:]
    x = titled(f"{AXIS_NAMES[across]} ({z.shape[1]:,})", AXIS[across])
    y = titled(f"{AXIS_NAMES[down]} ({z.shape[0]:,})", AXIS[down], autorange="reversed")
    whole = [{"dtick": 1} if n < 8 else {} for n in z.shape]
    data, layout = arrange([Panel([cells], x | whole[1], y | whole[0] | {"showgrid": False})])
    layout["margin"] = {"l": 64, "r": 84, "t": 12, "b": 48}
    finding = (
        f"{name.capitalize()} {stage.shape}{''.join(', ' + part for part in where)}: values from "
        f"{low:.3g} to {high:.3g}, std {np.nanstd(z):.3g}."
        + " Blank cells are masked to −∞." * bool(masked.any())
        + f" One column in {stride} is drawn." * (stride > 1)
    )
    return Chart(
        f"values-{name.replace(' ', '-')}",
        finding,
        data,
        layout,
        lambda: {AXIS_NAMES[down]: range(len(sheet))} | {str(i): c for i, c in enumerate(sheet.T)},
    )
