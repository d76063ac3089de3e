"""The embeddings, labelled with their characters: as a map, and as the tables that they are."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gptcore.corpus import Vocabulary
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
    glyphs,
    tinted,
)
from gptcore.figures.worked import SIZE, signed
from gptcore.flow import Numbers
from gptcore.text import visible

MOST_LABELS = 72
_KINDS = {
    "vowel": SERIES[1],
    "other letter": SERIES[0],
    "capital": SERIES[2],
    "no letter": SERIES[3],
}
_CELL = (15, 19)  # the room that one label needs


def _colour(character: str) -> str:
    if not character.isalpha():
        return _KINDS["no letter"]
    return _KINDS[
        "capital" if character.isupper() else "vowel" if character in "aeiou" else "other letter"
    ]


def _spread_out(spots: Numbers, room: tuple[float, float]) -> Numbers:
    """For each spot, the nearest place where its label covers no earlier one."""
    xs, ys = np.meshgrid(*(np.arange(10, side - 9, 3.0) for side in room))
    free, placed = np.ones(xs.shape, bool), []
    for x, y in spots:
        nearest = np.where(free, np.hypot(xs - x, ys - y), np.inf).argmin()
        placed.append(at := (xs.flat[nearest], ys.flat[nearest]))
        free &= (np.abs(xs - at[0]) >= _CELL[0]) | (np.abs(ys - at[1]) >= _CELL[1])
    return np.array(placed, np.float32)


def _draw_map(
    canvas: Canvas,
    left: float,
    width: float,
    each: TokenMap,
    vocabulary: Vocabulary,
    order: list[int],
) -> None:
    room, top, chosen = (width, 306.0), 26, order[0]
    canvas.box((left + width / 2, top + room[1] / 2), room, "", PAPER, EDGE, radius=8)
    points = each.points[order]
    low, high = points.min(axis=0), points.max(axis=0)
    spots = 16 + (points - low) / (high - low).clip(min=1e-9) * np.subtract(room, 32)
    spots, places = (each + (left, top) for each in (spots, _spread_out(spots, room)))
    for token, spot, place in zip(order, spots.tolist(), places.tolist(), strict=True):
        if math.dist(spot, place) > 5:
            canvas.lines([(spot, place)], EDGE, 1, 0.7)
        with canvas.group(opens(token=vocabulary[token])):
            fill = CHOSEN if token == chosen else "none"
            edge = INK if token == chosen or token in each.neighbours else "none"
            canvas.box(place, (17, 19), "", fill, edge, radius=5)
            symbol = f"<b>{glyphs(vocabulary[token])[0]}</b>"
            canvas.label(place, symbol, 17, _colour(vocabulary[token]), mono=True)
    canvas.label((left, 358), f"Nearest “{glyphs(vocabulary[chosen])[0]}”", 14, side="right")
    pitch = min(90.0, (width - 84) / 5)
    for rank, token in enumerate(each.neighbours):
        x = left + 84 + pitch * (rank + 0.5)
        canvas.box((x, 358), (pitch - 6, 30), "", PANEL, PANEL, opens(token=vocabulary[token]), 6)
        symbol = tinted(f"<b>{glyphs(vocabulary[token])[0]}</b>", _colour(vocabulary[token]))
        canvas.label((x, 358), f"{symbol}  {signed(each.likeness[token], 2)}", 15)


def embedding_map(
    maps: Mapping[str, TokenMap], vocabulary: Vocabulary, chosen: int, common: Sequence[int]
) -> Chart:
    """`common` lists the ids from the most used down: those are the ones that get a label."""
    canvas, width = Canvas(SIZE, 1), (SIZE[0] + 20) / len(maps) - 22
    for index, (name, each) in enumerate(maps.items()):
        left = 1 + index * (width + 22)
        kept = tinted(f"these two directions hold {each.kept:.0%} of the variance", MUTED)
        canvas.label((left, 11), f"<b>{name}</b>  {kept}", 14, side="right")
        order = list(dict.fromkeys([chosen, *each.neighbours, *common]))[:MOST_LABELS]
        _draw_map(canvas, left, width, each, vocabulary, order)
    key = "   ".join(tinted(f"<b>{kind}</b>", colour) for kind, colour in _KINDS.items())
    canvas.label((1, 398), key, 14, side="right")
    some = f"The {MOST_LABELS} most used are drawn. " * (len(vocabulary) > MOST_LABELS)
    canvas.label(
        (SIZE[0] - 2, 398), f"{some}Nearness is the cosine of whole rows.", 13, MUTED, "left"
    )

    def nearest(each: TokenMap) -> str:
        token = each.neighbours[0]
        return f"“{visible(vocabulary[token])}” ({signed(each.likeness[token], 2)})"

    (*before, now), symbol = maps.values(), visible(vocabulary[chosen])
    finding = f"The token embedding nearest to that of “{symbol}” is {nearest(now)}"
    finding += (
        f"; untrained, it is {nearest(before[0])}." if before else ", by chance: it is untrained."
    )
    rows = [
        (name, visible(character), *each.points[token].tolist(), float(each.likeness[token]))
        for name, each in maps.items()
        for token, character in enumerate(vocabulary.characters)
    ]
    return canvas.chart(
        "embedding-map", finding, lambda: columns("model character x y cosine", rows)
    )


def tables(
    tokens: Numbers,
    head: Numbers | None,
    positions: Numbers | None,
    vocabulary: Vocabulary,
    shown: Sequence[int],
) -> Chart:
    """Each row of a table is drawn as a column. `head` is None if it is the token embedding."""
    canvas, (count, width) = Canvas(SIZE, 1), tokens.shape
    first = "Token embedding" + " = output head: one matrix, used twice" * (head is None)
    named = {first: tokens, "Output head": head, "Position embedding": positions}
    drawn = {name: table for name, table in named.items() if table is not None}
    pitch, stride = SIZE[1] / len(drawn), math.ceil(width / 64)
    for index, (name, table) in enumerate(drawn.items()):
        top, is_positions = pitch * index, table is positions
        rows = list(range(len(table))) if is_positions else list(shown)
        part = f", {len(rows)} rows of them" * (len(rows) < len(table))
        part += f", one column in {stride}" * (stride > 1)
        about = tinted(f"{table.shape}, on its side{part}; std {table.std():.3g}", MUTED)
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
                canvas.label(at, glyphs(vocabulary[row])[0], 14, mono=True)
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
        else f"The token embedding and the output head each have {size}: one row per character."
    )
    finding += " No position embedding is added." * (positions is None)

    def numbers() -> dict[str, object]:
        labels = [
            (name.partition(" =")[0], str(row) if table is positions else visible(vocabulary[row]))
            for name, table in drawn.items()
            for row in range(len(table))
        ]
        whole = np.concatenate(list(drawn.values()))
        return columns("table row", labels) | {str(i): c for i, c in enumerate(whole.T, 1)}

    return canvas.chart("embedding-tables", finding, numbers)
