"""Losses: at the start, while memorising one batch, and in real training."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import (
    HIDDEN,
    Panel,
    arrange,
    colour_bar,
    level,
    line,
    shaded_text,
    text_panel,
    ticks,
    titled,
    words,
)
from gptcore.figures.theme import FAIL, INK, MODEL, OTHER, PANEL, SURPRISE, UNSEEN, Spec
from gptcore.results import InitialLoss, Overfit, format_loss
from gptcore.results.memorising import Scored
from gptcore.text import visible
from gptcore.tokens import Tokens
from gptcore.training import Curves


def _uniform(vocab_size: int, span: tuple[float, float]) -> Spec:
    loss = math.log(vocab_size)
    return level(loss, span, f"uniform: ln {vocab_size:,} = {loss:.3f}")


def loss_bars(results: dict[str, InitialLoss], other: str = "", size: int = 16) -> Panel:
    losses = [result.loss for result in results.values()]
    first = next(iter(results.values()))
    colours = [OTHER if n == other else MODEL if r.passed else FAIL for n, r in results.items()]
    bars = {
        "type": "bar", "x": list(range(len(losses))), "y": losses, "width": 0.55,
        "text": [f"{r.verdict.value[0]} {r.loss:.3f}" for r in results.values()],
        "textposition": "outside", "textfont": {"size": size, "color": INK}, "cliponaxis": False,
        "constraintext": "none", "marker": {"color": colours}, "hoverinfo": "skip",
    }  # fmt: skip
    span = (-0.6, len(losses) - 0.4)
    return Panel(
        [bars, _uniform(first.vocab_size, span)],
        ticks(list(results)) | {"range": list(span), "tickangle": 0},
        titled("cross-entropy loss", range=[0, 1.18 * max(*losses, first.expected)]),
    )


def initial_loss(result: InitialLoss, trained: bool = False) -> Chart:
    counts, edges = np.histogram(result.logit_sample, bins=40)
    spread = {
        "type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": counts / counts.sum(),
        "marker": {"color": MODEL}, "hovertemplate": "%{x:.2f}: %{y:.1%}<extra></extra>",
    }  # fmt: skip
    bars, finding = loss_bars({"this model": result}), f"{result.verdict.value}. {result.summary}"
    if trained:
        bars.data[0] |= {"text": [f"{result.loss:.3f}"], "marker": {"color": MODEL}}
        finding = (
            f"These trained weights score {result.loss:.3f} on one batch of the corpus's training "
            f"split; a uniform guess, {result.expected:.3f}. The check is for untrained weights."
        )
    y = titled("share of logits", tickformat=".0%")
    panels = [
        replace(bars, title="Loss on one batch"),
        Panel([spread], titled("logit"), y, f"Spread of the logits: std {result.logit_std:.3f}"),
    ]
    data, layout = arrange(panels, (1, 2), 0.13, legend=True)
    numbers: Spec = {"loss": result.loss, "uniform": result.expected, "logit_std": result.logit_std}
    numbers |= {"logit_from": edges[:-1], "logit_to": edges[1:], "share": spread["y"]}
    return Chart("initial-loss", finding, data, layout, lambda: numbers, (560, 280))


def finite(values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=np.float32)
    return np.where(np.isfinite(array), array, np.nan)


def _batch_curve(result: Overfit, name: str, colour: str, dash: str = "solid") -> Spec:
    losses = np.maximum(finite(result.losses), 1e-7)
    return line(np.arange(1, len(losses) + 1), losses, name, colour, dash)


def batch_panel(result: Overfit, other: Overfit | None = None, other_name: str = "") -> Panel:
    span = (0, max(result.steps, other.steps if other else 0))
    data = [_uniform(result.vocab_size, span)]
    if other:
        data.append(_batch_curve(other, other_name, OTHER, "dashdot"))
    if result.floor:
        data.append(level(result.floor, span, f"floor: {result.floor:.4f}", "dot"))
    data.append(_batch_curve(result, "the batch", MODEL))
    seen = [v for r in (result, other) if r for v in r.losses if math.isfinite(v)]
    low = math.log10(max(1e-7, min([result.floor or 0.01, *seen]))) - 0.2
    high = math.log10(max([math.log(result.vocab_size), *seen])) + 0.2
    y = titled("loss (log scale)", type="log", range=[low, high], dtick=max(1, (high - low) // 6))
    return Panel(data, titled("step", range=list(span)), y | {"exponentformat": "e"})


def unseen_panel(result: Overfit, other: Overfit | None = None, other_name: str = "") -> Panel:
    span = (0, max(result.steps, other.steps if other else 0))
    data = [_uniform(result.vocab_size, span)]
    if other:
        data.append(
            line(other.unseen_steps, finite(other.unseen_losses), other_name, OTHER, "dashdot")
        )
    data.append(line(result.unseen_steps, finite(result.unseen_losses), "unseen batch", UNSEEN))
    y = titled("loss", rangemode="tozero", exponentformat="e")
    return Panel(data, titled("step", range=list(span)), y)


def overfit_numbers(result: Overfit, run: str) -> list[tuple[object, ...]]:
    unseen = dict(zip(result.unseen_steps, result.unseen_losses, strict=True))
    return [(run, step, loss, unseen.get(step)) for step, loss in enumerate(result.losses, 1)]


def overfit(result: Overfit, pinned: Overfit | None = None) -> Chart:
    panels = [replace(batch_panel(result, pinned, "pinned"), title="The batch it trains on")]
    if result.unseen:
        panels.append(
            replace(unseen_panel(result, pinned, "pinned"), title="A batch it never sees")
        )
    data, layout = arrange(panels, (3, 2)[: len(panels)], legend=True)
    finding = f"{result.verdict.value}. {result.summary}"
    if pinned and pinned.passed_at:
        finding += f" Pinned: memorised by step {pinned.passed_at}."

    def numbers() -> dict[str, object]:
        rows = overfit_numbers(result, "current")
        rows += overfit_numbers(pinned, "pinned") if pinned else []
        return columns("run step loss unseen_loss", rows)

    return Chart("overfit", finding, data, layout, numbers, (700, 280))


def _lines_of(scored: Scored, vocabulary: Tokens) -> list[list[tuple[str, float]]]:
    """Each window's tokens with their losses, in lines of up to 64 characters."""
    lines: list[list[tuple[str, float]]] = []
    for ids, losses in zip(scored.targets, scored.token_losses, strict=True):
        room = 0
        for piece, loss in zip(vocabulary.pieces(ids.tolist()), losses, strict=True):
            if len(piece) > room:
                lines.append([])
                room = 64
            lines[-1].append((piece, loss))
            room -= len(piece)
    return lines


def memorised_text(result: Overfit, vocabulary: Tokens) -> Chart:
    """The start of both batches, each character shaded by the loss on predicting it."""
    if not (result.memorised and result.unseen):
        raise ValueError("The text is scored once a run with an unseen batch has finished.")
    rows: list[str] = []
    shades: list[list[float]] = []
    cells: list[tuple[object, ...]] = []
    headings = {}
    for name, scored in (("Trained on", result.memorised), ("Unseen", result.unseen)):
        headings[len(rows)] = f"<b>{name}: mean loss {format_loss(scored.loss)}</b>"
        lines = _lines_of(scored, vocabulary)[:4]
        rows += ["", *("".join(piece for piece, _ in each) for each in lines)]
        shades += [[], *([loss for piece, loss in each for _ in piece] for each in lines)]
        cells += [(name, visible(piece), loss) for each in lines for piece, loss in each]
    high = 2 * math.log(result.vocab_size)
    data = shaded_text(rows, shades, high, (PANEL, SURPRISE), 16)
    data[0] |= {"showscale": True, "colorbar": colour_bar(f"loss on this {vocabulary.unit}")}
    data.append(words([-0.5] * 2, list(headings), list(headings.values()), "middle right", size=15))
    width = max(map(len, rows))
    x, y = HIDDEN | {"range": [-0.5, width - 0.5]}, HIDDEN | {"range": [len(rows) - 0.5, -0.5]}
    data, layout = arrange([Panel(data, x, y)])
    layout["margin"] = {"l": 4, "r": 72, "t": 4, "b": 4}
    finding = (
        f"After {len(result.losses)} steps, a {vocabulary.unit} costs "
        f"{format_loss(result.memorised.loss)} in the batch it trained on and "
        f"{format_loss(result.unseen.loss)} in unseen text."
    )
    return Chart(
        "memorised-text", finding, data, layout,
        lambda: columns("batch character loss", cells), (max(380, 80 + 12 * width), 280),
    )  # fmt: skip


def training_panel(progress: Curves) -> Panel:
    span = (0, progress.steps)
    data = [
        _uniform(progress.plan.config.vocab_size, span),
        level(progress.bigram_loss, span, f"bigram: {progress.bigram_loss:.3f}", "dot"),
        line(np.arange(progress.step), finite(progress.losses), "training", MODEL, width=1.5),
        line(progress.val_steps, finite(progress.val_losses), "validation sample", UNSEEN)
        | {"mode": "lines+markers"},
    ]
    if progress.final_loss is not None and not progress.overflowed:
        marker = {"color": INK, "symbol": "diamond", "size": 11}
        end = line([progress.step], [progress.final_loss], "whole split", INK)
        data.append(end | {"mode": "markers", "marker": marker, "cliponaxis": False})
    return Panel(data, titled("step", range=list(span)), loss_axis(progress))


def loss_axis(*runs: Curves) -> Spec:
    """From the lowest loss, not from 0, so that close losses look different."""
    seen = [v for run in runs for v in (*run.losses, *run.val_losses) if math.isfinite(v)]
    low = min(*seen, *(run.bigram_loss for run in runs))
    high = max(math.log(runs[0].plan.config.vocab_size), *(run.val_losses[0] for run in runs))
    # One run that explodes must not flatten the others.
    sound = [run for run in runs if max(run.val_losses) < 3 * high] or runs
    high = max(high, *(v for run in sound for v in run.val_losses if math.isfinite(v)))
    return titled("loss", range=[max(0, low - 0.15), 1.04 * high])


def training(progress: Curves) -> Chart:
    step = progress.sample_step
    title = f"What it writes at step {step:,}" if step else "The text it learns from"
    panels = [
        replace(training_panel(progress), title="Loss"),
        text_panel(progress.sample, 34, 12, title),
    ]
    data, layout = arrange(panels, (5, 3), 0.04, legend=True)
    loss, bigram = progress.val_losses[-1], progress.bigram_loss
    if progress.overflowed:
        finding = f"Diverged: the loss became NaN or infinite at step {progress.step:,}"
    elif progress.final_loss is not None:
        finding = f"After {progress.step:,} steps the validation loss is {progress.final_loss:.3f}"
        finding = "Diverged. " * progress.diverged + finding
    elif looked := progress.val_steps[-1]:
        finding = f"At step {looked:,} of {progress.steps:,} the validation loss is {loss:.2f}"
    else:
        finding = f"Before training, the validation loss is {loss:.2f}"
    finding += f"; counting pairs of neighbours (a bigram model) scores {bigram:.3f}."

    def numbers() -> dict[str, object]:
        training = dict(enumerate(progress.losses))
        validation = dict(zip(progress.val_steps, progress.val_losses, strict=True))
        whole = {progress.step: progress.final_loss}
        rows = [
            (i, training.get(i), validation.get(i), whole.get(i)) for i in range(progress.step + 1)
        ]
        return columns("step training_loss validation_loss validation_loss_whole_split", rows)

    return Chart("training", finding, data, layout, numbers, (900, 300))
