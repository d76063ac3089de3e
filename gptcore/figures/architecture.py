"""The diagram of how the model is assembled."""

from gptcore.config import GPTConfig
from gptcore.describe import Architecture, describe
from gptcore.figures.canvas import Canvas
from gptcore.figures.chart import Chart
from gptcore.figures.counts import against
from gptcore.figures.theme import (
    AXIS,
    EDGE,
    MODEL,
    MODEL_FAINT,
    MUTED,
    PANEL,
    PAPER,
    ROLE,
    shape_label,
    tinted,
)

_NORMS = {"layer": "Norm", "rms": "RMS"}


def architecture(config: GPTConfig, pinned: GPTConfig | None = None) -> Chart:
    canvas, model = Canvas(), describe(config)
    _draw_model(canvas, config)
    _draw_block(canvas, model, config)
    parts, total, layers = model.parts, model.n_parameters, config.n_layers
    blocks = f"{layers} blocks" if layers > 1 else "one block"
    tables = "Two tables" if model.count("positions") else "One table"
    finding = (
        f"{tables}, {blocks}{', a norm' * bool(model.count('norm'))} and a head: "
        f"{total:,} parameters, "
        f"{model.count('blocks') / total:.0%} in the blocks."
    )
    return canvas.chart(
        "architecture",
        finding + against(config, pinned),
        lambda: {"part": list(parts), "parameters": list(parts.values())},
    )


def _part(
    canvas: Canvas, x: float, y: float, size: tuple[int, int], name: str, detail: str
) -> None:
    canvas.box((x, y), size, f"<b>{name}</b><br>{detail}", MODEL_FAINT, MODEL)


def _plus(canvas: Canvas, x: float, y: float) -> None:
    canvas.box((x, y), (24, 24), "<b>+</b>", PAPER, MUTED)


def _draw_model(canvas: Canvas, config: GPTConfig) -> None:
    model, y = describe(config), 62
    (V, C), T = model.tensors["tokens.weight"], config.context
    parts, tied = model.parts, "head.weight" not in model.tensors
    stream = shape_label(["B", "T", "C"], ("B", T, C))

    canvas.label((28, y), "<b>ids</b>", 15)
    canvas.label((28, y + 22), shape_label(["B", "T"], ("B", T)))
    canvas.arrow((46, y), (66, y))
    table = f"{shape_label(['V', 'C'], (V, C))}<br>{parts['Token table']:,}"
    _part(canvas, 128, y, (124, 60), "Token table", table)
    if config.positions in ("learned", "sinusoidal"):
        count = model.count("positions")
        detail = f"{shape_label(['T', 'C'], (T, C))}<br>{f'{count:,}' if count else 'fixed'}"
        _part(canvas, 128, y + 68, (124, 60), "Position table" if count else "Sine waves", detail)
        canvas.arrow((190, y), (216, y))
        canvas.arrow((190, y + 68), (228, y + 68), (228, y + 12))
        _plus(canvas, 228, y)
        canvas.arrow((240, y), (326, y))
    else:
        canvas.arrow((190, y), (326, y))
        where = "attention rotates q and k" if config.positions == "rotary" else "and no rotation"
        canvas.label((128, y + 56), "No position vectors:", 14, MUTED)
        canvas.label((128, y + 72), where, 14, MUTED)
    canvas.label((282, y - 16), stream, 13)

    left, span = 326, 236
    pitch = (span + 6) / config.n_layers
    for index in range(config.n_layers):
        name = f"Block {index + 1}" if pitch > 59 else str(index + 1)
        centre = (left + pitch * index + pitch / 2 - 3, y)
        canvas.box(centre, (pitch - 6, 60), f"<b>{name}</b>", MODEL_FAINT, MODEL)
    canvas.label((left + span / 2, y + 44), f"{config.n_layers} × {model.count('blocks.0'):,}")
    canvas.path((left, y + 32), (left - 50, 178), colour=EDGE, dash="dot")
    canvas.path((left + span, y + 32), (left + span + 50, 178), colour=EDGE, dash="dot")

    normed = bool(model.count("norm"))
    canvas.arrow((left + span, y), (646 if normed else 720, y))
    canvas.label((604, y - 16), stream, 13)
    if normed:
        _part(canvas, 674, y, (56, 60), _NORMS[config.norm_kind], f"{model.count('norm'):,}")
        canvas.arrow((702, y), (720, y))
    own = f"{parts['Head']:,}" + (" (bias)" if tied and config.biases else "")
    _part(canvas, 768, y, (96, 60), "Head", f"{shape_label(['V', 'C'], (V, C))}<br>{own}")
    canvas.arrow((816, y), (844, y))
    canvas.label((870, y), "<b>logits</b>", 15)
    canvas.label((869, y + 22), shape_label(["B", "T", "V"], ("B", T, V)), 13)

    key = (("B", "batch"), ("T", "time"), ("C", "width"), ("V", "vocabulary"))
    canvas.label((918, 150), " · ".join(tinted(name, AXIS[a]) for a, name in key), 13, side="left")
    canvas.label((918, 132), "Counts are parameters. Shapes:", 13, MUTED, "left")
    if tied:
        canvas.path(
            (128, 32), (128, 20), (768, 20), (768, 32), colour=MODEL, dash="dash", width=2.5
        )
        canvas.label((448, 9), f"<b>Tied: one matrix, {C * V:,} fewer parameters</b>", 14, MODEL)


def _draw_block(canvas: Canvas, model: Architecture, config: GPTConfig) -> None:
    def count(module: str) -> str:
        return f"{model.count(f'blocks.0.{module}'):,}"

    H, y = model.heads, 272
    wide, narrow = model.tensors["blocks.0.feed_forward.up.weight"]
    canvas.box((460, 258), (916, 160), fill=PANEL, edge=PANEL)
    canvas.label((12, 194), "<b>Inside each block</b>", 14, MUTED, "right")

    middles = []
    for start, end, width, name in ((24, 486, 314, "attention"), (504, 876, 224, "feed_forward")):
        norm = (_NORMS[config.norm_kind], count(f"{name}_norm"))
        middles.append(_draw_wiring(canvas, config, (start, end, y), width, norm))
    canvas.arrow((876, y), (908, y))
    passing = "the stream passes by, and is added to"
    canvas.label(
        (684, 201),
        passing if config.residuals else "no residuals: each part replaces the stream",
        13,
        MUTED,
    )

    x = middles[0]
    canvas.label((x, 238), f"<b>Causal self-attention</b>  {count('attention')}")
    pitch = 290 / H
    for head in range(H):
        centre = (x - 145 + pitch * (head + 0.5), y - 6)
        canvas.box(centre, (pitch - 4, 26), f"head {head + 1}" * (H <= 4), PAPER, AXIS["H"])
    q, k, v = (tinted(f"<b>{role[0]}</b>", colour) for role, colour in ROLE.items())
    heads = tinted(f"<b>{H}</b> head{'s' * (H > 1)}", AXIS["H"])
    size = tinted(f"size <b>{model.head_size}</b>", AXIS["C/H"])
    cut = f"{q}, {k}, {v} cut into {heads} of {size}"
    if config.kv_heads < H:
        cut = f"{q} in {heads} of {size}; {k}, {v} in <b>{config.kv_heads}</b>, shared"
    canvas.label((x, 296), cut)
    scaled = f"scores ÷ √{model.head_size}" if config.scaling else "<b>scores not scaled</b>"
    canvas.label(
        (x, 315), f"{q}, {k} rotated by position; " * (config.positions == "rotary") + scaled
    )

    middle, gated = middles[1], "blocks.0.feed_forward.gate.weight" in model.tensors
    canvas.label((middle, 238), f"<b>Feed-forward</b>  {count('feed_forward')}")
    for shift, height, width in ((-76, 14, narrow), (0, 42, wide), (76, 14, narrow)):
        for x in [middle - 8, middle + 8] if gated and not shift else [middle + shift]:
            canvas.box((x, y + 2), (12, height), fill=AXIS["C"], edge=AXIS["C"])
        label = tinted(f"<b>{width:,}</b>", AXIS["C"])
        bend = f", {model.activation}{' gate' * gated}" * (not shift)
        canvas.label((middle + shift, 312), label + bend)
    for x in (middle - 64, middle + 20):
        canvas.arrow((x, y + 2), (x + 44, y + 2))


def _draw_wiring(
    canvas: Canvas, config: GPTConfig, span: tuple[int, int, int], width: int, norm: tuple[str, str]
) -> float:
    """One sub-layer's box, norm and addition, in the config's order. Returns the box's middle."""
    start, end, y = span
    stops = {"norm": 56} if config.norm == "pre" else {}
    stops |= {"layer": width} | ({"plus": 24} if config.residuals else {})
    stops |= {"norm": 56} if config.norm == "post" else {}
    gap, middles = (end - start - sum(stops.values())) / len(stops), {}
    last, x = start - 18.0, float(start)
    for stop, size in stops.items():
        canvas.arrow((last, y), (x + gap, y))
        middles[stop], x = x + gap + size / 2, x + gap + size
        last = x
    canvas.box((middles["layer"], y + 4), (width, 104), fill=MODEL_FAINT, edge=MODEL)
    if "norm" in stops:
        _part(canvas, middles["norm"], y, (56, 48), *norm)
    if "plus" in stops:
        canvas.arrow((start, y), (start, 212), (middles["plus"], 212), (middles["plus"], y - 12))
        _plus(canvas, middles["plus"], y)
    return middles["layer"]
