"""A sweep's losses, with every seed and the spread between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gptcore.figures.chart import Chart
from gptcore.figures.experiments import DASHES, late_axis
from gptcore.figures.losses import finite, loss_axis
from gptcore.figures.parts import Panel, arrange, heatmap, line, ticks, titled, words
from gptcore.figures.theme import FAIL, INK, MUTED, PAPER, SERIES, Spec, plain
from gptcore.results.seeds import Group, compare
from gptcore.training import Curves

_SYMBOLS = ("circle", "square", "diamond", "triangle-up")


@dataclass(frozen=True)
class Point:
    values: tuple[str, ...]  # of the swept settings
    run: Curves | None  # None until it has begun
    name: str = ""  # those values in words


def sweep(points: Sequence[Point], labels: Sequence[str], plot: str = "loss") -> Chart:
    """`labels` names the one or two swept settings."""
    names = {point.values: point.name or ", ".join(point.values) for point in points}
    ended = [p for p in points if p.run and p.run.final_loss is not None]
    groups = {
        values: Group(name, tuple(p.run for p in ended if p.values == values and p.run))
        for values, name in names.items()
    }
    series = list(dict.fromkeys(values[1:] for values in groups))
    is_heatmap = plot == "loss" and len(series) > 2
    if plot == "curves":
        panels = _curves(points, groups)
    elif is_heatmap:
        panels = [_heatmap(groups, labels)]
    else:
        panels = [_scatter(groups, labels, plot)]
    data, layout = arrange(panels, legend=not is_heatmap)
    layout["margin"] = {"l": 96 if is_heatmap else 72, "r": 16, "t": 32, "b": 52}
    finding = compare(list(groups.values()))
    if len(ended) < len(points):
        finding = f"{len(ended)} of {len(points)} runs have finished. {finding}".strip()

    def numbers() -> dict[str, Any]:
        rows = [point.run.row() for point in ended if point.run]
        return {name: [row[name] for row in rows] for name in rows[0]} if rows else {"val_loss": []}

    return Chart(
        f"sweep-{plot}", finding, data, layout, numbers, (560 if len(groups) < 6 else 700, 280)
    )


def _scatter(groups: dict[tuple[str, ...], Group], labels: Sequence[str], plot: str) -> Panel:
    across = list(dict.fromkeys(values[0] for values in groups))
    series = list(dict.fromkeys(values[1:] for values in groups))
    losses = [loss for group in groups.values() for loss in group.losses]
    low, high = min(losses, default=1.8), max(losses, default=2.2)
    room = max(0.02, 0.12 * (high - low))

    numbers = [float(text) for text in across if text[0].isdigit()]
    is_ordered = len(numbers) == len(across) and numbers == sorted(numbers)

    def place(values: tuple[str, ...]) -> float:
        if plot == "loss":
            aside = series.index(values[1:]) - (len(series) - 1) / 2
            return across.index(values[0]) + 0.3 * aside
        plan = groups[values].runs[0].plan
        return plan.n_parameters if plot == "parameters" else plan.operations

    data: list[Spec] = []
    for index, second in enumerate(series):
        own = [(v, group) for v, group in groups.items() if v[1:] == second and group.losses]
        setting = f"{labels[-1].lower()} " * (bool(second) and second[0][0].isdigit())
        name = setting + plain(second[0]) if second else "mean"
        notes = [f"{group.mean:.3f}" if plot == "loss" else plain(v[0]) for v, group in own]
        means = _means([place(v) for v, _ in own], [group for _, group in own], name, index)
        data.append(means | {
            "mode": "lines+" * is_ordered + "markers+text",
            "text": [f"\xa0\xa0{note}" for note in notes],
            "textposition": "top right" if is_ordered else "middle right",
        })  # fmt: skip
    places = [place(values) for values, group in groups.items() for _ in group.losses]
    if plot == "loss":  # a little to the left of their setting, so that the mean does not hide them
        places = [x - 0.017 * len(across) for x in places]
    marker = {"color": INK, "symbol": "circle-open", "size": 7}
    data.append(line(places, losses, "one seed", INK) | {"mode": "markers", "marker": marker})
    if failed := {place(v): g.diverged for v, g in groups.items() if g.diverged}:
        marks = [f"✗ {count} diverged" for count in failed.values()]
        data.append(words(list(failed), [high + 0.6 * room] * len(failed), marks, color=FAIL))
    if plot == "loss":
        named = ticks(list(map(plain, across)), 16)
        x = titled(labels[0].lower(), **named, range=[-0.5, len(across) - 0.4])
    else:
        what = plot if plot == "parameters" else "operations: 6 × parameters × characters read"
        x = titled(f"{what} (log scale), labelled by {labels[0].lower()}", type="log", nticks=8)
        powers = np.log10(
            [place(values) for values, group in groups.items() if group.runs] or [1e5]
        )
        x["range"] = [float(powers.min()) - 0.1, float(powers.max()) + 0.15]
    y = titled("validation loss", range=[low - room, high + room])
    return Panel(data, x, y, "Bars: ± 1 standard deviation between seeds")


def _means(places: Sequence[float], groups: Sequence[Group], name: str, index: int) -> Spec:
    colour, means = SERIES[index % len(SERIES)], [group.mean for group in groups]
    spreads = [group.spread for group in groups]
    return line(places, means, name, colour, "dot", 1.5) | {
        "marker": {"color": colour, "symbol": _SYMBOLS[index % len(_SYMBOLS)], "size": 11},
        "error_y": {"array": spreads, "thickness": 2, "width": 9, "color": colour},
        "cliponaxis": False,
    }


def _heatmap(groups: dict[tuple[str, ...], Group], labels: Sequence[str]) -> Panel:
    across, down = (list(dict.fromkeys(values[axis] for values in groups)) for axis in (0, 1))
    cells = [(x, y, groups[a, b]) for y, b in enumerate(down) for x, a in enumerate(across)]
    means = np.array([group.mean for _, _, group in cells]).reshape(len(down), len(across))
    known = means[np.isfinite(means)].tolist() or [0.0]
    low, high = min(known), max(known) + 1e-6
    text = [
        (
            f"{g.mean:.3f}" + f" ± {g.spread:.3f}" * (len(g.losses) > 1)
            if g.losses
            else "…" * (not g.diverged)
        )
        + f" ✗{g.diverged}" * bool(g.diverged)
        for _, _, g in cells
    ]
    inks = [PAPER if g.mean > low + 0.7 * (high - low) else INK for _, _, g in cells]
    data = [
        heatmap(means, high, zmin=low, xgap=3, ygap=3),
        words([c[0] for c in cells], [c[1] for c in cells], text, color=inks),
    ]
    x, y = (
        titled(
            label.lower(), **ticks(list(map(plain, values)), 15), range=[-0.5, len(values) - 0.5]
        )
        for label, values in zip(labels, (across, down), strict=True)
    )
    return Panel(data, x, y, "Mean validation loss ± 1 standard deviation (✗: seeds that diverged)")


def _curves(points: Sequence[Point], groups: dict[tuple[str, ...], Group]) -> list[Panel]:
    begun = [(list(groups).index(p.values), groups[p.values].name, p.run) for p in points if p.run]
    seen, unseen = [], []
    for index, name, run in begun:
        style = (plain(name), SERIES[index % len(SERIES)], DASHES[index % len(DASHES)], 2)
        unseen.append(line(run.val_steps, finite(run.val_losses), *style))
        tens = np.reshape(run.losses[: run.step // 10 * 10], (-1, 10)).mean(axis=1)
        seen.append(line(10 * np.arange(len(tens)) + 5, finite(tens), *style))
    runs = [run for _, _, run in begun]
    steps = titled("step", range=[0, max((run.steps for run in runs), default=1)])
    training = Panel(
        seen or [words([], [], [], color=MUTED)],
        steps,
        titled("loss"),
        "Training, in tens of steps",
    )
    if not runs:
        return [training]
    lowest = min(v for run in runs for v in run.val_losses if math.isfinite(v))
    close = late_axis(runs)
    close["range"][0] = min(close["range"][0], lowest - 0.05)
    return [
        replace(training, y=loss_axis(*runs)),
        Panel(unseen, steps, close, "A sample of the validation split, close up"),
    ]
