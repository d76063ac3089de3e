"""How the model is assembled, and where its parameters sit."""

from dataclasses import replace

from gptcore.config import GPTConfig
from gptcore.describe import Architecture, describe
from gptcore.figures.canvas import Canvas
from gptcore.figures.chart import Chart
from gptcore.figures.losses import loss_bars
from gptcore.figures.parts import Panel, arrange, ticks, titled
from gptcore.figures.theme import (
    AXIS,
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MUTED,
    OTHER,
    PANEL,
    PAPER,
    ROLE,
    Spec,
    shape_label,
    tinted,
)
from gptcore.results import InitialLoss


def architecture(config: GPTConfig, pinned: GPTConfig | None = None) -> Chart:
    canvas, model = Canvas(), describe(config)
    _draw_model(canvas, config)
    _draw_block(canvas, model)
    parts, total, layers = model.parts, model.n_parameters, config.n_layers
    blocks = f"{layers} blocks" if layers > 1 else "one block"
    finding = (
        f"Two tables, {blocks}, a norm and a head: {total:,} parameters, "
        f"{model.count('blocks') / total:.0%} in the blocks."
    )
    return canvas.chart(
        "architecture",
        finding + _against(config, pinned),
        lambda: {"part": list(parts), "parameters": list(parts.values())},
    )


def _against(config: GPTConfig, pinned: GPTConfig | None) -> str:
    if pinned is None:
        return ""
    now, then = describe(config).n_parameters, describe(pinned).n_parameters
    return f" That is {now / then:.2f}× the pinned model's {then:,}."


def _part(
    canvas: Canvas, x: float, y: float, size: tuple[int, int], name: str, detail: str
) -> None:
    canvas.box((x, y), size, f"<b>{name}</b><br>{detail}", MODEL_FAINT, MODEL)


def _plus(canvas: Canvas, x: float, y: float) -> None:
    canvas.box((x, y), (24, 24), "<b>+</b>", PAPER, MUTED)


def _draw_model(canvas: Canvas, config: GPTConfig) -> None:
    model, y = describe(config), 62
    (V, C), (T, _) = model.tensors["tokens.weight"], model.tensors["positions.weight"]
    parts, tied = model.parts, "head.weight" not in model.tensors
    stream = shape_label(["B", "T", "C"], ("B", T, C))

    canvas.label((28, y), "<b>ids</b>", 15)
    canvas.label((28, y + 22), shape_label(["B", "T"], ("B", T)))
    canvas.arrow((46, y), (66, y))
    for row, name, axis, size in ((y, "Token table", "V", V), (y + 68, "Position table", "T", T)):
        detail = f"{shape_label([axis, 'C'], (size, C))}<br>{parts[name]:,}"
        _part(canvas, 128, row, (124, 60), name, detail)
    canvas.arrow((190, y), (216, y))
    canvas.arrow((190, y + 68), (228, y + 68), (228, y + 12))
    _plus(canvas, 228, y)
    canvas.arrow((240, y), (326, y))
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

    canvas.arrow((left + span, y), (646, y))
    canvas.label((604, y - 16), stream, 13)
    _part(canvas, 674, y, (56, 60), "Norm", f"{model.count('norm'):,}")
    canvas.arrow((702, y), (720, y))
    own = f"{parts['Head']:,}" + (" (bias)" if tied else "")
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


def _draw_block(canvas: Canvas, model: Architecture) -> None:
    def count(module: str) -> str:
        return f"{model.count(f'blocks.0.{module}'):,}"

    H, y = model.heads, 272
    wide, narrow = model.tensors["blocks.0.feed_forward.up.weight"]
    canvas.box((460, 258), (916, 160), fill=PANEL, edge=PANEL)
    canvas.label((12, 194), "<b>Inside each block</b>", 14, MUTED, "right")

    for start, end, norm in ((24, 474, "attention_norm"), (504, 864, "feed_forward_norm")):
        canvas.arrow((start - 12 if start < 100 else 486, y), (start + 22, y))
        _part(canvas, start + 50, y, (56, 48), "Norm", count(norm))
        canvas.arrow((start + 78, y), (start + 100, y))
        canvas.arrow((start, y), (start, 212), (end, 212), (end, y - 12))
        canvas.arrow((end - 36, y), (end - 12, y))
        _plus(canvas, end, y)
    canvas.label((684, 201), "the stream passes by, and is added to", 13, MUTED)
    canvas.arrow((876, y), (908, y))

    canvas.box((281, y + 4), (314, 104), fill=MODEL_FAINT, edge=MODEL)
    canvas.label((281, 240), f"<b>Causal self-attention</b>  {count('attention')}")
    pitch = 290 / H
    for head in range(H):
        centre = (136 + pitch * (head + 0.5), y + 2)
        canvas.box(centre, (pitch - 4, 30), f"head {head + 1}" * (H <= 4), PAPER, AXIS["H"])
    roles = ", ".join(tinted(f"<b>{role[0]}</b>", colour) for role, colour in ROLE.items())
    heads = tinted(f"<b>{H}</b> head{'s' * (H > 1)}", AXIS["H"])
    size = tinted(f"size <b>{model.head_size}</b>", AXIS["C/H"])
    canvas.label((281, 310), f"{roles} cut into {heads} of {size}")

    canvas.box((716, y + 4), (224, 104), fill=MODEL_FAINT, edge=MODEL)
    canvas.label((716, 240), f"<b>Feed-forward</b>  {count('feed_forward')}")
    for x, height, width in ((646, 14, narrow), (716, 42, wide), (786, 14, narrow)):
        canvas.box((x, y + 4), (12, height), fill=AXIS["C"], edge=AXIS["C"])
        label = tinted(f"<b>{width:,}</b>", AXIS["C"]) + f", {model.activation}" * (x == 716)
        canvas.label((x, 312), label)
    for x in (656, 726):
        canvas.arrow((x, y + 4), (x + 50, y + 4))


def _count_bars(counts: list[int], name: str, colour: str) -> Spec:
    return {
        "type": "bar", "orientation": "h", "name": name, "x": counts, "y": list(range(len(counts))),
        "text": [f"{n:,}" for n in counts], "textposition": "outside", "cliponaxis": False,
        "textfont": {"color": INK}, "hoverinfo": "skip", "constraintext": "none",
        "marker": {"color": colour, "pattern": {"shape": "/" if colour == OTHER else ""}},
    }  # fmt: skip


def parameters(config: GPTConfig, pinned: GPTConfig | None = None) -> Chart:
    parts, total = describe(config).parts, describe(config).n_parameters
    counts = {"current": list(parts.values())}
    if pinned:
        counts["pinned"] = list(describe(pinned).parts.values())
    bars = [
        _count_bars(values, name, MODEL if name == "current" else OTHER)
        for name, values in counts.items()
    ]
    shared = {"Token table": "Token table<br>(shared)", "Head": "Head (bias)"}
    labels = [shared.get(part, part) if config.tie_weights else part for part in parts]
    x = titled("parameters", range=[0, 1.35 * max(map(max, counts.values()))], showgrid=True)
    panel = Panel(bars, x, ticks(labels, 15) | {"autorange": "reversed"})
    data, layout = arrange([panel], legend=bool(pinned))
    layout["margin"] = {"l": 112, "r": 12, "t": 32, "b": 48}
    largest = max(parts, key=parts.__getitem__)
    finding = (
        f"The largest part is the {largest.lower()}: "
        f"{parts[largest] / total:.0%} of {total:,} parameters."
    )
    finding += _against(config, pinned)
    return Chart("parameters", finding, data, layout, lambda: {"part": list(parts)} | counts)


def tying(config: GPTConfig, untied: InitialLoss, tied: InitialLoss, trap: InitialLoss) -> Chart:
    """What sharing the token table with the head saves, and how it goes wrong."""
    sizes = [describe(replace(config, tie_weights=tie)).n_parameters for tie in (False, True, True)]
    results = {"Untied": untied, "Tied at the<br>head's scale": tied, "Tied at<br>N(0, 1)": trap}
    saved = sizes[0] - sizes[1]
    counts = Panel(
        [_count_bars(sizes[:2], "", MODEL)],
        titled("parameters", range=[0, 1.45 * sizes[0]], showgrid=True),
        ticks(["Untied", "Tied"]) | {"range": [2, -1]},
        f"What it saves: {saved:,}",
    )
    losses = replace(loss_bars(results), title="Where the loss starts")
    data, layout = arrange([counts, losses], (2, 3), 0.11, legend=True)
    finding = (
        f"Tying saves {saved:,} parameters ({saved / sizes[0]:.1%}) and starts at loss "
        f"{tied.loss:.2f}. Left at the N(0, 1) scale, the shared matrix starts at {trap.loss:.1f}."
    )
    numbers = {
        "model": [name.replace("<br>", " ") for name in results],
        "parameters": sizes,
        "initial_loss": [result.loss for result in results.values()],
    }
    return Chart("weight-tying", finding, data, layout, lambda: numbers, (680, 280))
