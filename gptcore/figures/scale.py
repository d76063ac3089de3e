"""Our model beside published ones, all counted from the same GPT on the meta device."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gptcore.config import GPTConfig
from gptcore.describe import describe
from gptcore.figures.canvas import Canvas
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import MODEL_FAINT, MUTED, PAPER, SERIES, tinted
from gptcore.figures.worked import SIZE

_GROUPS = {
    "embeddings and output head": ("Token embedding", "Position embedding", "Output head"),
    "attention": ("Attention",),
    "feed-forward": ("Feed-forward",),
}


def rounded(count: float, units: tuple[str, ...] = ("", "K", "M", "B", "T")) -> str:
    power = min(len(units) - 1, (len(str(round(float(f"{count:.3g}")))) - 1) // 3)
    return f"{count / 1000**power:.3g} {units[power]}".strip()


def in_bytes(count: float) -> str:
    return rounded(count, ("bytes", "kB", "MB", "GB"))


def _tying_saves(config: GPTConfig) -> float:
    untied = describe(replace(config, tie_weights=False)).n_parameters
    return config.vocab_size * config.d_model / untied


def scale(configs: Mapping[str, GPTConfig]) -> Chart:
    """The first is the model on screen."""
    canvas, rows = Canvas(SIZE, 1), list[tuple[Any, ...]]()
    for x, heading, under in (
        (252, "Parameters", ""),
        (462, "Where they sit", ""),
        (690, "Tying saves", "(or would save)"),
        (800, "Operations", "per token"),
        (908, "Cache", "per token, 16-bit"),
    ):
        canvas.label((x, 10), f"<b>{heading}</b>", 15)
        canvas.label((x, 28), under, 12, MUTED)
    for index, (name, config) in enumerate(configs.items()):
        model, y, left = describe(config), 64 + 48 * index, 312.0
        if not index:
            canvas.box((SIZE[0] / 2, y), (SIZE[0] - 2, 46), "", MODEL_FAINT, "none", radius=8)
        canvas.label((8, y - 9), f"<b>{name}</b>", 16, side="right")
        canvas.label(
            (8, y + 11), f"width {config.d_model:,}, layers {config.n_layers}", 13, MUTED, "right"
        )
        canvas.label((292, y), f"<b>{rounded(model.n_parameters)}</b>", 18, side="left")
        shares = [
            sum(model.parts.get(p, 0) for p in g) / model.n_parameters for g in _GROUPS.values()
        ]
        for share, colour in zip(shares, SERIES, strict=False):
            canvas.box((left + 150 * share, y), (300 * share, 28), "", colour, PAPER, radius=0)
            if share > 0.11:
                canvas.label((left + 150 * share, y), f"<b>{share:.0%}</b>", 14, PAPER)
            left += 300 * share
        saves = _tying_saves(config)
        canvas.label((690, y), f"{saves:.1%}" if config.tie_weights else f"({saves:.1%})", 16)
        canvas.label((800, y), rounded(model.operations), 16)
        canvas.label((908, y), in_bytes(2 * model.cached), 16)
        rows.append((name, model.n_parameters, *shares, saves, model.operations, 2 * model.cached))
    key = (tinted(f"<b>■ {group}</b>", ink) for group, ink in zip(_GROUPS, SERIES, strict=False))
    canvas.label((2, 402), "   ".join(key), 14, side="right")
    counted = "Operations: a multiply and an add for each weight of a linear layer."
    canvas.label((SIZE[0] - 2, 402), counted, 13, MUTED, "left")
    ours, *_, largest = rows
    finding = (
        f"The same parts, scaled up: {largest[0]} has {largest[1] / ours[1]:,.0f} times this "
        f"model's parameters, {1 - largest[2]:.1%} of them in its blocks."
    )
    names = "model parameters embeddings attention feed_forward tying_saves operations cache_bytes"
    return canvas.chart("scale", finding, lambda: columns(names, rows))
