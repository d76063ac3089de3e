"""Boxes, arrows, labels and coloured numbers, drawn as SVG."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import urlencode

import numpy as np
from numpy.typing import NDArray

from gptcore.figures.chart import Chart
from gptcore.figures.parts import HIDDEN
from gptcore.figures.theme import EDGE, INK, MODEL, MONO, MUTED, NEGATIVE, PANEL, PAPER, SANS

WIDTH = 920
SHADES = 6  # on each side of zero
_DASHES = {"solid": "none", "dash": "9 7", "dot": "3 3"}
_ANCHORS = {"center": "middle", "left": "end", "right": "start"}
Point = tuple[float, float]
Numbers = NDArray[np.floating[Any]]


def opens(**settings: object) -> str:
    """A `pick` that changes these settings, by their names in a link."""
    return urlencode(settings)


def reach_of(*arrays: Numbers, is_sparse: bool = False) -> float:
    """The size that gets the full colour. A few outliers must not wash the rest out.

    Of a feed-forward's units most are nearly off, and it is the few that should set the scale.
    """
    sizes = np.abs(np.concatenate([array.ravel() for array in arrays]))
    sizes = sizes[np.isfinite(sizes)]
    usual = int((0.998 if is_sparse else 0.97) * (len(sizes) - 1))
    return float(np.partition(sizes, usual)[usual] or sizes.max() or 1)


def strip_holds(width: float) -> int:
    """Of a longer vector, evenly spaced numbers are drawn."""
    return 16 * int(width / 2)


@lru_cache(maxsize=64)
def _strokes(rows: int, columns: int) -> list[str]:
    return [f"M{x} {y}h1" for y in range(rows) for x in range(columns)]


def _attributes(named: dict[str, object]) -> str:
    given = ((name.replace("_", "-"), value) for name, value in named.items() if value != "")
    return "".join(f' {name}="{escape(str(value))}"' for name, value in given)


class Canvas:
    """The origin is at the top left, and a unit is about a pixel. Labels take Plotly's markup.

    Boxes lie under lines and groups, and those under labels. `stretch` scales all heights.
    """

    def __init__(self, size: tuple[int, int] = (WIDTH, 340), stretch: float = 1.2) -> None:
        self.size, self._stretch = size, stretch
        self._boxes: list[str] = []
        self._paths: list[str] = []
        self._labels: list[str] = []
        self._panels: list[list[int]] = []

    def panel(self, left: float, right: float, top: float = 0, bottom: float | None = None) -> None:
        """A part that can stand alone. On a phone the panels go under each other."""
        heights = (self._stretch * top, self._stretch * (bottom or self.size[1]))
        self._panels.append([round(n) for n in (left, heights[0], right, heights[1])])

    def _at(self, x: float, y: float) -> str:
        return f"{x:.4g} {self._stretch * y:.4g}"

    @contextmanager
    def group(self, pick: str = "", name: str = "", **attributes: object) -> Iterator[None]:
        """A click on it reports `pick`. With a `name`, the keyboard reaches it too."""
        outer = self._boxes, self._paths, self._labels
        self._boxes, self._paths, self._labels = [], [], []
        yield
        inside = "".join((*self._boxes, *self._paths, *self._labels))
        self._boxes, self._paths, self._labels = outer
        attributes |= {"tabindex": 0, "role": "button", "aria_label": name} if name else {}
        self._paths.append(f"<g{_attributes(attributes | {'data_pick': pick})}>{inside}</g>")

    def box(
        self,
        centre: Point,
        size: Point,
        text: str = "",
        fill: str = PANEL,
        edge: str = EDGE,
        pick: str = "",
        radius: float = 3,
    ) -> None:
        (x, y), (width, height), stretch = centre, size, self._stretch
        self._boxes.append(
            f'<rect x="{x - width / 2:.4g}" y="{stretch * (y - height / 2):.4g}" '
            f'width="{width:.4g}" height="{stretch * height:.4g}" rx="{radius:g}" fill="{fill}" '
            f'stroke="{edge}"{_attributes({"data_pick": pick})}/>'
        )
        lines = text.split("<br>") if text else []
        for index, line in enumerate(lines):
            self.label((x, y + 19 / stretch * (index - (len(lines) - 1) / 2)), line)

    def label(
        self,
        at: Point,
        text: str,
        size: float = 14,
        colour: str = INK,
        side: str = "center",
        mono: bool = False,
        upright: bool = False,
    ) -> None:
        spans = re.sub("</(b|span)>", "</tspan>", text).replace("<b>", '<tspan font-weight="bold">')
        spans = spans.replace('<span style="color:', '<tspan fill="').replace("  ", " \xa0")
        font = f' font-family="{MONO}"' * mono
        font += f' transform="rotate(-90 {self._at(*at)})"' * upright
        self._labels.append(
            f'<text x="{at[0]:.4g}" y="{self._stretch * at[1] + 0.35 * size:.4g}" '
            f'font-size="{size:.3g}" fill="{colour}" text-anchor="{_ANCHORS[side]}"{font}>'
            f"{spans}</text>"
        )

    def path(
        self, *points: Point, colour: str = MUTED, dash: str = "solid", width: float = 1.5
    ) -> None:
        self._paths.append(
            f'<path d="M{" ".join(self._at(*point) for point in points)}" fill="none" '
            f'stroke="{colour}" stroke-width="{width:g}" stroke-dasharray="{_DASHES[dash]}" '
            'stroke-linejoin="round"/>'
        )

    def arrow(self, *points: Point, colour: str = MUTED, width: float = 1.5) -> None:
        """The last leg must be horizontal or vertical."""
        (x0, y0), (x, y) = points[-2:]
        dx, dy = (x > x0) - (x < x0), (y > y0) - (y < y0)
        self.path(*points[:-1], (x - 4 * dx, y - 4 * dy), colour=colour, width=width)
        sides = f"l{-9 * dx + 4.5 * dy} {-9 * dy + 4.5 * dx}l{-9 * dy} {-9 * dx}"
        self._paths.append(f'<path d="M{self._at(x, y)}{sides}z" fill="{colour}"/>')

    def plus(self, centre: Point, radius: float = 8, colour: str = MUTED) -> None:
        arm = 0.55 * radius
        x, y = centre[0], self._stretch * centre[1]
        self._paths.append(
            f'<circle cx="{x:.4g}" cy="{y:.4g}" r="{radius:g}" fill="{PAPER}" stroke="{colour}"/>'
            f'<path d="M{x - arm:.4g} {y:.4g}h{2 * arm:.3g}m{-arm:.3g} {-arm:.3g}v{2 * arm:.3g}" '
            f'stroke="{INK}" stroke-width="1.5"/>'
        )

    def ribbon(
        self,
        start: Point,
        end: Point,
        thickness: float,
        colour: str,
        opacity: float,
        pick: str = "",
    ) -> None:
        """From left to right, between the middles of its two ends."""
        (x0, y0), (x1, y1), half = start, end, thickness / 2
        middle, at = (x0 + x1) / 2, self._at
        over = f"C{at(middle, y0 - half)} {at(middle, y1 - half)} {at(x1, y1 - half)}"
        back = f"C{at(middle, y1 + half)} {at(middle, y0 + half)} {at(x0, y0 + half)}"
        self._paths.append(
            f'<path d="M{at(x0, y0 - half)}{over}v{self._stretch * thickness:.3g}{back}z" '
            f'fill="{colour}" fill-opacity="{opacity:g}"{_attributes({"data_pick": pick})}/>'
        )

    def lines(
        self, pairs: Sequence[tuple[Point, Point]], colour: str, width: float, opacity: float
    ) -> None:
        moves = "".join(f"M{self._at(*a)}L{self._at(*b)}" for a, b in pairs)
        self._paths.append(
            f'<path d="{moves}" stroke="{colour}" stroke-width="{width:.3g}" '
            f'stroke-opacity="{opacity:.2g}"/>'
        )

    def cells(self, centre: Point, size: Point, numbers: Numbers, reach: float, shows: str) -> None:
        """A matrix, darker for larger numbers up to ±`reach`. What is not finite stays blank."""
        (rows, columns), (width, height) = numbers.shape, size
        levels = np.where(np.isfinite(numbers), numbers, 0) * (SHADES / reach)
        by_level = defaultdict(list)
        flat = levels.round().clip(-SHADES, SHADES).astype(int).ravel().tolist()
        for level, stroke in zip(flat, _strokes(rows, columns), strict=True):
            by_level[level].append(stroke)
        by_level.pop(0, None)
        shaded = "".join(
            f'<path d="{"".join(strokes)}" stroke="{MODEL if level > 0 else NEGATIVE}" '
            f'stroke-opacity="{abs(level) / SHADES:.2f}"/>'
            for level, strokes in by_level.items()
        )
        corner = self._at(centre[0] - width / 2, centre[1] - height / 2 + height / rows / 2)
        scale = f"{width / columns:.4g} {self._stretch * height / rows:.4g}"
        self._paths.append(
            f'<g data-shows="{shows}" transform="translate({corner})scale({scale})" '
            f'stroke-width="1" shape-rendering="crispEdges"><rect y="-.5" width="{columns}" '
            f'height="{rows}" fill="{PANEL}"/>{shaded}</g>'
        )

    def vector(
        self, centre: Point, size: Point, numbers: Numbers, reach: float, shows: str
    ) -> None:
        """A strip that runs down, and goes on in the next column after 16 numbers."""
        numbers = numbers[:: math.ceil(len(numbers) / strip_holds(size[0]))]
        columns = math.ceil(len(numbers) / 16)
        rows = math.ceil(len(numbers) / columns)
        padded = np.zeros(rows * columns, np.float32)
        padded[: len(numbers)] = numbers
        self.cells(centre, size, padded.reshape(columns, rows).T, reach, shows)

    def bars(self, left: Point, width: float, heights: Numbers, shows: str) -> None:
        """Side by side along a line that starts at `left`: up if positive, down if negative."""
        if (pool := math.ceil(len(heights) / 2048)) > 1:  # each bar is then the longest of its pool
            pools = np.pad(heights, (0, -len(heights) % pool)).reshape(-1, pool)
            heights = pools[range(len(pools)), np.abs(pools).argmax(axis=1)]
        pitch = width / len(heights)
        strokes = {MODEL: "", NEGATIVE: ""}
        for index, height in enumerate(heights.tolist()):
            strokes[MODEL if height > 0 else NEGATIVE] += f"M{index} 0v{-height:.3g}"
        paths = "".join(f'<path d="{d}" stroke="{ink}"/>' for ink, d in strokes.items() if d)
        start, scale = self._at(left[0] + pitch / 2, left[1]), f"{pitch:.5g} {self._stretch}"
        self._paths.append(
            f'<g data-shows="{shows}" stroke-width="{0.75 if pitch > 3 else 1}" '
            f'transform="translate({start})scale({scale})">{paths}</g>'
        )

    def chart(self, name: str, finding: str, numbers: Callable[[], dict[str, Any]]) -> Chart:
        size = (self.size[0], round(self._stretch * self.size[1]))
        panels = _attributes({"data_panels": self._panels or ""})
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size[0]} {size[1]}" '
            f'font-family="{SANS}" stroke-width="1.2"{panels}>'
            f"{''.join((*self._boxes, *self._paths, *self._labels))}</svg>"
        )
        layout = {"xaxis": HIDDEN, "yaxis": HIDDEN, "margin": dict.fromkeys("lrtb", 0)}
        return Chart(name, finding, [], layout, numbers, size, svg=svg)
