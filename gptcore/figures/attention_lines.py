"""One head's attention as lines from token to token, over a table of every head's habit."""

from collections.abc import Sequence
from html import unescape

import numpy as np

from gptcore.figures.attention import strongest
from gptcore.figures.canvas import Canvas, opens
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import (
    CHOSEN,
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MODEL_SOFT,
    MUTED,
    PANEL,
    PAPER,
    RIBBON,
    ROLE,
    glyphs,
)
from gptcore.flow import Numbers
from gptcore.heads import CLEAR, Habits
from gptcore.text import ISOLATES, visible

_SIZE = (968, 412)
_LEFT, _LEVELS = 62, 10
_FAINTEST = 0.02
_FILLS = {"induction": CHOSEN, "previous token": MODEL_SOFT, "first token": MODEL_FAINT}


def _habit_table(canvas: Canvas, habits: Habits, layer: int, head: int, top: float) -> None:
    """Layers run down, or across if there are many."""
    layers, heads, _ = habits.scores.shape
    is_turned = layers > 8
    (rows, down_name), (count, across_name) = ((layers, "layer"), (heads, "head"))[
        :: -1 if is_turned else 1
    ]
    across, down = (_SIZE[0] - _LEFT) / count, (_SIZE[1] - top - 18) / rows
    for column in range(1, count + 1):
        name = f"{across_name} {column}" if across > 60 else str(column)
        canvas.label((_LEFT + across * (column - 0.5), top + 7), name, 13, MUTED)
    if across <= 60:
        canvas.label((_LEFT - 8, top + 7), across_name, 13, MUTED, "left")
    for row in range(1, rows + 1):
        y, size = top + 18 + down * (row - 0.5), min(14, down - 2)
        canvas.label((_LEFT - 8, y), f"{down_name} {row}", min(13, size), MUTED, "left")
        for column in range(1, count + 1):
            at = (column, row) if is_turned else (row, column)
            centre, label = (_LEFT + across * (column - 0.5), y), habits.label(*at)
            with canvas.group(opens(layer=at[0], head=at[1])):
                fill = _FILLS[label[0]] if label else PANEL
                edge = INK if at == (layer, head) else fill
                canvas.box(centre, (across - 3, down - 2), "", fill, edge, radius=4)
                if label and across > 150:
                    canvas.label(centre, f"<b>{label[0]}</b> {label[1]:.2f}", size)
                elif label:
                    name = label[0].split()[0] if across > 64 else label[0][0].upper()
                    canvas.label(centre, name, size)
                elif across > 150:
                    canvas.label(centre, "no clear habit", size, MUTED)


def _slots(symbols: list[str]) -> tuple[list[float], float, bool]:
    """Each token's width, the type size, and whether the labels must stand upright to fit."""
    room, letters = _SIZE[0] - _LEFT, [len(unescape(s).strip(ISOLATES)) for s in symbols]
    if is_upright := max(letters) > 1 and sum(letters) > 110:
        letters = [1] * len(letters)
    unit = min(44.0 if max(letters) == 1 else 18.0, room / sum(letters))
    return (
        [unit * n for n in letters],
        min(14, (unit + 1.5) / 1.15) if is_upright else min(20, unit / 0.62),
        is_upright,
    )


def attention_lines(
    maps: Numbers,
    text: Sequence[str],
    layer: int,
    head: int,
    position: int,
    habits: Habits,
    written: int = 0,
) -> Chart:
    """The last `written` tokens are the model's own."""
    canvas, weights, symbols = (
        Canvas(_SIZE, 1),
        np.nan_to_num(maps[layer - 1, head - 1]),
        glyphs(text, 9),
    )
    widths, size, is_upright = _slots(symbols)
    table, half = _SIZE[1] - 18 - min(30 * len(maps), 156), 36 if is_upright else 14
    keys, queries = half, table - 30 - half
    xs = (_LEFT + np.cumsum(widths) - np.divide(widths, 2)).tolist()
    canvas.label((_LEFT - 8, keys), "<b>keys</b>", 14, ROLE["keys"], "left")
    canvas.label((_LEFT - 8, queries), "<b>queries</b>", 14, ROLE["queries"], "left")
    for place, (x, room) in enumerate(zip(xs, widths, strict=True)):
        is_chosen, is_written = place == position, place >= len(text) - written
        ink = MODEL if is_written else INK
        canvas.label((x, keys), symbols[place], size, ink, mono=True, upright=is_upright)
        with canvas.group(opens(position=place), data_lane=place):
            fill = INK if is_chosen else MODEL_FAINT if is_written else PANEL
            canvas.box((x, queries), (room - 1, 2 * half), "", fill, "none")
            ink = PAPER if is_chosen else ink
            canvas.label((x, queries), symbols[place], size, ink, mono=True, upright=is_upright)
        levels = np.where(weights[place] >= _FAINTEST, np.ceil(weights[place] * _LEVELS), 0)
        with canvas.group(data_lane=place, data_feeds=place, data_shows=f"lines {place}"):
            for level in set(levels.tolist()) - {0}:
                starts = [(xs[key], keys + half) for key in np.flatnonzero(levels == level)]
                ends, share = [(start, (x, queries - half)) for start in starts], level / _LEVELS
                width = min(room / 3, 1 + 4 * share) * (1 + 0.5 * is_chosen)
                canvas.lines(ends, INK if is_chosen else RIBBON, width, share)
    key = f"Stronger lines: more attention. Below, heads that give {CLEAR:.0%} or more to a habit: "
    canvas.label(
        (2, table - 17),
        key + ", ".join(f"<b>{h[0].upper()}</b>{h[1:]}" for h in _FILLS),
        13,
        MUTED,
        "right",
    )
    if written:
        canvas.label((_SIZE[0] - 2, table - 17), "blue: one random sample", 13, MODEL, "left")
    canvas.path((0, table - 4), (_SIZE[0], table - 4), colour=EDGE, width=0.5)
    _habit_table(canvas, habits, layer, head, table)

    finding = strongest(maps[layer - 1, head - 1, position], text, layer, head, position)
    rows = [
        (query, visible(text[query]), key, visible(text[key]), float(weights[query, key]))
        for query in range(len(text))
        for key in range(query + 1)
    ]
    names = "query query_character key key_character weight"
    return canvas.chart("attention-lines", finding, lambda: columns(names, rows))
