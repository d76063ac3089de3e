"""How far an edit reaches."""

import math

import numpy as np

from gptcore.figures.chart import Chart
from gptcore.figures.parts import Panel, arrange, colour_bar, hatched, heatmap, line, titled, words
from gptcore.figures.theme import AFTER, AXIS, BEFORE, FAIL, MONO, MUTED, OTHER, Spec, glyphs
from gptcore.results import Causality, Influence
from gptcore.text import symbols_of
from gptcore.tokens import Tokens

_ZERO_AT = -7  # exact zero gets a rung of its own, below a log scale that starts at 1e-6


def _height(change: float) -> float:
    return max(math.log10(change) - _ZERO_AT, 0.7) if change else 0.0


def _marks(result: Causality, places: list[int], name: str, marker: Spec) -> Spec:
    return {
        "type": "scatter", "mode": "markers", "name": name, "marker": marker, "x": places,
        "y": [_height(result.changes[i]) for i in places], "hoverinfo": "text",
        "hovertext": [f"position {i}: {result.changes[i]:.3g}" for i in places],
    }  # fmt: skip


def change_panel(result: Causality, healthy: Causality | None = None, size: int = 9) -> Panel:
    length, edit = len(result.ids), result.position
    moved = result.moved
    groups = [
        ([i for i in range(edit) if i not in moved], "before the edit", BEFORE, "circle"),
        (moved, "leaked", FAIL, "x"),
        (list(range(edit, length)), "from the edit on", AFTER, "diamond"),
    ]
    top = max(8.0, _height(max(result.changes)) + 0.6)
    data = [line([edit, edit], [0, top], "", MUTED, "dot", 1.5) | {"hoverinfo": "skip"}]
    if healthy:
        marker = {"color": OTHER, "symbol": "square-open", "size": size + 1}
        data.append(_marks(healthy, list(range(length)), "healthy model", marker))
    data += [
        _marks(result, places, name, {"color": colour, "symbol": symbol, "size": size})
        for places, name, colour, symbol in groups
        if places
    ]
    powers = range(-5, math.ceil(top) + _ZERO_AT + 1)
    rungs = [power for power in powers if power % 2] if healthy else list(powers)
    y = titled(
        "largest logit change",
        tickvals=[0, *(power - _ZERO_AT for power in rungs)],
        ticktext=["<b>0</b>", *(f"1e{p}" if p < 0 else f"{10**p:,}" for p in rungs)],
        range=[-0.5, top],
    )
    return Panel(data, titled("position", AXIS["T"], range=[-0.8, length - 0.2]), y)


def causality(result: Causality, vocabulary: Tokens | None = None) -> Chart:
    length = len(result.ids)
    panel = change_panel(result, size=10 if length <= 64 else 7)
    panel.y["ticktext"][0] = "<b>exactly 0</b>"
    numbers: Spec = {"position": range(length), "largest_logit_change": result.changes}
    edit = f"id {result.ids[result.position]} → {result.replacement}"
    if vocabulary:
        text = vocabulary.pieces(result.ids)
        numbers["character"] = symbols_of(text)
        edit = " → ".join(glyphs([text[result.position], vocabulary[result.replacement]]))
        font = {"family": MONO, "size": 16 if length <= 72 else 11}
        room = 1 if vocabulary.is_characters else int(860 / length / 8.6)
        font |= {} if room == 1 else {"size": 14}
        if room >= 4 or vocabulary.is_characters:
            labels = glyphs(text, min(12, room))
            text_row = words(list(range(length)), [-0.9] * length, labels, **font)
            panel.data.append(text_row | {"meta": "wide only"})  # a phone has the strip above
        panel.y["range"][0] = -1.5
    side = "middle left" if result.position > length / 2 else "middle right"
    panel.data.append(
        words([result.position], [1], [f"\xa0edit: <b>{edit}</b>\xa0"], side, size=16)
    )
    data, layout = arrange([panel], legend=True)
    layout["margin"] = {"l": 96, "r": 12, "t": 32, "b": 48}
    layout["meta"] = {"phone_width": 480}
    finding = f"{result.verdict.value}. {result.summary}"
    pitch = 100 if vocabulary and not vocabulary.is_characters else 10
    width = max(480, min(970 if pitch > 10 else 920, 110 + pitch * length))
    return Chart("causality", finding, data, layout, lambda: numbers, (width, 280))


def influence(result: Influence) -> Chart:
    length, changes = len(result.ids), result.changes
    with np.errstate(divide="ignore"):
        z = np.where(changes > 0, np.log10(changes), np.nan)
    bar = colour_bar(
        "largest logit change",
        tickvals=[-4, -3, -2, -1, 0],
        ticktext=["1e-4", "1e-3", "1e-2", "0.1", "1"],
    )
    hover = "edit %{y} → position %{x}: 10^%{z:.1f}<extra></extra>"
    last = length - 0.5
    data = [heatmap(z, 0.5, "change", zmin=-4.5, colorbar=bar, hovertemplate=hover)]
    if result.passed:
        data.append(hatched([[(-0.5, 0.5), (-0.5, last), (last - 1, last)]], "exactly 0"))
    data.append(
        line([-0.5, last - 1], [0.5, last], "below this line: before the edit", BEFORE, "dash", 2)
        | {"hoverinfo": "skip"}
    )
    x = titled("position whose logits are watched", AXIS["T"], range=[-0.5, last])
    y = titled("position edited", AXIS["T"], range=[last, -0.5], showgrid=False)
    data, layout = arrange([Panel(data, x, y)], legend=True)
    layout["margin"] = {"l": 64, "r": 92, "t": 32, "b": 48}
    edited, watched = np.indices(changes.shape).reshape(2, -1)
    numbers = {"edited": edited, "watched": watched, "largest_logit_change": changes.ravel()}
    finding = f"{result.verdict.value}. {result.summary}"
    return Chart("influence-map", finding, data, layout, lambda: numbers, (480, 280))
