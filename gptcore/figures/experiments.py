"""Runs beside each other, and their settings in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gptcore.figures.chart import Chart, columns
from gptcore.figures.losses import finite, loss_axis
from gptcore.figures.parts import Panel, arrange, line, titled
from gptcore.figures.theme import SERIES, Spec, plain
from gptcore.text import shortened
from gptcore.training import Curves
from gptcore.training.plan import DEFAULTS

DASHES = ("solid", "dash", "dot", "dashdot")
_WORDS: dict[str, Any] = {
    "tied": {True: "tied", False: "untied"},
    "positions": "{} positions",
    "norm": {"pre": "pre-norm", "post": "post-norm", "none": "no norms"},
    "norm_kind": {"layer": "layer norm", "rms": "RMS norm"},
    "residuals": {True: "residuals", False: "no residuals"},
    "scaling": {True: "scaled scores", False: "unscaled scores"},
    "feed_forward": {
        "gelu": "GELU feed-forward",
        "gated": "gated feed-forward",
        "gelu_tanh": "tanh-GELU feed-forward",
    },
    "expansion": "feed-forward {} × width",
    "kv_heads": "key/value heads {}",
    "biases": {True: "biases", False: "no biases"},
    "optimizer": {"fast": "fast recipe", "adamw": "plain AdamW"},
    "lr": "rate {}",
    "schedule": "{} schedule",
    "steps": "{:,} steps",
    "characters": "first {:,} characters",
    "precision": {"auto": "bfloat16 where quicker", "float32": "float32"},
}
_SPECIAL = {
    ("positions", "none"): "no positions",
    ("kv_heads", 0): "a key/value head each",
    ("characters", 0): "the whole text",
}
_ALWAYS_NAMED = {"width", "layers", "heads", "context", "seed"}
_ALWAYS_NAMED |= {"optimizer", "lr", "schedule", "batch", "steps", "weight_decay"}


def in_words(name: str, value: Any) -> str:
    words = _WORDS.get(name, f"{name.replace('_', ' ')} {{}}")
    if isinstance(words, dict):
        return words[value]
    return _SPECIAL.get((name, value)) or words.format(
        f"{value:g}" if isinstance(value, float) else value
    )


def listed(settings: Mapping[str, Any]) -> str:
    """The main settings, and any others that are not at their defaults."""
    named = (n for n, value in settings.items() if n in _ALWAYS_NAMED or value != DEFAULTS[n])
    return ", ".join(in_words(name, settings[name]) for name in named)


def late_axis(runs: Sequence[Curves]) -> Spec:
    """Close around where the runs end up, so that 1.86 and 1.96 look different."""
    sound = [run for run in runs if not run.diverged] or runs
    late = [v for run in sound for v in run.val_losses[len(run.val_losses) // 2 :]]
    late = [v for v in (*late, *(run.final_loss or math.nan for run in sound)) if math.isfinite(v)]
    low, high = min(late, default=0.0), max(late, default=1.0)
    return titled("validation loss", range=[low - 0.03 - 0.05 * (high - low), high + 0.05])


def runs(named: Sequence[tuple[str, Curves]], texts: Sequence[str] = ()) -> Chart:
    """Validation curves, each labelled with the settings in which the runs differ."""
    every = [run for _, run in named]
    differing = [n for n in DEFAULTS if len({run.plan.settings[n] for run in every}) > 1]
    mixed = len(set(texts)) > 1
    data = []
    for index, (name, run) in enumerate(named):
        words = [in_words(setting, run.plan.settings[setting]) for setting in differing]
        words = [
            *words[:3],
            *["…"] * (len(words) > 3),
            *[shortened(t, 14) for t in texts[index:][:mixed]],
        ]
        label = plain(shortened(name, 18) + ": " * bool(words) + ", ".join(words))
        colour, dash = SERIES[index % len(SERIES)], DASHES[index % len(DASHES)]
        losses = finite(run.val_losses)
        data.append(line(run.val_steps, losses, label + "\u200b" * index, colour, dash))
        if run.final_loss is not None and not run.overflowed:
            marker = {"color": colour, "symbol": "diamond", "size": 12}
            end = line([run.step], [run.final_loss], "", colour)
            data.append(end | {"mode": "markers", "marker": marker})
    steps = titled("step", range=[0, 1.03 * max(run.steps for run in every)])
    whole = Panel(data, steps, loss_axis(*every) | titled("validation loss"), "From the start")
    close = replace(whole, y=late_axis(every), title="Close up (◆: the whole validation split)")
    data, layout = arrange([whole, close], (2, 3), 0.08, legend=True)
    layout["margin"] = {"l": 64, "r": 12, "t": 32 + 20 * ((len(named) - 1) // 2), "b": 48}

    def numbers() -> dict[str, Any]:
        rows = [
            (
                name,
                step,
                loss,
                run.final_loss if step == run.step else None,
                *run.plan.settings.values(),
            )
            for name, run in named
            for step, loss in zip(run.val_steps, run.val_losses, strict=True)
        ]
        return columns(f"run step validation_loss val_loss {' '.join(DEFAULTS)}", rows)

    return Chart("runs", _finding(named, differing, mixed), data, layout, numbers, (820, 280))


def _finding(named: Sequence[tuple[str, Curves]], differing: Sequence[str], mixed: bool) -> str:
    if mixed:
        return "These runs read different texts, so their losses cannot be compared."
    ended = [(r.final_loss, n) for n, r in named if r.final_loss is not None and not r.diverged]
    diverged = "".join(f" {name} diverged." for name, run in named if run.diverged)
    if not ended:
        return diverged.strip() or "No run has finished yet."
    (low, best), (high, worst) = min(ended), max(ended)
    if len(ended) == 1:
        return f"{best} ends at a validation loss of {low:.3f}.{diverged}"
    if not differing:
        differ = "Their settings are the same."
    elif list(differing) == ["seed"]:
        differ = "Only their seeds differ, so that gap is seed noise."
    else:
        names = ", ".join(
            {"lr": "learning rate", "optimizer": "optimiser"}.get(n, n.replace("_", " "))
            for n in differing
        )
        differ = f"They differ in {names}; a sweep shows if that is more than seed noise."
    return f"{best} ends lowest at {low:.3f}, and {worst} highest at {high:.3f}.{diverged} {differ}"
