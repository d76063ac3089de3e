"""The checks on the reference batches, as the dashboard runs them."""

from collections.abc import Iterator
from dataclasses import replace

from gptcore import checks
from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.config import GPTConfig
from gptcore.corpus import Batch, Corpus
from gptcore.describe import describe
from gptcore.faults.planted import Fault
from gptcore.model import GPT
from gptcore.results import CHECKS, Examination, Report

OVERFIT_STEPS = 300


def edit_position(length: int) -> int:
    """Where the causality check edits by default: 40 in a window of 64."""
    return length * 5 // 8


def quick_checks(
    fault: Fault, model: GPT, corpus: Corpus, batch: Batch | None = None
) -> Examination:
    """The two checks that need no training, by default on the reference batch."""
    x, y = batch or corpus.batch("train", 4, model.config.context, seed=0)
    start = checks.initial_loss(model, x, y, procedure=fault.procedure)
    leak = checks.causality(
        model, x[0], edit_position(x.size(1)), training_too=fault.slip is not None
    )
    return Examination(fault.key, fault.title, start, leak)


def further_probes(fault: Fault, model: GPT, corpus: Corpus) -> Report:
    """All that `diagnose` asks apart from the three checks."""
    x, y = corpus.batch("train", 3, min(32, model.config.context), seed=0)
    return checks.diagnose(model, x, fault.procedure.targets(x, y), skip=CHECKS)


def fair_overfit(config: GPTConfig) -> tuple[int, float]:
    """A batch size and learning rate at which a healthy model memorises within 300 steps.

    That is 8 and 3e-3, but fewer windows for a small model and a lower rate for a wide one.
    """
    windows = max(1, min(8, describe(config).n_parameters // (300 * config.context)))
    return windows, 3e-3 if config.d_model < 128 else 1e-3


def overfit_run(
    model: GPT,
    corpus: Corpus,
    batch_size: int = 8,
    lr: float = 3e-3,
    steps: int = OVERFIT_STEPS,
    procedure: Procedure = STANDARD,
    until_verdict: bool = False,
) -> Iterator[checks.Overfit]:
    """The overfit check on the reference batches, step by step."""
    x, y = corpus.batch("train", batch_size, model.config.context, seed=1)
    unseen = corpus.batch("val", batch_size, model.config.context, seed=2)
    return checks.overfit_steps(
        model, x, y, steps, lr, unseen=unseen, procedure=procedure, until_verdict=until_verdict
    )


def examine(
    fault: Fault, config: GPTConfig, corpus: Corpus, seed: int = 0, until_verdict: bool = False
) -> Examination:
    """Plant a fault and run the three checks and the further probes."""
    model, (windows, lr) = fault.plant(config, seed), fair_overfit(config)
    *_, overfit = overfit_run(
        model, corpus, windows, lr, OVERFIT_STEPS, fault.procedure, until_verdict
    )
    probes = further_probes(fault, model, corpus)
    return replace(quick_checks(fault, model, corpus), overfit=overfit, probes=probes)
