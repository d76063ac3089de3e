"""Boxes, arrows and labels, drawn as SVG."""

import re
from collections.abc import Callable
from typing import Any

from gptcore.figures.chart import Chart
from gptcore.figures.parts import HIDDEN
from gptcore.figures.theme import EDGE, INK, MUTED, PANEL, SANS

WIDTH, HEIGHT = 920, 340
_STRETCH = 1.2  # downwards, which gives the drawing the proportions of a slide's body
_DASHES = {"solid": "none", "dash": "9 7", "dot": "3 3"}
_ANCHORS = {"center": "middle", "left": "end", "right": "start"}
Point = tuple[float, float]


class Canvas:
    """The origin is at the top left, and a unit is about a pixel. Labels take Plotly's markup."""

    def __init__(self) -> None:
        self._boxes: list[str] = []
        self._paths: list[str] = []
        self._labels: list[str] = []

    def box(
        self,
        centre: Point,
        size: Point,
        text: str = "",
        fill: str = PANEL,
        edge: str = EDGE,
        pick: str = "",
    ) -> None:
        """`pick` is what a click on the box reports."""
        (x, y), (width, height) = centre, size
        self._boxes.append(
            f'<rect x="{x - width / 2:g}" y="{_STRETCH * (y - height / 2):g}" width="{width:g}" '
            f'height="{_STRETCH * height:g}" rx="3" fill="{fill}" stroke="{edge}"'
            + f' data-pick="{pick}"' * bool(pick)
            + "/>"
        )
        lines = text.split("<br>") if text else []
        for index, line in enumerate(lines):
            self.label((x, y + 17 * (index - (len(lines) - 1) / 2)), line)

    def label(
        self, at: Point, text: str, size: int = 14, colour: str = INK, side: str = "center"
    ) -> None:
        spans = re.sub("</(b|span)>", "</tspan>", text).replace("<b>", '<tspan font-weight="bold">')
        spans = spans.replace('<span style="color:', '<tspan fill="').replace("  ", " \xa0")
        self._labels.append(
            f'<text x="{at[0]:g}" y="{_STRETCH * at[1] + 0.35 * size:g}" font-size="{size}" '
            f'fill="{colour}" text-anchor="{_ANCHORS[side]}">{spans}</text>'
        )

    def path(
        self, *points: Point, colour: str = MUTED, dash: str = "solid", width: float = 1.5
    ) -> None:
        self._paths.append(
            f'<path d="M{" ".join(f"{x:g} {_STRETCH * y:g}" for x, y in points)}" fill="none" '
            f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{_DASHES[dash]}"/>'
        )

    def arrow(self, *points: Point, colour: str = MUTED, width: float = 1.5) -> None:
        """The last leg must be horizontal or vertical."""
        (x0, y0), (x, y) = points[-2:]
        dx, dy = (x > x0) - (x < x0), (y > y0) - (y < y0)
        self.path(*points[:-1], (x - 4 * dx, y - 4 * dy), colour=colour, width=width)
        sides = f"l{-9 * dx + 4.5 * dy} {-9 * dy + 4.5 * dx}l{-9 * dy} {-9 * dx}"
        self._paths.append(f'<path d="M{x:g} {_STRETCH * y:g}{sides}z" fill="{colour}"/>')

    def chart(self, name: str, finding: str, numbers: Callable[[], dict[str, Any]]) -> Chart:
        size, marks = (WIDTH, round(_STRETCH * HEIGHT)), (*self._boxes, *self._paths, *self._labels)
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size[0]} {size[1]}" '
            f'font-family="{SANS}" stroke-width="1.2">{"".join(marks)}</svg>'
        )
        layout = {"xaxis": HIDDEN, "yaxis": HIDDEN, "margin": dict.fromkeys("lrtb", 0)}
        return Chart(name, finding, [], layout, numbers, size, svg=svg)
