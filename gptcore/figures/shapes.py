"""The tensors of a forward pass, as stacks of sheets with their numbers on the front one."""

import math

import numpy as np

from gptcore.figures.canvas import WIDTH, Canvas, Point, reach_of
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import (
    AXIS,
    EDGE,
    INK,
    MODEL,
    MUTED,
    PANEL,
    PAPER,
    ROLE,
    shape_label,
    tinted,
)
from gptcore.flow import Numbers
from gptcore.trace import AXIS_NAMES, LABELS, Stage, Trace

_MOST_ROWS, _MOST_COLUMNS = 16, 20  # on a sheet


def _card(
    canvas: Canvas, trace: Trace, stage: Stage, at: Point, room: float, name: str = ""
) -> None:
    """`at` is the middle of the tensor."""
    (x, y), name = at, name or LABELS.get(stage.point, stage.point)
    name = "embeddings' sum" if name == LABELS["sum"] and not trace.config.residuals else name
    size = min(15, 1.75 * room / len(name))
    canvas.label((x, y - 52), f"<b>{name}</b>", size, ROLE.get(stage.point, INK))
    _draw_tensor(canvas, stage, at, room - 44, trace)
    canvas.label((x, y + 52), shape_label(stage.axes, stage.shape), 16 if room > 140 else 13)


def _draw_model(canvas: Canvas, trace: Trace) -> None:
    stages, blocks = trace.overview(), trace.config.n_layers
    names = {stage.block: f"block {stage.block}" for stage in stages if stage.block}
    if blocks > 8:
        stages = [stage for stage in stages if stage.block in (None, 1, blocks)]
        names[blocks] = f"blocks 2 to {blocks}"
    pitch = WIDTH / (per_row := math.ceil(len(stages) / 2))
    for index, stage in enumerate(stages):
        row, column = divmod(index, per_row)
        x, y = pitch * (column + 0.5), 62 + 156 * row
        _card(canvas, trace, stage, (x, y), pitch, names.get(stage.block or 0, ""))
        if not column % 2:
            left = x - pitch / 2 + 10 * bool(column)
            canvas.panel(left, min(WIDTH, x + 1.5 * pitch + 10), y - 62, y + 82)
        note = "same shape out" if stage.block else stage.note
        if per_row <= 5 or stage.point == "positions":
            canvas.label((x, y + 71), note, 13, INK if stage.point == "positions" else MUTED)
        if index + 1 < len(stages):
            edge = min(x + pitch / 2, WIDTH - 10)
            if symbol := {"positions": "+", "sum": "="}.get(stages[index + 1].point):
                canvas.label((edge, y), symbol, 22, MUTED)
            else:
                canvas.arrow((edge - 8, y), (edge + 8, y))


def _norm(canvas: Canvas, at: Point) -> None:
    with canvas.group():
        canvas.box(at, (42, 20), "norm", PAPER, MODEL, radius=10)


def _draw_block(canvas: Canvas, trace: Trace, block: int) -> None:
    """Attention runs along the top, and comes back to the left for the feed-forward."""
    config, top, turn, low = trace.config, 62, 146, 232
    xs = (52, 226, 348, 470, 598, 730, 860)
    places = [*((x, top) for x in xs), (66, low), (420, low), (820, low)]
    for stage, at in zip(trace.inside(block), places, strict=True):
        _card(canvas, trace, stage, at, 128 if at[1] == top else 160)
    canvas.arrow((100, top), (178, top))
    if config.kv_heads < config.n_heads:
        canvas.label((409, 128), f"{config.kv_heads} of each made, then shared", 12, MUTED)
    for x in (287, 409):
        canvas.label((x, top), "&#38;", 18, MUTED)
    for x in (534, 664, 795):
        canvas.arrow((x - 8, top), (x + 8, top))
    canvas.arrow((860, 124), (860, turn), (66, turn), (66, 171))
    canvas.label((560, turn - 9), "projected by one more linear layer", 13, MUTED)
    for left, right, words in ((126, 356, "widened, activated"), (484, 756, "narrowed")):
        canvas.arrow((left, low), (right, low))
        canvas.label((left + 166 if left < 200 else left + 66, low - 10), words, 13, MUTED)
    if config.residuals:
        canvas.arrow((108, top), (108, 128), (200, 128), (200, turn - 8), colour=MODEL, width=2)
        canvas.arrow((144, low), (144, 302), (640, 302), (640, low + 9), colour=MODEL, width=2)
        canvas.plus((200, turn), 10, MODEL)
        canvas.plus((640, low), 10, MODEL)
        canvas.label((560, 293), "skip connection", 13, MODEL)
    norms = {"pre": ((140, top), (190, low)), "post": ((134, turn), (700, low)), "none": ()}
    for at in norms[config.norm]:
        _norm(canvas, at)


def shapes(trace: Trace, block: int | None = None) -> Chart:
    """The whole model, or the inside of one block (counted from 1). Kept numbers are drawn."""
    stages, canvas = trace.overview() if block is None else trace.inside(block), Canvas()
    if block is None:
        _draw_model(canvas, trace)
    else:
        _draw_block(canvas, trace, block)
    sizes = {a: n for s in stages for a, n in zip(s.axes, s.shape, strict=True)}
    key = [tinted(f"<b>━ {AXIS_NAMES[a]} {n:,}</b>", AXIS[a]) for a, n in sizes.items()]
    canvas.label((WIDTH / 2, 316), "      ".join(key), 15)
    if trace.kept:
        shading = "In front: a sample of the first sequence's numbers, blue above 0, orange below."
        canvas.label((WIDTH / 2, 333), shading, 13, MUTED)

    kind = "residual stream" if trace.config.residuals else "stream"
    if block is None:
        finding = (
            f"Ids {trace['ids'].shape} become a {kind} {trace['tokens'].shape} that "
            f"keeps its shape through every block, then logits {trace['logits'].shape}."
        )
    else:
        finding = (
            f"Block {block} cuts width {sizes['C']} into {sizes['H']} × {sizes['C/H']}, scores "
            f"{sizes['T']} × {sizes['T']} pair{'s' * (sizes['T'] > 1)} per head, "
            f"widens to {sizes['F']:,} "
            f"and returns {stages[-1].shape}."
        )
    rows = [
        (s.label, str(s.shape), " × ".join(AXIS_NAMES[a] for a in s.axes), math.prod(s.shape))
        for s in stages
    ]
    name = "shapes" if block is None else f"shapes-block-{block}"
    return canvas.chart(name, finding, lambda: columns("stage shape axes numbers", rows))


def _front_sheet(stage: Stage, numbers: Numbers) -> Numbers:
    """Time runs down, and any heads stand side by side."""
    numbers = numbers[0] if stage.axes[0] == "B" else numbers
    heads = numbers if numbers.ndim == 3 else numbers.reshape(1, len(numbers), -1)
    columns = _MOST_COLUMNS if len(heads) == 1 else max(1, 2 * _MOST_COLUMNS // len(heads))
    down, across = math.ceil(heads.shape[1] / _MOST_ROWS), math.ceil(heads.shape[2] / columns)
    return np.concatenate(list(heads[:, ::down, ::across]), axis=1)


def _draw_tensor(canvas: Canvas, stage: Stage, at: Point, room: float, trace: Trace) -> None:
    """A stack of sheets, one edge per axis. Lengths grow with the square root of the size."""
    (x, y), axes, shape, batch = at, stage.axes, stage.shape, trace["ids"].shape[0]
    across = len(axes) > 2 or axes[0] == "T"  # ids have no feature axis
    heads = shape[1] if "H" in axes else 1
    height = 14 + 5 * math.sqrt(min(shape[-2 if across else -1], 144))
    width = min(room, 8 + 8 * math.sqrt(heads * shape[-1])) if across else 10
    depth = 4 * (min(batch, 4) - 1)
    left, bottom = x - (width + depth) / 2, y + (height + depth) / 2
    top, right = bottom - height, left + width

    for shift in range(depth, -1, -4):
        if shift and "B" not in axes:  # the copies that broadcasting implies
            corners = [
                (left, top + 4),
                (left, top),
                (right, top),
                (right, bottom),
                (right - 4, bottom),
            ]
            canvas.path(*((a + shift, b - shift) for a, b in corners), colour=AXIS["B"], dash="dot")
        else:
            centre = (left + width / 2 + shift, bottom - height / 2 - shift)
            fill = PAPER if shift else PANEL
            canvas.box(centre, (width, height), "", fill, EDGE, stage.name)
    if stage.name in trace.kept:
        sheet = _front_sheet(stage, trace.kept[stage.name])
        reach = reach_of(sheet, is_sparse=stage.point == "widened")
        with canvas.group(stage.name):
            canvas.cells(centre, (width, height), sheet, reach, stage.name)
    canvas.path((left, top), (left, bottom), colour=AXIS["T"], width=4)
    if "B" in axes:
        back = max(depth, 3)
        canvas.path((left, top), (left + back, top - back), colour=AXIS["B"], width=4)
    if "H" in axes:
        canvas.path((left, top), (right, top), colour=AXIS["H"], width=4)
        for cut in (left + width * head / heads for head in range(1, heads)):
            canvas.path((cut, top), (cut, bottom), colour=AXIS["H"], width=1)
    if across:
        canvas.path((left, bottom), (left + width / heads, bottom), colour=AXIS[axes[-1]], width=4)
