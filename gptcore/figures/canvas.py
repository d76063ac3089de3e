"""Boxes, arrows and labels as a handful of Plotly traces, so diagrams export like any chart."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import HIDDEN, line, words
from gptcore.figures.theme import EDGE, INK, MUTED, PANEL, Spec

WIDTH, HEIGHT = 920, 340
Point = tuple[float, float]


class Canvas:
    """The origin is at the top left, and a unit is about a pixel."""

    def __init__(self) -> None:
        self._boxes: list[tuple[Any, ...]] = []
        self._labels: list[tuple[Any, ...]] = []
        self._paths: dict[tuple[str, str, float], list[Any]] = defaultdict(list)
        self._tips: list[tuple[Any, ...]] = []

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
        self._boxes.append((x - width / 2, y, width, height, fill, edge, pick))
        if text:
            self.label(centre, text, lines=text.count("<br>") + 1)

    def label(
        self,
        at: Point,
        text: str,
        size: int = 14,
        colour: str = INK,
        side: str = "center",
        lines: int = 1,
    ) -> None:
        for index, part in enumerate(text.split("<br>") if lines > 1 else [text]):
            y = at[1] + (index - (lines - 1) / 2) * (size + 4)
            self._labels.append((at[0], y, part, size, colour, f"middle {side}"))

    def path(
        self, *points: Point, colour: str = MUTED, dash: str = "solid", width: float = 1.5
    ) -> None:
        self._paths[colour, dash, width] += [*points, (None, None)]

    def arrow(self, *points: Point, colour: str = MUTED, width: float = 1.5) -> None:
        """The last leg must be horizontal or vertical."""
        self.path(*points, colour=colour, width=width)
        (x0, y0), (x1, y1) = points[-2:]
        way = "right" if x1 > x0 else "left" if x1 < x0 else "down" if y1 > y0 else "up"
        self._tips.append((x1, y1, f"arrow-{way}", colour))

    def chart(self, name: str, finding: str, numbers: Callable[[], dict[str, Any]]) -> Chart:
        boxes = columns("left y width height fill edge pick", self._boxes)
        tips = columns("x y symbol colour", self._tips)
        text = columns("x y text size colour at", self._labels)
        data: list[Spec] = [{
            "type": "bar", "orientation": "h", "base": boxes["left"], "x": boxes["width"],
            "y": boxes["y"], "width": boxes["height"], "customdata": boxes["pick"],
            "hoverinfo": "none",
            "marker": {"color": boxes["fill"], "line": {"color": boxes["edge"], "width": 1.2}},
        }]  # fmt: skip
        for (colour, dash, width), points in self._paths.items():
            xy = columns("x y", points)
            data.append(line(xy["x"], xy["y"], "", colour, dash, width) | {"hoverinfo": "skip"})
        data.append({
            "type": "scatter", "mode": "markers", "x": tips["x"], "y": tips["y"],
            "hoverinfo": "skip",
            "marker": {"symbol": tips["symbol"], "color": tips["colour"], "size": 9},
        })  # fmt: skip
        font = {"size": text["size"], "color": text["colour"]}
        data.append(words(text["x"], text["y"], text["text"], text["at"], **font))
        layout = {
            "xaxis": HIDDEN | {"range": [0, WIDTH]},
            "yaxis": HIDDEN | {"range": [HEIGHT, 0]},
            "barmode": "overlay",
            "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        }
        return Chart(name, finding, data, layout, numbers, (WIDTH, HEIGHT))
