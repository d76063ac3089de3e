"""A figure with its finding and its numbers, ready for a page, a slide or a notebook."""

import base64
import json
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np

from gptcore.figures.theme import BASE_LAYOUT, MUTED, Spec, plain
from gptcore.text import isolated

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

SLIDE = (960, 540)  # drawn at twice this size, so 14 px type is 28 px on a 1920 × 1080 slide
PICTURE = (920, 400)


@dataclass(frozen=True)
class Fact:
    """A labelled figure under a chart."""

    label: str
    value: str
    tone: str = ""  # "pass" or "fail"
    action: str = ""  # the name of a button to show in it
    is_code: bool = False


@dataclass(frozen=True)
class Strip:
    """A text above a chart, in which one character is chosen."""

    text: Sequence[str]
    position: int
    setting: str = "position"
    shades: Sequence[float] = ()  # from 0 to 1
    dims_future: bool = True


@dataclass(frozen=True, repr=False, eq=False)
class Chart:
    """Held as plain dictionaries: validating a Plotly figure costs more than the model does."""

    name: str
    finding: str
    data: list[Spec]
    layout: Spec
    numbers: Callable[[], dict[str, Any]]  # called only when someone wants the table
    min_size: tuple[int, int] = (380, 260)  # in less room, the page scales it down
    svg: str = ""  # a diagram has this in place of data
    footer: str = ""
    facts: Sequence[Fact] = ()
    strip: Strip | None = None

    def __post_init__(self) -> None:
        quoted = re.sub("(?<=“)[^”]+(?=”)", lambda words: isolated(words[0]), self.finding)
        object.__setattr__(self, "finding", quoted)

    def spec(self) -> Spec:
        return {"data": self.data, "layout": BASE_LAYOUT | self.layout}

    def picture(self) -> Spec:
        """The figure with no words around it."""
        layout = BASE_LAYOUT | self.layout | {"width": PICTURE[0], "height": PICTURE[1]}
        if self.svg:
            source = f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"
            middle = {"x": 0.5, "y": 0.5, "xanchor": "center", "yanchor": "middle"}
            layout["images"] = [{"source": source, "sizex": 1, "sizey": 1} | middle]
        return {"data": self.data, "layout": layout}

    def slide(self, footer: str = "", titled: bool = True) -> Spec:
        """The figure standing alone, with the finding as its title."""
        layout = self.picture()["layout"]
        size, columns = (20, 84) if len(self.finding) <= 160 else (17, 100)
        columns -= min(30, sum(east_asian_width(c) in "WF" for c in self.finding))
        lines = textwrap.wrap(self.finding * titled, columns)
        small_print = textwrap.wrap(footer or self.footer, 160)
        margin = layout["margin"]
        note = {
            "text": "<br>".join(map(plain, small_print)), "showarrow": False, "align": "left",
            "xref": "paper", "x": 0, "xanchor": "left", "xshift": -margin["l"],
            "yref": "paper", "y": 0, "yanchor": "top", "yshift": -margin["b"] - 8,
            "font": {"size": 11, "color": MUTED},
        }  # fmt: skip
        layout |= {
            "width": SLIDE[0],
            "height": SLIDE[1],
            "title": {
                "text": "<br>".join(f"<b>{plain(line)}</b>" for line in lines),
                "font": {"size": size},
                "x": 0.022, "xanchor": "left", "y": 0.93, "yanchor": "bottom",
            } | ({"y": 0.935, "yanchor": "top"} if len(lines) > 1 else {}),
            "margin": {
                "l": margin["l"] + 20,
                "r": margin["r"] + 20,
                "t": margin["t"] + 30 + round(1.3 * size) * len(lines),
                "b": margin["b"] + 20 + 14 * len(small_print),
            },
            "annotations": [*layout.get("annotations", []), note],
        }  # fmt: skip
        return {"data": self.data, "layout": layout}

    def plotly(self, footer: str = "") -> "go.Figure":
        import plotly.graph_objects as go

        return go.Figure(self.slide(footer))

    def show(self) -> None:
        self.plotly().show()

    def table(self) -> "pd.DataFrame":
        import pandas as pd  # slow to import, and only exports need it

        return pd.DataFrame(self.numbers())

    def csv(self) -> str:
        """With a BOM for Excel, and an apostrophe before text that could pass for a formula."""
        formula = ("=", "+", "-", "@", "\t", "\r")
        table = self.table()
        for column in table.select_dtypes(exclude="number"):
            table[column] = [
                f"'{cell}" if isinstance(cell, str) and cell.startswith(formula) else cell
                for cell in table[column]
            ]
        return "\ufeff" + str(table.to_csv(index=False, lineterminator="\n"))

    def __repr__(self) -> str:
        return f"Chart({self.name}: {self.finding})"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        figure = self.plotly()
        drawn = figure._repr_mimebundle_(**options)
        return dict(drawn or {"application/vnd.plotly.v1+json": json.loads(figure.to_json())})


def to_json(value: object) -> str:
    """Arrays go in Plotly's compact binary form, which also carries NaN."""

    def typed_array(array: Any) -> Spec:
        data = np.ascontiguousarray(array, dtype="<f4")
        shape = ",".join(map(str, data.shape))
        return {"dtype": "f4", "shape": shape, "bdata": base64.b64encode(data.tobytes()).decode()}

    return json.dumps(value, default=typed_array, separators=(",", ":"), allow_nan=False)


def columns(names: str, rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    return {name: [row[i] for row in rows] for i, name in enumerate(names.split())}
