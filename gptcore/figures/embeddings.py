"""The embeddings, labelled with their characters: as a map, and as the tables that they are."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gptcore.embeddings import TokenMap
from gptcore.figures.canvas import Canvas, opens, reach_of
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import (
    CHOSEN,
    EDGE,
    INK,
    MODEL,
    MUTED,
    NEGATIVE,
    PANEL,
    PAPER,
    SERIES,
    glyph_of,
    tinted,
)
from gptcore.figures.worked import SIZE, signed
from gptcore.flow import Numbers
from gptcore.text import visible
from gptcore.tokens import Tokens

_KINDS = {
    "vowel": SERIES[1],
    "other letter": SERIES[0],
    "capital": SERIES[2],
    "no letter": SERIES[3],
}


def _colour(piece: str) -> str:
    character = piece.strip()[:1]
    if not character.isalpha():
        return _KINDS["no letter"]
    return _KINDS[
        "capital" if character.isupper() else "vowel" if character in "aeiou" else "other letter"
    ]


def _spread_out(spots: Numbers, widths: list[float], room: tuple[float, float]) -> Numbers:
    """For each spot, the nearest place where its label covers no earlier one."""
    xs, ys = np.meshgrid(*(np.arange(10, side - 9, 3.0) for side in room))
    gap, placed = np.minimum(xs, room[0] - xs), []  # from each place to the next label or edge
    for (x, y), width in zip(spots, widths, strict=True):
        nearest = np.where(gap >= width / 2, np.hypot(xs - x, ys - y), np.inf).argmin()
        placed.append(at := (xs.flat[nearest], ys.flat[nearest]))
        gap = np.where(
            np.abs(ys - at[1]) < 19, np.minimum(gap, np.abs(xs - at[0]) - width / 2), gap
        )
    return np.array(placed, np.float32)


def _draw_map(
    canvas: Canvas, left: float, width: float, each: TokenMap, vocabulary: Tokens
) -> None:
    room, top, order, chosen = (width, 306.0), 26, each.tokens, each.tokens[0]
    size = 17 if vocabulary.is_characters else 14
    widths = [5 + 0.6 * size * min(9, len(vocabulary[token])) for token in order]
    canvas.box((left + width / 2, top + room[1] / 2), room, "", PAPER, EDGE, radius=8)
    points = each.points
    low, high = points.min(axis=0), points.max(axis=0)
    spots = 16 + (points - low) / (high - low).clip(min=1e-9) * np.subtract(room, 32)
    spots, places = (each + (left, top) for each in (spots, _spread_out(spots, widths, room)))
    for token, wide, spot, place in zip(
        order, widths, spots.tolist(), places.tolist(), strict=True
    ):
        if math.dist(spot, place) > 5:
            canvas.lines([(spot, place)], EDGE, 1, 0.7)
        with canvas.group(opens(token=vocabulary[token])):
            fill = CHOSEN if token == chosen else "none"
            edge = INK if token == chosen or token in each.neighbours else "none"
            canvas.box(place, (wide + 2, 19), "", fill, edge, radius=5)
            symbol = f"<b>{glyph_of(vocabulary[token], 9)}</b>"
            canvas.label(place, symbol, size, _colour(vocabulary[token]), mono=True)
    canvas.label((left, 358), "Nearest:", 14, side="right")
    pitch = min(170.0, (width - 60) / 5)
    for rank, token in enumerate(each.neighbours):
        x = left + 60 + pitch * (rank + 0.5)
        canvas.box((x, 358), (pitch - 6, 30), "", PANEL, PANEL, opens(token=vocabulary[token]), 6)
        symbol = tinted(
            f"<b>{glyph_of(vocabulary[token], int(pitch / 17))}</b>", _colour(vocabulary[token])
        )
        canvas.label(
            (x, 358),
            f"{symbol}  {signed(each.likeness[token], 2)}",
            15 if pitch > 90 or vocabulary.is_characters else 12,
        )


def embedding_map(maps: Mapping[str, TokenMap], vocabulary: Tokens, is_trained: bool) -> Chart:
    canvas, width = Canvas(SIZE, 1), (SIZE[0] + 20) / len(maps) - 22
    for index, (name, each) in enumerate(maps.items()):
        left = 1 + index * (width + 22)
        kept = tinted(f"these two directions hold {each.kept:.0%} of the variance", MUTED)
        canvas.label((left, 11), f"<b>{name}</b>  {kept}", 14, side="right")
        _draw_map(canvas, left, width, each, vocabulary)
        canvas.panel(left - 1, left + width + 1, 0, 380)
    key = "   ".join(tinted(f"<b>{kind}</b>", colour) for kind, colour in _KINDS.items())
    key = tinted("By first letter:  ", MUTED) * (not vocabulary.is_characters) + key
    canvas.label((1, 398), key, 14, side="right")
    some = f"The {len(each.tokens)} nearest and most used are drawn. " * (
        len(vocabulary) > len(each.tokens)
    )
    canvas.label(
        (SIZE[0] - 2, 398), f"{some}Nearness is the cosine of whole rows.", 13, MUTED, "left"
    )

    def nearest(each: TokenMap) -> str:
        token = each.neighbours[0]
        return f"“{visible(vocabulary[token])}” ({signed(each.likeness[token], 2)})"

    (*before, now), symbol = maps.values(), visible(vocabulary[each.tokens[0]])
    finding = f"The token embedding nearest to that of “{symbol}” is {nearest(now)}"
    finding += (
        f"; untrained, it is {nearest(before[0])}."
        if before
        else "."
        if is_trained
        else ", by chance: it is untrained."
    )
    rows = [
        (name, visible(vocabulary[token]), *point, float(each.likeness[token]))
        for name, each in maps.items()
        for token, point in zip(each.tokens, each.points.tolist(), strict=True)
    ]
    return canvas.chart(
        "embedding-map", finding, lambda: columns("model character x y cosine", rows)
    )


def tables(
    tokens: Numbers,
    head: Numbers | None,
    positions: Numbers | None,
    vocabulary: Tokens,
    shown: Sequence[int],
) -> Chart:
    """Each row of a table is drawn as a column. `head` is None if it is the token embedding."""
    canvas, (count, width) = Canvas(SIZE, 1), tokens.shape
    first = "Token embedding" + " = output head, one matrix" * (head is None)
    named = {first: tokens, "Output head": head, "Position embedding": positions}
    drawn = {name: table for name, table in named.items() if table is not None}
    pitch, stride = SIZE[1] / len(drawn), math.ceil(width / 64)
    for index, (name, table) in enumerate(drawn.items()):
        top, is_positions = pitch * index, table is positions
        rows = list(range(min(len(table), 128))) if is_positions else list(shown)
        part = f", {len(rows)} rows" * (len(rows) < len(table))
        part += f", 1 column in {stride}" * (stride > 1)
        whose = "their " * (len(rows) < len(table))
        about = tinted(
            f"{table.shape}, on its side{part}; {whose}std {table[rows].std():.3g}", MUTED
        )
        ink = MODEL if head is None and not is_positions else INK
        canvas.label((2, top + 10), f"{tinted(f'<b>{name}</b>', ink)}  {about}", 15, side="right")
        cells, across = table[rows, ::stride].T, (SIZE[0] - 4) / len(rows)
        canvas.cells(
            (SIZE[0] / 2, top + pitch / 2),
            (SIZE[0] - 4, pitch - 46),
            cells,
            reach_of(cells),
            name[:5],
        )
        for place, row in enumerate(rows):
            at = (2 + across * (place + 0.5), top + pitch - 13)
            if not is_positions:
                canvas.label(
                    at,
                    glyph_of(vocabulary[row], 7),
                    14 if vocabulary.is_characters else 12,
                    mono=True,
                )
            elif row % math.ceil(len(rows) / 16) == 0:
                canvas.label(at, str(row), 13, MUTED)
    canvas.label(
        (SIZE[0] - 2, 10),
        f"{tinted('below 0', NEGATIVE)}, {tinted('above 0', MODEL)}",
        14,
        side="left",
    )
    size = f"{count:,} rows of {width} numbers"
    finding = (
        f"With weight tying, the same {size} turn an id into a vector and a vector into logits."
        if head is None
        else f"The token embedding and the output head each have {size}."
    )
    finding += " No position embedding is added." * (positions is None)

    def numbers() -> dict[str, object]:
        labels = [
            (name.partition(" =")[0], str(row) if table is positions else visible(vocabulary[row]))
            for name, table in drawn.items()
            for row in (range(len(table)) if table is positions else shown)
        ]
        whole = np.concatenate([t if t is positions else t[list(shown)] for t in drawn.values()])
        return columns("table row", labels) | {str(i): c for i, c in enumerate(whole.T, 1)}

    return canvas.chart("embedding-tables", finding, numbers)
