"""Signal sizes by layer, and attention's sharpness by head size."""

import math
from collections.abc import Mapping, Sequence

from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import Panel, arrange, level, line, ticks, titled
from gptcore.figures.theme import AXIS, MODEL, OTHER, UNSEEN
from gptcore.signals import Signals

_MARKED = {"mode": "lines+markers"}


def signals(models: Mapping[str, Signals]) -> Chart:
    """The first model is the viewer's; a second is drawn beside it."""
    first = next(iter(models.values()))
    places = max(len(each.activations) for each in models.values())
    x = titled("after block", **ticks(["input", *map(str, range(1, places))]))
    panels = []
    for kind, title in (("activations", "Activations"), ("gradients", "Gradients")):
        styles = zip(models.items(), ((MODEL, "solid"), (OTHER, "dash")), strict=False)
        data = [
            line(list(range(len(getattr(s, kind)))), getattr(s, kind), name, *style) | _MARKED
            for (name, s), style in styles
        ]
        powers = [math.log10(size or 1e-30) for s in models.values() for size in getattr(s, kind)]
        span = [math.floor(min(powers) - 0.05), math.ceil(max(powers) + 0.05)]
        y = titled("root mean square (log scale)", type="log", range=span, exponentformat="e")
        panels.append(Panel(data, x, y | {"dtick": max(1, (span[1] - span[0]) // 5)}, title))
    data, layout = arrange(panels, gap=0.12, legend=True)
    forward = first.activations[-1] / first.activations[0]
    back = first.gradients[0] / first.gradients[-1]
    finding = (
        f"Going forward through the blocks, activations are multiplied by {forward:.3g}; "
        f"going back, gradients by {back:.3g}."
    )
    rows = [
        (name, place, *sizes)
        for name, each in models.items()
        for place, sizes in enumerate(zip(each.activations, each.gradients, strict=True))
    ]
    names = "model after_block activation_rms gradient_rms"
    return Chart("signals", finding, data, layout, lambda: columns(names, rows), (700, 280))


def sharpness(
    sizes: Sequence[int], scaled: Sequence[float], unscaled: Sequence[float], keys: int
) -> Chart:
    places = list(range(len(sizes)))
    data = [
        line(places, unscaled, "not scaled", UNSEEN, "dash") | _MARKED,
        line(places, scaled, "scaled by 1/√(head size)", MODEL) | _MARKED,
        level(1 / keys, (0, places[-1]), f"an even spread: 1/{keys}", "dot"),
    ]
    x = titled("head size", AXIS["C/H"], **ticks([str(size) for size in sizes]))
    y = titled(
        "a row's largest weight, on average", range=[0, min(1.0, 1.15 * max(*unscaled, *scaled))]
    )
    data, layout = arrange([Panel(data, x, y)], legend=True)
    finding = (
        f"At head size {sizes[-1]}, untrained attention gives its favourite key {unscaled[-1]:.2f} "
        f"of the weight without the scaling, and {scaled[-1]:.2f} with it."
    )
    numbers = {"head_size": sizes, "scaled": scaled, "not_scaled": unscaled}
    return Chart("attention-sharpness", finding, data, layout, lambda: numbers, (560, 280))
