"""Bugs to plant in the real model and training step, to see which check catches each."""

import inspect
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from gptcore import checks
from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.config import GPTConfig
from gptcore.corpus import Corpus
from gptcore.describe import describe
from gptcore.model import GPT, causal_mask, next_token_loss, open_mask
from gptcore.results import NO_FAULT, Examination
from gptcore.training.loop import adamw, train_on

OVERFIT_STEPS = 300
Line = tuple[str, str]  # a function's name, and a line of its source


def off_by_one_mask(length: int) -> Tensor:
    return torch.full((length, length), -torch.inf).triu(2)


def tie_to_token_table(self: GPT) -> None:
    self.head.weight = self.tokens.weight


class UnshiftedTargets(Procedure):
    def targets(self, inputs: Tensor, next_tokens: Tensor) -> Tensor:
        return inputs


class HeadOnly(Procedure):
    def optimizer(self, model: Any, lr: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(model.head.parameters(), lr=lr)


class NeverZeroed(Procedure):
    class AdamW(torch.optim.AdamW):
        def zero_grad(self, set_to_none: bool = True) -> None:
            pass

    def optimizer(self, model: nn.Module, lr: float) -> torch.optim.Optimizer:
        return self.AdamW(model.parameters(), lr=lr)


class SoftmaxTwice(Procedure):
    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return next_token_loss(logits.softmax(dim=-1), targets)


class HugeLearningRate(Procedure):
    def optimizer(self, model: nn.Module, lr: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(model.parameters(), lr=1.0)


@dataclass(frozen=True)
class Fault:
    key: str
    title: str
    reasoning: str  # how the checks give it away
    mask: Callable[[int], Tensor] = causal_mask
    procedure: Procedure = STANDARD
    ties_badly: bool = False
    lines: tuple[Line, ...] = ()  # the wrong line and the right one, read from the code that runs

    def plant(self, config: GPTConfig, seed: int = 0) -> GPT:
        """An untrained model with this fault. Train it with `self.procedure`."""
        model = GPT(replace(config, tie_weights=False) if self.ties_badly else config, seed)
        if self.ties_badly:
            tie_to_token_table(model)
        model.mask = self.mask
        return model.eval()


def _line(function: Callable[..., object], containing: str = "") -> Line:
    """The function's last line that contains some text."""
    lines = [line.split("#")[0].strip() for line in inspect.getsource(function).splitlines()]
    return function.__name__, [line for line in lines if containing in line][-1]


HEALTHY = Fault(
    NO_FAULT,
    "No fault",
    "It starts near a uniform guess, earlier positions ignore an edit, the batch is memorised "
    "down to its floor, and unseen text gets worse.",
)
FAULTS = {
    fault.key: fault
    for fault in (
        HEALTHY,
        Fault(
            "no-mask",
            "No causal mask",
            "Causality fails at every earlier position. Overfit still passes, and can go under "
            "the batch's floor, which takes a look at the answer.",
            mask=open_mask,
            lines=(_line(open_mask), _line(causal_mask)),
        ),
        Fault(
            "mask-off-by-one",
            "Mask off by one",
            "Causality fails only just before the edit: each layer looks one step ahead, so the "
            "leak reaches back one position per layer.",
            mask=off_by_one_mask,
            lines=(_line(off_by_one_mask), _line(causal_mask)),
        ),
        Fault(
            "bad-tie",
            "Tied to the N(0, 1) table",
            "The initial loss is huge: a head with N(0, 1) weights makes enormous logits. "
            "Training recovers, so the other checks miss it.",
            ties_badly=True,
            lines=(_line(tie_to_token_table), _line(GPT.__init__, "self.tokens.weight =")),
        ),
        Fault(
            "unshifted",
            "Targets not shifted",
            "All three checks pass. The only clue is the low loss on unseen text: the model "
            "has learned to copy its input.",
            procedure=UnshiftedTargets(),
            lines=(_line(UnshiftedTargets.targets), _line(Procedure.targets)),
        ),
        Fault(
            "head-only",
            "Only the head is trained",
            "Overfit fails: the loss creeps down smoothly, but most weights never change.",
            procedure=HeadOnly(),
            lines=(_line(HeadOnly.optimizer), _line(adamw)),
        ),
        Fault(
            "never-zeroed",
            "Gradients never zeroed",
            "Overfit fails: the loss falls at first, then old gradients pile up and push it "
            "back up.",
            procedure=NeverZeroed(),
            lines=(_line(NeverZeroed.AdamW.zero_grad), _line(train_on, "zero_grad")),
        ),
        Fault(
            "softmax-twice",
            "Softmax before the loss",
            "Overfit fails: the loss flattens less than 1 below where it began, because numbers "
            "between 0 and 1 are weak logits. It also starts almost exactly at ln(vocabulary).",
            procedure=SoftmaxTwice(),
            lines=(_line(SoftmaxTwice.loss), _line(Procedure.loss)),
        ),
        Fault(
            "huge-lr",
            "Learning rate 1",
            "Overfit fails: the loss explodes within the first few steps.",
            procedure=HugeLearningRate(),
            lines=(_line(HugeLearningRate.optimizer), _line(adamw)),
        ),
    )
}


def mystery(case: int) -> Fault:
    """The fault, or none, that a case number stands for."""
    faults = list(FAULTS.values())
    return faults[int(random.Random(case).random() * len(faults))]


def edit_position(length: int) -> int:
    """Where the causality check edits by default: 40 in a window of 64."""
    return length * 5 // 8


def quick_checks(fault: Fault, model: GPT, corpus: Corpus) -> Examination:
    """The two checks that need no training, on the reference batch."""
    x, y = corpus.batch("train", 4, model.config.context, seed=0)
    start = checks.initial_loss(model, x, y, procedure=fault.procedure)
    leak = checks.causality(model, x[0], edit_position(x.size(1)))
    return Examination(fault.key, fault.title, start, leak)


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
) -> Iterator[checks.Overfit]:
    """The overfit check on the reference batches, step by step."""
    x, y = corpus.batch("train", batch_size, model.config.context, seed=1)
    unseen = corpus.batch("val", batch_size, model.config.context, seed=2)
    return checks.overfit_steps(model, x, y, steps, lr, unseen=unseen, procedure=procedure)


def examine(fault: Fault, config: GPTConfig, corpus: Corpus, seed: int = 0) -> Examination:
    """Plant a fault and run all three checks."""
    model = fault.plant(config, seed)
    *_, overfit = overfit_run(model, corpus, *fair_overfit(config), procedure=fault.procedure)
    return replace(quick_checks(fault, model, corpus), overfit=overfit)
