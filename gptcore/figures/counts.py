"""Where a model's parameters sit, and what tying saves."""

from dataclasses import replace

from gptcore.config import GPTConfig
from gptcore.describe import PARTS, describe
from gptcore.figures.chart import Chart
from gptcore.figures.losses import loss_bars
from gptcore.figures.parts import Panel, arrange, ticks, titled
from gptcore.figures.theme import (
    INK,
    MODEL,
    OTHER,
    Spec,
)
from gptcore.results import InitialLoss


def against(config: GPTConfig, pinned: GPTConfig | None) -> str:
    if pinned is None:
        return ""
    now, then = describe(config).n_parameters, describe(pinned).n_parameters
    return f" That is {now / then:.2f}× the pinned model's {then:,}."


def _count_bars(counts: list[int], name: str, colour: str) -> Spec:
    return {
        "type": "bar", "orientation": "h", "name": name, "x": counts, "y": list(range(len(counts))),
        "text": [f"{n:,}" for n in counts], "textposition": "outside", "cliponaxis": False,
        "textfont": {"color": INK}, "hoverinfo": "skip", "constraintext": "none",
        "marker": {"color": colour, "pattern": {"shape": "/" if colour == OTHER else ""}},
    }  # fmt: skip


def parameters(config: GPTConfig, pinned: GPTConfig | None = None) -> Chart:
    parts, total = describe(config).parts, describe(config).n_parameters
    then = describe(pinned).parts if pinned else {}
    parts = {part: parts.get(part, 0) for part in PARTS.values() if part in parts | then} | parts
    counts = {"current": list(parts.values())}
    if pinned:
        counts["pinned"] = [then.get(part, 0) for part in parts]
    bars = [
        _count_bars(values, name, MODEL if name == "current" else OTHER)
        for name, values in counts.items()
    ]
    shared = {"Token embedding": "Token embedding<br>(shared)", "Output head": "Output head (bias)"}
    all_tied = config.tie_weights and (not pinned or pinned.tie_weights)
    labels = [shared.get(part, part) if all_tied else part for part in parts]
    x = titled("parameters", range=[0, 1.35 * max(map(max, counts.values()))], showgrid=True)
    panel = Panel(bars, x, ticks(labels, 15) | {"autorange": "reversed"})
    data, layout = arrange([panel], legend=bool(pinned))
    layout["margin"] = {"l": 150, "r": 12, "t": 32, "b": 48}
    largest = max(parts, key=parts.__getitem__)
    finding = (
        f"The largest part is the {largest.lower()}: "
        f"{parts[largest] / total:.0%} of {total:,} parameters."
    )
    finding += against(config, pinned)
    return Chart("parameters", finding, data, layout, lambda: {"part": list(parts)} | counts)


def tying(config: GPTConfig, untied: InitialLoss, tied: InitialLoss, trap: InitialLoss) -> Chart:
    """What sharing the token embedding with the output head saves, and how it goes wrong."""
    sizes = [describe(replace(config, tie_weights=tie)).n_parameters for tie in (False, True, True)]
    results = {
        "Untied": untied,
        "Tied at the output<br>head's scale": tied,
        "Tied at<br>N(0, 1)": trap,
    }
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
        f"Weight tying saves {saved:,} parameters ({saved / sizes[0]:.1%}) and starts at loss "
        f"{tied.loss:.2f}. Left at the N(0, 1) scale, the shared matrix starts at {trap.loss:.1f}."
    )
    numbers = {
        "model": [name.replace("<br>", " ") for name in results],
        "parameters": sizes,
        "initial_loss": [result.loss for result in results.values()],
    }
    return Chart("weight-tying", finding, data, layout, lambda: numbers, (680, 280))
