"""One head's attention as lines from token to token, over a table of every head's habit."""

import numpy as np

from gptcore.figures.attention import strongest
from gptcore.figures.canvas import Canvas, opens
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import (
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MUTED,
    PANEL,
    PAPER,
    RIBBON,
    ROLE,
    glyphs,
)
from gptcore.flow import Numbers
from gptcore.heads import CLEAR, Habits
from gptcore.text import visible

_SIZE = (968, 412)
_LEFT, _LEVELS = 62, 10
_FAINTEST = 0.02


def _habit_table(canvas: Canvas, habits: Habits, layer: int, head: int, top: float) -> None:
    layers, heads, _ = habits.scores.shape
    across, down = (_SIZE[0] - _LEFT) / heads, (_SIZE[1] - top - 18) / layers
    for number in range(1, heads + 1):
        name = f"head {number}" if across > 60 else str(number)
        canvas.label((_LEFT + across * (number - 0.5), top + 7), name, 13, MUTED)
    for row in range(1, layers + 1):
        y = top + 18 + down * (row - 0.5)
        canvas.label((_LEFT - 8, y), f"layer {row}", 13, MUTED, "left")
        for number in range(1, heads + 1):
            centre, label = (_LEFT + across * (number - 0.5), y), habits.label(row, number)
            is_clear = label[1] >= CLEAR
            with canvas.group(opens(layer=row, head=number)):
                fill = MODEL_FAINT if is_clear else PANEL
                edge = INK if (row, number) == (layer, head) else fill
                canvas.box(centre, (across - 4, down - 3), "", fill, edge, radius=5)
                name = label[0] if across > 150 else label[0][: 5 if across > 70 else 4].strip()
                name = f"<b>{name}</b>" if is_clear else name
                score, size = f" {label[1]:.2f}" * (across > 70), 14 if down > 20 else 12
                canvas.label(centre, name + score, size, MODEL if is_clear else MUTED)


def attention_lines(
    maps: Numbers, text: str, layer: int, head: int, position: int, habits: Habits, written: int = 0
) -> Chart:
    """The last `written` characters are the model's own."""
    canvas, weights, symbols = (
        Canvas(_SIZE, 1),
        np.nan_to_num(maps[layer - 1, head - 1]),
        glyphs(text),
    )
    table = _SIZE[1] - 18 - min(30 * len(maps), 144)
    pitch, keys, queries = min(44.0, (_SIZE[0] - _LEFT) / len(text)), 14.0, table - 44.0
    xs, size = [_LEFT + pitch * (i + 0.5) for i in range(len(text))], min(20, pitch / 0.62)
    canvas.label((_LEFT - 8, keys), "<b>keys</b>", 14, ROLE["keys"], "left")
    canvas.label((_LEFT - 8, queries), "<b>queries</b>", 14, ROLE["queries"], "left")
    for place, x in enumerate(xs):
        is_chosen, is_written = place == position, place >= len(text) - written
        ink = MODEL if is_written else INK
        canvas.label((x, keys), symbols[place], size, ink, mono=True)
        with canvas.group(opens(position=place), data_lane=place):
            fill = INK if is_chosen else MODEL_FAINT if is_written else PANEL
            canvas.box((x, queries), (pitch - 1, 28), "", fill, "none")
            canvas.label((x, queries), symbols[place], size, PAPER if is_chosen else ink, mono=True)
        row = weights[place]
        levels = np.where(row >= _FAINTEST, np.ceil(row * _LEVELS), 0).astype(int)
        with canvas.group(data_lane=place, data_feeds=place, data_shows=f"lines {place}"):
            for level in set(levels.tolist()) - {0}:
                ends = [
                    ((xs[key], keys + 14), (x, queries - 15))
                    for key in np.flatnonzero(levels == level)
                ]
                share = level / _LEVELS
                width = min(pitch / 3, 1 + 4 * share) * (1 + 0.5 * is_chosen)
                canvas.lines(ends, INK if is_chosen else RIBBON, width, share)
    if written:
        start = xs[max(0, len(text) - written)] - pitch / 2
        canvas.path((start, queries + 17), (xs[-1] + pitch / 2, queries + 17), colour=MODEL)
        canvas.label(
            (max(xs[-1] + pitch / 2, 660), queries + 28),
            "blue: written by the model",
            13,
            MODEL,
            "left",
        )
    key = f"Darker lines: more attention. Below: each head's top habit, blue from {CLEAR:.2f}."
    canvas.label((2, queries + 28), key, 12, MUTED, "right")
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
