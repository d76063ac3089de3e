"""Two models that cut the text differently, each guessing what comes next."""

from collections.abc import Sequence
from dataclasses import dataclass

from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import Panel, arrange, ticks, titled
from gptcore.figures.theme import INK, MODEL, MONO, OTHER, glyphs, plain
from gptcore.text import shortened, visible


@dataclass(frozen=True)
class Guesses:
    model: str
    pieces: Sequence[str]  # the likeliest first
    probabilities: Sequence[float]


def guesses_compared(text: str, current: Guesses, pinned: Guesses) -> Chart:
    panels, rows = [], []
    for each, name, colour in (
        (current, current.model, MODEL),
        (pinned, f"Pinned: {pinned.model}", OTHER),
    ):
        bars = {
            "type": "bar", "orientation": "h", "x": each.probabilities, "marker": {"color": colour},
            "y": list(range(len(each.pieces))), "text": [f"{p:.3f}" for p in each.probabilities],
            "textposition": "outside", "textfont": {"color": INK}, "constraintext": "none",
            "cliponaxis": False, "hoverinfo": "skip",
        }  # fmt: skip
        y = ticks(glyphs(each.pieces), 16, MONO) | {"autorange": "reversed"}
        x = titled("probability", range=[0, 1.14], tickvals=[0, 0.5, 1])
        panels.append(Panel([bars], x, y, plain(shortened(name))))
        rows += [
            (name, visible(piece), p)
            for piece, p in zip(each.pieces, each.probabilities, strict=True)
        ]
    data, layout = arrange(panels, gap=0.16)
    layout["margin"] = {"l": 128, "r": 12, "t": 8, "b": 48}
    ours, theirs = (
        f"“{visible(g.pieces[0])}” ({g.probabilities[0]:.3f})" for g in (current, pinned)
    )
    finding = (
        f"After “{visible(shortened(text, 16))}” this model favours {ours} and the pinned one "
        f"{theirs}, each among its own tokens."
    )
    return Chart(
        "two-models",
        finding,
        data,
        layout,
        lambda: columns("model token probability", rows),
        (860, 280),
    )
