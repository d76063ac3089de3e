"""The Python and command-line interfaces, against plain PyTorch."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

import torch

from benchmarks import report
from benchmarks.harness import ROOT
from benchmarks.plain import model as plain
from gptcore import GPT, Corpus, GPTConfig, checks
from gptcore.sampling import generate

DEFAULT_THREADS = torch.get_num_threads()


def _race(
    what: str, lab: Callable[[], object], baseline: Callable[[], object], target: float
) -> None:
    """Interleaved medians, with torch set as in a notebook and as in the dashboard."""
    entries = ((baseline, DEFAULT_THREADS), (lab, DEFAULT_THREADS), (lab, 1))
    times: list[list[float]] = [[], [], []]
    for _ in range(4):
        for (function, threads), taken in zip(entries, times, strict=True):
            torch.set_num_threads(threads)
            began = time.perf_counter()
            function()
            taken.append(1000 * (time.perf_counter() - began))
    torch.set_num_threads(DEFAULT_THREADS)
    base, notebook, dashboard = (median(taken[1:]) for taken in times)
    report.compare(f"{what}, notebook", notebook, base, target)
    report.compare(f"{what}, dashboard", dashboard, base, target)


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
    report.within(
        "Overfit: largest gap in loss, × 1e-6", 1e6 * max(abs(a - b) for a, b in pairs), 1000, ""
    )
    _race(
        "Overfit: 300 steps",
        lambda: checks.overfit(model, x, y),
        lambda: plain.overfit(_plain_model(), x, y),
        1.2,
    )
    prompt = corpus.encode("ROMEO:\n")
    _race(
        "Generate 500 characters",
        lambda: list(generate(model, prompt, 500)),
        lambda: list(plain.generate(baseline, prompt, 500)),
        1,
    )


def _train(*arguments: str) -> tuple[float, float, float]:
    """The loss, the seconds spent training and validating, and those for the whole command."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=ROOT, capture_output=True, text=True, check=True
    )
    loss, seconds = map(float, re.findall(r"\d+\.\d+", done.stdout)[:2])
    return loss, seconds, time.perf_counter() - began


def training() -> None:
    """From scratch to validation loss 1.88, against nanoGPT's CPU recipe."""
    baseline = _train("benchmarks.plain.nanogpt_recipe")
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            _train("gptcore", "train", f"--out={folder}/{seed}", f"--seed={seed}")
            for seed in range(10, 15)
        ]
    losses, seconds, whole = zip(*runs, strict=True)
    report.compare("Training and validating", median(seconds), baseline[1], 10, "s")
    report.compare("Training, whole command", median(whole), baseline[2], 10, "s")
    report.note(
        f"losses {', '.join(f'{loss:.3f}' for loss in losses)} (limit 1.88); "
        f"plain {baseline[0]:.3f}"
    )
