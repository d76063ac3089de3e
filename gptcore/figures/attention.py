"""Attention weights: within a text, and from a translation to its source."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gptcore.config import require_whole
from gptcore.figures.chart import Chart
from gptcore.figures.parts import (
    HIDDEN,
    Panel,
    arrange,
    colour_bar,
    hatched,
    heatmap,
    line,
    outline,
    shaded_text,
    ticks,
    titled,
    words,
)
from gptcore.figures.theme import (
    AXIS,
    INK,
    MODEL_FAINT,
    MODEL_SOFT,
    MONO,
    MUTED,
    PAPER,
    ROLE,
    Spec,
    glyphs,
    plain,
)
from gptcore.grammar import NOUNS
from gptcore.seq2seq import RandomCrossAttention
from gptcore.text import symbols_of, visible
from gptcore.translator import Translation

Weights = NDArray[np.float32]
_OVERVIEW_CELLS, _MOST_LABELS, _RUNS = 24_000, 24, 16


def _head_of(maps: Weights, text: Sequence[str], layer: int, head: int, position: int) -> Weights:
    require_whole("The layer", layer, 1, maps.shape[0])
    require_whole("The head", head, 1, maps.shape[1])
    require_whole("The position", position, 0, len(text) - 1)
    weights: Weights = maps[layer - 1, head - 1]
    return weights


def owners_of(pieces: Sequence[str], width: int) -> list[int]:
    """For each cell of the text in lines of `width`, its token. -1 fills out a line."""
    owners: list[int] = []
    for token, piece in enumerate(pieces):
        if (room := -len(owners) % width) < len(piece):
            owners += [-1] * room
        owners += [token] * len(piece)
    return owners


def relative_weights(maps: Weights, layer: int, head: int, position: int) -> list[float]:
    """One character's weights as shares of the largest, with 0 where masked."""
    row = np.nan_to_num(maps[layer - 1, head - 1, position])
    return [round(share, 2) for share in (row / row.max()).tolist()]


def strongest(row: Weights, text: Sequence[str], layer: int, head: int, position: int) -> str:
    key = int(np.nanargmax(row))
    return (
        f"In layer {layer}, head {head}, “{visible(text[position])}” at {position} attends most to "
        f"“{visible(text[key])}” at {key} ({row[key]:.2f}); "
        f"an even spread would give {1 / np.isfinite(row).sum():.2f}."
    )


def _overview(maps: Weights, high: float, layer: int, head: int) -> Panel:
    """Every head as a tile. Long texts are pooled by maximum, so sharp lines survive."""
    layers, heads, length, _ = maps.shape
    pool = math.ceil(length / math.sqrt(_OVERVIEW_CELLS / (layers * heads)))
    starts = np.arange(0, length, pool)
    tiles = np.fmax.reduceat(np.fmax.reduceat(maps, starts, axis=2), starts, axis=3)
    side = len(starts)
    pitch = side + max(1, side // 10)
    mosaic = np.full((layers, pitch, heads, pitch), np.nan, dtype=np.float32)
    mosaic[:, :side, :, :side] = tiles.transpose(0, 2, 1, 3)
    # Tile (layer, head) is centred on whole coordinates, so a click rounds to its numbers.
    cell, half = 1 / pitch, side / pitch / 2
    first = 1 - half + cell / 2
    z = mosaic.reshape(layers * pitch, heads * pitch)
    silent = {"hovertemplate": "", "hoverinfo": "none", "hoverongaps": True, "meta": "overview"}
    data = [heatmap(z, high, x0=first, dx=cell, y0=first, dy=cell) | silent]
    if np.isnan(maps[0, 0]).any():
        corners = [(cell - half, -half), (half, -half), (half, half - cell)]
        places = [(h + 1, n + 1) for h in range(heads) for n in range(layers)]
        data.append(hatched([[(x + a, y + b) for a, b in corners] for x, y in places], "masked"))
    data.append(outline(head - half, layer - half, head + half, layer + half))
    x = titled("head", AXIS["H"], dtick=1, range=[0.5, heads + 0.5], tickangle=0)
    y = titled("layer", dtick=1 if layers <= 12 else 5, range=[layers + 0.5, 0.5], showgrid=False)
    return Panel(data, x, y, "Every attention head")


def _text_along(text: Sequence[str], size: int) -> Spec:
    """Each token on its own row or column, or if there are too many, each run of them."""
    runs = np.array_split(range(len(text)), len(text) if len(text) <= _MOST_LABELS else _RUNS)
    labels = glyphs(["".join(text[run[0] : run[-1] + 1]) for run in runs], 8)
    middles = [float(run.mean()) for run in runs]
    return ticks(labels, size, MONO) | {"tickvals": middles}


def self_attention(
    maps: Weights, text: Sequence[str], layer: int, head: int, position: int
) -> Chart:
    """All heads at a glance and one enlarged. Layers and heads count from 1."""
    weights, length = _head_of(maps, text, layer, head, position), len(text)
    last = length - 0.5
    hover = "query %{y:d} attends to key %{x:d}: %{z:.3f}<extra></extra>"
    data = [heatmap(weights, 1, "attention weight", meta="enlarged", hovertemplate=hover)]
    if np.isnan(weights).any():
        stairs = [(i + 0.5, i + d) for i in range(length - 1) for d in (-0.5, 0.5)]
        data.append(hatched([[*stairs, (last, last - 1), (last, -0.5)]], "masked"))
    data.append(outline(-0.5, position - 0.5, last, position + 0.5))
    is_plain = max(map(len, text)) == 1 and length <= _MOST_LABELS
    across = _text_along(text, 14 if is_plain else 12) | {"tickangle": 0 if is_plain else -90}
    down = _text_along(text, 14 if length <= 16 and is_plain else 11)
    x = titled("key: attended to", ROLE["keys"], range=[-0.5, last], **across)
    y = titled("query: attending", ROLE["queries"], range=[last, -0.5], **down) | {
        "showgrid": False
    }
    enlarged = Panel(data, x, y, f"Layer {layer}, head {head}")
    data, layout = arrange(
        [_overview(maps, 1, layer, head), enlarged], (), 0.09 if is_plain else 0.13, True
    )
    layout["margin"] = {"l": 48, "r": 80, "t": 8, "b": 48 if is_plain else 88}
    layout["legend"] = {"x": 1.005, "xanchor": "left", "y": 1, "yanchor": "top", "itemclick": False}
    query, key = np.indices(weights.shape).reshape(2, -1)
    symbols = np.array(symbols_of(text))
    return Chart(
        f"attention-layer-{layer}-head-{head}",
        strongest(weights[position], text, layer, head, position),
        data,
        layout,
        lambda: {
            "query": query, "query_character": symbols[query],
            "key": key, "key_character": symbols[key], "weight": weights.ravel(),
        },
        (860, 320),
    )  # fmt: skip


def attended_text(
    maps: Weights, text: Sequence[str], layer: int, head: int, position: int
) -> Chart:
    """The text, shaded by where one character looks."""
    row = _head_of(maps, text, layer, head, position)[position]
    count, letters = len("".join(text)), iter("".join(text))
    width, size = (min(count, 32), 26) if count <= 128 else (80, 15)
    owners = np.array(owners_of(text, width))
    by_line = [each[each >= 0] for each in np.split(owners, range(width, len(owners), width))]
    lines = ["".join(islice(letters, len(each))) for each in by_line]
    shades = [row[each] for each in by_line]
    data = shaded_text(lines, shades, float(np.nanmax(row)), (MODEL_FAINT, MODEL_SOFT), size)
    data[0] |= {"showscale": True, "colorbar": colour_bar("attention weight"), "meta": width}
    data[0]["hoverongaps"] = True

    def cell(place: int) -> tuple[float, float, float, float]:
        y, x = divmod(place, width)
        return x - 0.5, y - 0.47, x + 0.5, y + 0.47

    if masked := [cell(int(i)) for i in np.flatnonzero(np.isnan(row[owners]) & (owners >= 0))]:
        boxes = [[(a, b), (c, b), (c, d), (a, d)] for a, b, c, d in masked]
        data.insert(1, hatched(boxes, "masked: in the future"))
    if count > len(text):
        edges = [cell(int(i)) for i in np.flatnonzero(np.diff(owners, prepend=-1))]
        xs = [x for left, *_ in edges for x in (left, left, None)]
        ys = [y for _, top, _, bottom in edges for y in (top, bottom, None)]
        data.insert(-1, line(xs, ys, "a token starts", MUTED, width=2) | {"hoverinfo": "skip"})
    own = np.flatnonzero(owners == position)
    own = own[own // width == own[0] // width]  # on its first line, if it has two
    chosen = outline(*cell(int(own[0]))[:2], *cell(int(own[-1]))[2:])
    data.append(chosen | {"name": "the token attending"})
    half = max(2.1, len(lines) / 2 + 0.1)
    middle = (len(lines) - 1) / 2
    x, y = (
        HIDDEN | {"range": [-0.6, width - 0.4]},
        HIDDEN | {"range": [middle + half, middle - half]},
    )
    data, layout = arrange([Panel(data, x, y)], legend=True)
    layout["margin"] = {"l": 4, "r": 84, "t": 32, "b": 4}
    numbers = {"position": range(len(text)), "character": symbols_of(text), "weight": row}
    finding = strongest(row, text, layer, head, position)
    return Chart(
        "attended-text",
        finding,
        data,
        layout,
        lambda: numbers,
        (100 + (22 if size > 20 else 11) * max(width, 14), max(260, 36 + 20 * len(lines))),
    )


def one_or_mean(weights: Weights, head: int | None) -> tuple[Weights, str]:
    if head is None:
        return weights.mean(axis=0), "heads averaged"
    require_whole("The head", head, 1, len(weights))
    return weights[head - 1], f"head {head}"


def source_by_target(
    weights: Weights, rows: Sequence[str], across: Sequence[str], high: float
) -> Panel:
    """Target rows by source columns, with the weights written in while they fit."""
    data = [heatmap(weights, high, "attention weight", xgap=2, ygap=2)]
    if max(weights.shape) <= 12:
        ys, xs = np.nonzero(np.nan_to_num(weights) >= 0.005)
        shown = weights[ys, xs]
        text = [f"{w:.2f}".removeprefix("0") for w in shown]
        inks = [PAPER if w > 0.7 * high else INK for w in shown]
        data.append(words(xs.tolist(), ys.tolist(), text, color=inks, size=13))
    size = 15 if len(rows) <= 12 else 11
    x = titled("source: keys and values", ROLE["keys"], **ticks(across, size))
    y = titled("target: queries", ROLE["queries"], **ticks(rows, size))
    return Panel(
        data, x | {"range": [-0.5, len(across) - 0.5]}, y | {"range": [len(rows) - 0.5, -0.5]}
    )


def cross_attention(result: RandomCrossAttention, head: int | None = None) -> Chart:
    weights, which = one_or_mean(result.weights, head)
    targets, sources = weights.shape
    real, sums = sources - result.padding, weights.sum(axis=1)
    shown = np.where(np.arange(sources) < real, weights, np.nan)
    labels = [[str(i) for i in range(n)] for n in (targets, sources)]
    panel = source_by_target(shown, labels[0], labels[1], float(weights.max()))
    if result.padding:
        left, right, bottom = real - 0.5, sources - 0.5, targets - 0.5
        corners = [(left, -0.5), (right, -0.5), (right, bottom), (left, bottom)]
        panel.data.append(hatched([corners], "padding: masked to exactly 0"))
    totals = words([0] * targets, list(range(targets)), [f"{s:.3f}" for s in sums], color=MUTED)
    totals["textfont"]["size"] = panel.y["tickfont"]["size"]
    beside = Panel(
        [totals], HIDDEN | {"range": [-1, 1]}, HIDDEN | {"range": panel.y["range"]}, "Row sum"
    )
    grid = Panel(panel.data, panel.x, panel.y, f"Untrained, {which}")
    data, layout = arrange([grid, beside], (8, 1), 0.01, legend=bool(result.padding))
    layout["margin"] = {"l": 56, "r": 84, "t": 28 if result.padding else 4, "b": 48}
    layout["meta"] = {"phone_width": 530 if sources <= 10 else 640}  # one table, so not stacked
    finding = (
        f"Untrained: {targets} target rows each share out a total of {sums.mean():.3f} over "
        f"{real} source columns. The pattern is noise."
    )
    numbers: Spec = {"target": range(targets)}
    numbers |= {f"source_{i}": column for i, column in enumerate(weights.T)} | {"row_sum": sums}
    return Chart("cross-attention", finding, data, layout, lambda: numbers, (640, 300))


def translation(
    result: Translation, head: int | None = None, before: Translation | None = None
) -> Chart:
    """The model's own translation, optionally beside the untrained model's attempt."""
    stages = ({"Before training": before} if before else {}) | {"After training": result}
    panels: list[Panel] = []
    rows = []
    for name, stage in stages.items():
        weights, which = one_or_mean(stage.weights, head)
        panel = source_by_target(weights, [plain(w) for w in stage.french], stage.english, 1)
        x = panel.x | {
            "title": {"text": "English: keys and values", "font": {"color": ROLE["keys"]}}
        }
        label = "" if panels else "French: queries"
        y = panel.y | {"title": {"text": label, "font": {"color": ROLE["queries"]}}}
        slant = {"tickangle": -30} if before and len(stage.english) > 5 else {"tickangle": 0}
        panel.data[0]["showscale"] = stage is result
        panels.append(Panel(panel.data, x | slant, y, f"{name}, {which}"))
        rows += [
            (name, stage.french[y], stage.english[x], weight)
            for (y, x), weight in np.ndenumerate(weights)
        ]
    data, layout = arrange(panels, gap=0.13)
    layout["margin"] = {"l": 112, "r": 80, "t": 4, "b": 72 if before else 52}

    finding = f"“{' '.join(result.english)}” → “{' '.join(result.french)}”"
    if (correct := result.correct) is None:
        finding += ": this sentence is outside the toy grammar, so expect mistakes."
    elif correct.french != result.french:
        finding += f", which is wrong: it should be “{' '.join(correct.french)}”."
    else:
        place = next(i for i, at in enumerate(correct.origins) if result.english[at] in NOUNS)
        source = int(weights[place].argmax())
        finding += (
            f": “{result.french[place]}” looks most at “{result.english[source]}” "
            f"({weights[place, source]:.2f})."
        )
    names = ("model", "french", "english", "weight")
    numbers = dict(zip(names, zip(*rows, strict=True), strict=True))
    width = 900 if before else max(420, 200 + 64 * len(result.english))
    return Chart("translation", finding, data, layout, lambda: numbers, (width, 300))
