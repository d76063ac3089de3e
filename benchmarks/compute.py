"""The Python and command-line interfaces, against plain PyTorch."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

import pandas as pd
import torch

from benchmarks import report
from benchmarks.harness import ROOT
from benchmarks.plain import model as plain
from gptcore import GPT, Corpus, GPTConfig, checks
from gptcore.sampling import generate


def _race(what: str, lab: Callable[[], object], baseline: Callable[[], object]) -> None:
    """Interleaved medians, both on torch's default threads. The first round only warms up."""
    times: list[list[float]] = [[], []]
    for _ in range(4):
        for function, taken in zip((lab, baseline), times, strict=True):
            began = time.perf_counter()
            function()
            taken.append(1000 * (time.perf_counter() - began))
    report.compare(what, median(times[0][1:]), median(times[1][1:]))


def _plain_model() -> plain.PlainGPT:
    torch.manual_seed(0)
    return plain.PlainGPT()


def loops() -> None:
    """300 overfit steps, and 500 generated characters."""
    corpus, model, baseline = Corpus.tiny_shakespeare(), GPT(GPTConfig()), _plain_model()
    x, y = corpus.batch("train", 8, 64, seed=1)
    pairs = zip(
        checks.overfit(model, x, y).losses, plain.overfit(_plain_model(), x, y), strict=True
    )
    report.note(f"the two loops' losses differ by at most {max(abs(a - b) for a, b in pairs):.1e}")
    _race(
        "Overfit: 300 steps",
        lambda: checks.overfit(model, x, y),
        lambda: plain.overfit(_plain_model(), x, y),
    )
    prompt = corpus.encode("ROMEO:\n")
    _race(
        "Generate 500 characters",
        lambda: list(generate(model, prompt, 500)),
        lambda: list(plain.generate(baseline, prompt, 500)),
    )


def _timed(*arguments: str, **environment: str) -> tuple[str, float]:
    """What a module prints, and the seconds that it takes."""
    began, command = time.perf_counter(), [sys.executable, "-m", *arguments]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=True
    )
    return done.stdout, time.perf_counter() - began


def _train(*arguments: str) -> tuple[float, float, float]:
    """The loss, the seconds spent training and validating, and those for the whole command."""
    printed, whole = _timed(*arguments)
    loss, seconds = map(float, re.findall(r"\d+\.\d+", printed)[:2])
    return loss, seconds, whole


def training() -> None:
    """From scratch to validation loss 1.88, against nanoGPT's CPU recipe."""
    baseline = _train("benchmarks.plain.nanogpt_recipe")
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            _train("gptcore", "train", f"--out={folder}/{seed}", f"--seed={seed}")
            for seed in range(10, 15)
        ]
    losses, seconds, whole = zip(*runs, strict=True)
    report.compare("Training and validating", median(seconds), baseline[1], unit="s")
    report.compare("Training, whole command", median(whole), baseline[2], unit="s")
    report.note(
        f"losses {', '.join(f'{loss:.3f}' for loss in losses)} (limit 1.88); "
        f"plain {baseline[0]:.3f}"
    )


def sweep() -> None:
    """`gptcore sweep` against the same runs in a plain loop: whole commands, with their imports."""
    for width, layers, steps, seeds in (
        (64, "2,3", 300, 3),
        (32, "1,2", 500, 3),
        (128, "2,4", 300, 2),
    ):
        with tempfile.TemporaryDirectory() as home:
            settings = f"--width {width} --vary layers={layers} --steps {steps} --seeds {seeds}"
            command = f"gptcore sweep {settings} --optimizer adamw --out {home}/runs.csv"
            _, ours = _timed(*command.split(), GPTCORE_HOME=home)
            losses = pd.read_csv(f"{home}/runs.csv").val_loss
        printed, theirs = _timed("benchmarks.plain.sweep", *map(str, (width, layers, steps, seeds)))
        report.compare(f"Sweep: width {width}, {len(losses)} runs of {steps}", ours, theirs, "s")
        gaps = losses - [float(line) for line in printed.split()]
        report.note(f"the same run's two losses differ by at most {gaps.abs().max():.4f}")
