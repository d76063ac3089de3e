"""The numbers of one stage of a forward pass."""

import math

import numpy as np

from gptcore.config import require_whole
from gptcore.figures.chart import Chart
from gptcore.figures.parts import Panel, arrange, heatmap, titled
from gptcore.figures.theme import AXIS, MODEL, NEGATIVE, PANEL
from gptcore.trace import AXIS_NAMES, Trace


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
    cells = heatmap(z[:, ::stride], reach, "number", dx=stride, **(signed if low < 0 else {}))

    down, across = stage.axes[-2:]
    x = titled(f"{AXIS_NAMES[across]} ({z.shape[1]:,})", AXIS[across])
    y = titled(f"{AXIS_NAMES[down]} ({z.shape[0]:,})", AXIS[down], autorange="reversed")
    whole = [{"dtick": 1} if n < 8 else {} for n in z.shape]
    data, layout = arrange([Panel([cells], x | whole[1], y | whole[0] | {"showgrid": False})])
    layout["margin"] = {"l": 64, "r": 84, "t": 12, "b": 48}
    finding = (
        f"{stage.label.capitalize()} {stage.shape}{''.join(', ' + part for part in where)}: "
        f"numbers from {low:.3g} to {high:.3g}, std {np.nanstd(z):.3g}."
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
