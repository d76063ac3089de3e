"""Pieces that several charts share."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gptcore.figures.theme import (
    EDGE,
    INK,
    MAGNITUDE,
    MODEL,
    MONO,
    MUTED,
    PAPER,
    Spec,
    glyphs,
    plain,
    tinted,
)
from gptcore.text import glyph

HIDDEN: Spec = {"visible": False, "fixedrange": True}


@dataclass(frozen=True)
class Panel:
    """Traces on one pair of axes."""

    data: list[Spec]
    x: Spec
    y: Spec
    title: str = ""
    layout: Spec = field(default_factory=dict)


def arrange(
    panels: Sequence[Panel], shares: Sequence[float] = (), gap: float = 0.09, legend: bool = False
) -> tuple[list[Spec], Spec]:
    """Panels side by side. (`make_subplots` would take longer than the rest of a rerun.)"""
    shares = shares or [1] * len(panels)
    unit = (1 - gap * (len(panels) - 1)) / sum(shares)
    top = 0.91 if any(panel.title for panel in panels) else 1
    data: list[Spec] = []
    layout: Spec = {"annotations": [], "showlegend": legend}
    if legend:
        layout["margin"] = {"l": 64, "r": 12, "t": 32, "b": 48}
    left, named = 0.0, set()
    for index, (panel, share) in enumerate(zip(panels, shares, strict=True)):
        n = str(index + 1) if index else ""
        for trace in panel.data:
            name = trace.get("name")
            listed = {"showlegend": bool(name) and name not in named}
            data.append(trace | listed | {"xaxis": f"x{n}", "yaxis": f"y{n}"})
            named.add(name)
        right = min(1.0, left + share * unit)
        layout[f"xaxis{n}"] = panel.x | {"domain": [left, right], "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = panel.y | {"domain": [0, top], "anchor": f"x{n}"}
        layout |= panel.layout
        if panel.title:
            layout["annotations"].append({
                "text": f"<b>{panel.title}</b>", "showarrow": False, "font": {"size": 15},
                "xref": "paper", "x": (left + right) / 2, "xanchor": "center",
                "yref": "paper", "y": top, "yanchor": "bottom", "yshift": 2,
            })  # fmt: skip
        left = right + gap
    return data, layout


def titled(text: str, colour: str = MUTED, **axis: Any) -> Spec:
    return {"title": {"text": text, "font": {"color": colour}}, **axis}


def ticks(labels: Sequence[str], size: int = 14, font: str | None = None) -> Spec:
    """Labels at whole positions: as categories, repeated characters would collapse."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "tickfont": {"size": size} | ({"family": font} if font else {}),
        "showgrid": False,
    }


def line(x: Any, y: Any, name: str, colour: str, dash: str = "solid", width: float = 3) -> Spec:
    return {
        "type": "scatter", "mode": "lines", "x": x, "y": y, "name": name,
        "line": {"color": colour, "dash": dash, "width": width},
    }  # fmt: skip


def level(value: float, span: Sequence[float], name: str, dash: str = "dash") -> Spec:
    """A horizontal reference line."""
    return line(list(span), [value, value], name, MUTED, dash, 1.5) | {"hoverinfo": "skip"}


def words(x: Any, y: Any, text: Sequence[str], at: Any = "middle center", **font: Any) -> Spec:
    # Plotly removes an empty label's element, and does not put it back when the label returns.
    labels = [label or "\xa0" for label in text]
    return {
        "type": "scatter", "mode": "text", "x": x, "y": y, "text": labels, "textposition": at,
        "textfont": font, "hoverinfo": "skip", "cliponaxis": False,
    }  # fmt: skip


def heatmap(z: NDArray[Any], high: float, title: str = "", **extra: Any) -> Spec:
    return {
        "type": "heatmap", "z": z, "zmin": 0, "zmax": high, "colorscale": MAGNITUDE,
        "hoverongaps": False, "showscale": bool(title), "colorbar": colour_bar(title),
        "hovertemplate": "row %{y}, column %{x}: %{z:.3g}<extra></extra>",
    } | extra  # fmt: skip


def colour_bar(title: str, **extra: Any) -> Spec:
    return {
        "title": {"text": title, "side": "right", "font": {"color": MUTED}},
        "thickness": 12, "outlinewidth": 0, "x": 1.005, "y": 0, "yanchor": "bottom", "len": 0.91,
    } | extra  # fmt: skip


def hatched(polygons: Sequence[Sequence[tuple[float, float]]], name: str) -> Spec:
    """Hatching marks what a mask hides, which no shade could be mistaken for."""
    inks = {"fgcolor": EDGE, "bgcolor": PAPER}
    points = [p for polygon in polygons for p in (*polygon, polygon[0], (None, None))]
    return {
        "type": "scatter", "mode": "lines", "name": name, "hoverinfo": "skip",
        "x": [x for x, _ in points], "y": [y for _, y in points], "line": {"width": 0},
        "fill": "toself",
        "fillpattern": {"shape": "/", "size": 7, "solidity": 0.15} | inks,
    }  # fmt: skip


def outline(left: float, top: float, right: float, bottom: float) -> Spec:
    xs, ys = [left, right, right, left, left], [top, top, bottom, bottom, top]
    return line(xs, ys, "", INK, width=2) | {"hoverinfo": "skip"}


def shaded_text(
    rows: Sequence[str], shades: Sequence[Any], high: float, colours: tuple[str, str], size: int
) -> list[Spec]:
    """One cell per character, shaded behind it."""
    z = np.full((len(rows), max(map(len, rows))), np.nan, dtype=np.float32)
    for index, row in enumerate(shades):
        z[index, : len(row)] = row
    xs = [x for row in rows for x in range(len(row))]
    ys = [y for y, row in enumerate(rows) for _ in row]
    scale = [[0, colours[0]], [1, colours[1]]]
    return [
        heatmap(z, high, colorscale=scale, xgap=1, ygap=4, hovertemplate="%{z:.3f}<extra></extra>"),
        words(xs, ys, glyphs("".join(rows)), family=MONO, size=size),
    ]


def wrapped(text: str, width: int) -> list[str]:
    """Break at newlines, and between words at `width` columns, keeping every space."""
    if any(unicodedata.east_asian_width(character) in "WF" for character in text):
        width = width * 6 // 10  # these are a full em wide, and the others 0.6
    shown = ["".join(c if c == " " else glyph(c) for c in part) for part in text.split("\n")]
    options: Spec = {"drop_whitespace": False, "break_on_hyphens": False}
    return [row for part in shown for row in textwrap.wrap(part, width, **options) or [""]]


def text_panel(text: str, width: int, height: int, title: str, size: int = 15) -> Panel:
    lines = wrapped(text.lstrip("\n"), width)[:height]
    return lines_panel(lines, height, title, size, colour=INK)


def _from_the_right(text: str) -> bool:
    kinds = Counter(map(unicodedata.bidirectional, text))
    return kinds["R"] + kinds["AL"] > kinds["L"]


def lines_panel(
    lines: Sequence[str], height: int, title: str, size: int, given: int = 0, colour: str = MODEL
) -> Panel:
    """The first `given` characters are a prompt, and the model wrote the others."""
    labels, is_leftward = [], _from_the_right("".join(lines))
    for text in lines:
        # Plotly drops the spaces at the start of a label; no-break spaces stay.
        parts = (text[: max(0, given)], text[max(0, given) :])
        prompt, written = (plain(part).replace(" ", "\xa0") for part in parts)
        label = f"<b>{tinted(prompt, INK)}</b>" * bool(prompt) + written
        labels.append(f"\u202b{label}\u202c" if is_leftward else label)  # embedded right to left
        given -= len(text)
    side = "middle left" if is_leftward else "middle right"
    trace = words([int(is_leftward)] * len(lines), list(range(len(lines))), labels, side)
    trace["textfont"] = {"family": MONO, "size": size, "color": colour}
    return Panel([trace], HIDDEN | {"range": [0, 1]}, HIDDEN | {"range": [height, -0.8]}, title)
