"""The diagram of how the model is assembled."""

from gptcore.config import GPTConfig
from gptcore.describe import Architecture, describe
from gptcore.figures.canvas import Canvas, Point, opens
from gptcore.figures.chart import Chart
from gptcore.figures.counts import against
from gptcore.figures.theme import (
    AXIS,
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MUTED,
    PANEL,
    PAPER,
    ROLE,
    glyph_of,
    plain,
    shape_label,
    tinted,
)
from gptcore.flow import Pass
from gptcore.text import shortened, visible

_NORMS = {"layer": "Norm", "rms": "RMS"}


def architecture(
    config: GPTConfig,
    pinned: GPTConfig | None = None,
    flow: Pass | None = None,
    is_trained: bool = True,
) -> Chart:
    canvas, model = Canvas(stretch=1.09), describe(config)
    _draw_model(canvas, config)
    _draw_block(canvas, model, config)
    for panel in ((0, 326, 0, 164), (325, 629, 20, 118), (629, 920, 20, 142)):
        canvas.panel(*panel)
    canvas.panel(0, 499, 179)
    canvas.panel(499, 920, 179)
    if flow:
        _draw_example(canvas, flow, is_trained)
    parts, total, layers = model.parts, model.n_parameters, config.n_layers
    blocks = f"{layers} blocks" if layers > 1 else "one block"
    tables = "Two embeddings" if model.count("positions") else "One embedding"
    finding = (
        f"{tables}, {blocks}{', a final norm' * bool(model.count('norm'))} and an output head: "
        f"{total:,} parameters, "
        f"{model.count('blocks') / total:.0%} in the blocks."
    )
    return canvas.chart(
        "architecture",
        finding + against(config, pinned),
        lambda: {"part": list(parts), "parameters": list(parts.values())},
    )


def _in_flow(view: str, **settings: object) -> str:
    return opens(page="flow", view=view, **settings)


def _part(canvas: Canvas, at: Point, size: Point, name: str, detail: str, pick: str) -> None:
    with canvas.group(pick, f"Open {name.replace('<br>', ' ')} in Flow" * bool(name)):
        text = "<br>".join(
            [*(f"<b>{line}</b>" for line in name.split("<br>")), *filter(None, [detail])]
        )
        canvas.box(at, size, text, MODEL_FAINT, MODEL)


def _draw_example(canvas: Canvas, flow: Pass, is_trained: bool) -> None:
    with canvas.group(_in_flow("pass"), "Follow this text in Flow"):
        text = f"<b>{plain(visible(shortened(flow.vocabulary.decode(flow.ids), 10)))}</b>"
        canvas.box((60, 14), (116, 24), "", INK, INK, radius=6)
        canvas.label((60, 14), text, 17, PAPER, mono=True)
    canvas.arrow((28, 27), (28, 52))
    chip = 80 if flow.vocabulary.is_characters else 128
    canvas.label(
        (906 - 2 * chip, 124), "next:" if is_trained else "next, untrained:", 14, MUTED, "left"
    )
    for rank, (token, share) in enumerate(flow.ranked(-1, 2)):
        x, symbol = 914 - (1.5 - rank) * chip + 4 * rank, flow.vocabulary[token]
        with canvas.group(
            _in_flow("logit", token=symbol, **{} if is_trained else {"weights": "untrained"})
        ):
            canvas.box((x, 124), (chip, 24), "", PANEL if rank else INK, "none", radius=6)
            text = f"<b>{glyph_of(symbol, 8)}</b>  {share:.3f}"
            canvas.label((x, 124), text, 16, INK if rank else PAPER)


def _draw_model(canvas: Canvas, config: GPTConfig) -> None:
    model, y = describe(config), 62
    (V, D), T = model.tensors["tokens.weight"], config.context
    tied, table = "head.weight" not in model.tensors, shape_label(["V", "C"], (V, D))
    stream = shape_label(["B", "T", "C"], ("B", T, D))

    canvas.label((28, y), "<b>ids</b>", 15)
    canvas.label((28, y + 22), shape_label(["B", "T"], ("B", T)))
    canvas.arrow((44, y), (62, y))
    detail = f"{table}<br>{model.count('tokens'):,}"
    _part(canvas, (135, y), (146, 60), "Token embedding", detail, _in_flow("map"))
    canvas.arrow((208, y), (326, y))
    if config.positions in ("learned", "sinusoidal"):
        count = model.count("positions")
        detail = (
            f"{shape_label(['T', 'C'], (T, D))}<br>{f'{count:,}' if count else 'fixed sine waves'}"
        )
        _part(canvas, (135, y + 68), (146, 60), "Position embedding", detail, _in_flow("tables"))
        canvas.arrow((208, y + 68), (228, y + 68), (228, y + 10))
        canvas.plus((228, y), 11)
    else:
        where = "attention rotates q and k" if config.positions == "rotary" else "and no rotation"
        canvas.label((135, y + 56), "No position embedding:", 14, MUTED)
        canvas.label((135, y + 72), where, 14, MUTED)
    canvas.label((282, y - 16), stream, 13 if T < 1000 else 11)

    left, span = 326, 220
    pitch = (span + 6) / config.n_layers
    for block in range(1, config.n_layers + 1):
        name, x = (
            f"Block {block}" if pitch > 62 else str(block) * (pitch > 22),
            left + pitch * (block - 0.5) - 3,
        )
        _part(
            canvas,
            (x, y),
            (max(0.6 * pitch, pitch - 6), 60),
            name,
            "",
            _in_flow("pass", block=block),
        )
    canvas.label((left + span / 2, y + 44), f"{config.n_layers} × {model.count('blocks.0'):,}")
    with canvas.group(data_wide=1):  # they lead nowhere once the panels stack
        canvas.path((left, y + 32), (left - 50, 178), colour=EDGE, dash="dot")
        canvas.path((left + span, y + 32), (left + span + 50, 178), colour=EDGE, dash="dot")

    normed = bool(model.count("norm"))
    canvas.arrow((left + span, y), (630 if normed else 730, y))
    canvas.label((588, y - 16), stream, 13 if T < 1000 else 11)
    if normed:
        name = f"Final<br>{'layer' if config.norm_kind == 'layer' else 'RMS'} norm"
        _part(
            canvas,
            (672, y),
            (84, 60),
            name,
            f"{model.count('norm'):,}",
            _in_flow("norm", which="final"),
        )
        canvas.arrow((714, y), (730, y))
    own = f"{model.count('head'):,}" + (" (bias)" if tied and config.has_head_bias else "")
    own = own if model.count("head") else "none of its own"
    _part(canvas, (780, y), (102, 60), "Output head", f"{table}<br>{own}", _in_flow("logit"))
    canvas.arrow((830, y), (852, y))
    canvas.label((876, y), "<b>logits</b>", 15)
    canvas.label(
        (918, y + 39 if V > 999 else y + 22),
        shape_label(["B", "T", "V"], ("B", T, V)),
        12,
        side="left",
    )

    key = (("B", "batch"), ("T", "time"), ("C", "width"), ("V", "vocabulary"))
    shapes = " · ".join(tinted(name, AXIS[axis]) for axis, name in key)
    canvas.label((918, 168), f"Shapes: {shapes}", 13, MUTED, "left")
    canvas.label((918, 153), "Counts are parameters.", 13, MUTED, "left")
    with canvas.group(data_live=1, display="none"):  # not in an export
        canvas.label((778, 153), "Click a part to open it.", 13, MUTED, "left")
    if tied:
        canvas.path(
            (135, 32), (135, 20), (780, 20), (780, 32), colour=MODEL, dash="dash", width=2.5
        )
        saving = f"<b>Weight tying: one matrix, {D * V:,} fewer parameters</b>"
        canvas.label((458, 9), saving, 14, MODEL)


def _draw_block(canvas: Canvas, model: Architecture, config: GPTConfig) -> None:
    def count(module: str) -> str:
        return f"{model.count(f'blocks.0.{module}'):,}"

    H, y = model.heads, 272
    wide, narrow = model.tensors["blocks.0.feed_forward.up.weight"]
    canvas.box((460, 258), (916, 160), fill=PANEL, edge=PANEL)
    kind = "" if config.norm == "none" else f"{config.norm}-norm "
    canvas.label((12, 194), f"<b>Inside each {kind}block</b>", 14, MUTED, "right")

    middles = []
    for start, end, width, name in ((24, 486, 314, "attention"), (504, 876, 224, "feed_forward")):
        norm = (_NORMS[config.norm_kind], count(f"{name}_norm"))
        middles.append(_draw_wiring(canvas, config, (start, end, y), width, name, norm))
    canvas.arrow((876, y), (908, y))
    passing = "the residual stream passes by, and is added to"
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
        pick = _in_flow("weight", head=head + 1)
        canvas.box(centre, (pitch - 4, 26), f"head {head + 1}" * (H <= 4), PAPER, AXIS["H"], pick)
    q, k, v = (tinted(f"<b>{role[0]}</b>", colour) for role, colour in ROLE.items())
    heads = tinted(f"<b>{H}</b> attention head{'s' * (H > 1)}", AXIS["H"])
    size = tinted(f"size <b>{model.head_size}</b>", AXIS["C/H"])
    cut = f"{q}, {k}, {v} in {heads} of {size}"
    if config.kv_heads < H:
        cut = f"{q} in <b>{H}</b> heads of {size}; {k}, {v} in <b>{config.kv_heads}</b>, shared"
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
    canvas: Canvas,
    config: GPTConfig,
    span: tuple[int, int, int],
    width: int,
    name: str,
    norm: tuple[str, str],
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
    pick = _in_flow("weight" if name == "attention" else "unit")
    canvas.box((middles["layer"], y + 4), (width, 104), "", MODEL_FAINT, MODEL, pick)
    if "norm" in stops:
        _part(canvas, (middles["norm"], y), (56, 50), *norm, _in_flow("norm", which=name))
    if "plus" in stops:
        canvas.arrow((start, y), (start, 212), (middles["plus"], 212), (middles["plus"], y - 10))
        canvas.plus((middles["plus"], y), 12)
    return middles["layer"]
