"""Where a real translator looks while it writes."""

import numpy as np

from gptcore.figures.attention import one_or_mean, source_by_target
from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import arrange
from gptcore.figures.theme import glyphs
from gptcore.published.t5 import RealTranslation
from gptcore.text import shortened, visible


def real_translation(result: RealTranslation, layer: int, head: int | None) -> Chart:
    weights, _ = one_or_mean(result.weights[layer - 1], head)
    panel = source_by_target(weights, glyphs(result.target), glyphs(result.source), 1)
    panel.x["tickangle"] = -30 if len(result.source) <= 20 else -90
    data, layout = arrange([panel])
    layout["margin"] = {"l": 124, "r": 80, "t": 4, "b": 84}
    own = weights[:, result.prefix : -1]
    target, source = np.unravel_index(own.argmax(), own.shape)
    pair = (result.target[target], result.source[result.prefix + source])
    finding = (
        f"“{shortened(result.text[::-1], 70)[::-1]}”{' (cut short)' * (not result.is_finished)} "
        f"The strongest link is “{pair[0].strip()}” to “{pair[1].strip()}” ({own.max():.2f}); "
        f"{1 - own.sum(axis=1).mean():.0%} goes to the prefix and end mark."
    )
    rows = [
        (y, visible(result.target[y]), x, visible(result.source[x]), weight)
        for (y, x), weight in np.ndenumerate(weights)
    ]
    names = "target target_token source source_token weight"
    height = max(300, 100 + 12 * len(result.target))
    return Chart(
        "real-translation", finding, data, layout, lambda: columns(names, rows), (900, height)
    )
