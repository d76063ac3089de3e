"""Check 3: a working model and training step can learn one batch by heart."""

import copy
import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore.adapter import keeping_random_state, logits_of, require_batch, require_targets_fit
from gptcore.checks.result import CheckResult, Verdict
from gptcore.config import require_whole
from gptcore.corpus import Batch
from gptcore.optimizers import AdamW
from gptcore.step import STANDARD, Procedure, Trainer

Outcome = Literal["running", "memorised", "diverged", "frozen", "stuck", "unfinished"]


@dataclass(frozen=True, eq=False)
class Scored:
    """A batch's loss, with each target's own share."""

    loss: float
    vocab_size: int
    targets: NDArray[np.int64]
    token_losses: NDArray[np.float32]


@dataclass(frozen=True, repr=False, eq=False)
class Overfit(CheckResult):
    name = "Overfit"
    steps: int
    floor: float
    vocab_size: int
    losses: tuple[float, ...] = ()  # before each update
    unseen_steps: tuple[int, ...] = ()
    unseen_losses: tuple[float, ...] = ()
    memorised: Scored | None = None  # once the run has ended
    unseen: Scored | None = None  # as of the last of `unseen_steps`
    frozen_share: float = 0.0  # of the trainable weights, those that no update changed

    @property
    def goal(self) -> float:
        return max(0.05, self.floor + 0.04)

    @cached_property
    def passed_at(self) -> int | None:
        return next((i for i, loss in enumerate(self.losses, 1) if loss < self.goal), None)

    @property
    def overflowed(self) -> bool:
        return not math.isfinite(self.losses[-1])

    @property
    def below_floor(self) -> bool:
        """Impossible without seeing the targets."""
        return self.losses[-1] < self.floor - 1e-4

    @property
    def unseen_too_good(self) -> bool:
        """Memorising one batch should not halve the loss on other text."""
        unseen = self.unseen_losses
        return bool(unseen) and unseen[-1] < min(unseen[0], math.log(self.vocab_size)) / 2

    @cached_property
    def outcome(self) -> Outcome:
        losses = self.losses
        if self.overflowed:
            return "diverged"
        if self.passed_at:
            return "memorised"
        if len(losses) < self.steps:
            return "running"
        recent = fmean(losses[-max(1, len(losses) // 30) :])
        if recent > min(1.05 * losses[0], 1.5 * min(losses) + 0.5):
            return "diverged"
        if self.frozen_share > 0.5:
            return "frozen"
        earlier = losses[2 * len(losses) // 3]
        flat = earlier - recent < 0.1 * (earlier - self.floor)
        return "stuck" if flat and len(losses) >= 100 else "unfinished"

    @property
    def verdict(self) -> Verdict:
        undecided = {"running": Verdict.RUNNING, "unfinished": Verdict.INCONCLUSIVE}
        if self.outcome == "memorised":
            return Verdict.PASS
        return undecided.get(self.outcome, Verdict.FAIL)

    @property
    def summary(self) -> str:
        step, first, last = len(self.losses), self.losses[0], self.losses[-1]
        if self.overflowed:
            return (
                f"Diverged: the loss became NaN or infinite at step {step}. "
                "Lower the learning rate."
            )
        now = f"{format_loss(last)} at step {step}"
        return {
            "running": f"Training: the loss went from {first:.3f} to {now}; "
            f"the goal is {self.goal:.2f}.",
            "memorised": f"Memorised by step {self.passed_at}: from {first:.3f} to {now}.",
            "diverged": f"Diverged: from {first:.3f}, the loss climbed to {now}. "
            "The updates are too large.",
            "frozen": f"Not memorised: {now}, "
            f"and {self.frozen_share:.0%} of the weights never changed.",
            "stuck": f"Not memorised: nearly flat at {now}. Too small a model, "
            "a poor learning rate, or a bug in the loss.",
            "unfinished": f"Not memorised yet: {now}. The model is too small or had too few steps.",
        }[self.outcome] + self._unseen_remark

    @property
    def _unseen_remark(self) -> str:
        if self.outcome != "memorised":
            return ""
        remark = f" That is under the floor of {self.floor:.4f}: suspicious." * self.below_floor
        if len(self.unseen_losses) < 2:
            return remark
        first, last = self.unseen_losses[0], self.unseen_losses[-1]
        trend = f" Unseen text {'rose' if last > first else 'fell'} to {last:.3f}"
        return remark + trend + (": too good to be true." if self.unseen_too_good else ".")


def format_loss(loss: float) -> str:
    return f"{loss:.4f}" if loss < 0.002 else f"{loss:.3f}" if loss < 1e4 else f"{loss:.1e}"


def overfit(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    steps: int = 300,
    lr: float = 3e-3,
    *,
    unseen: Batch | None = None,
    procedure: Procedure = STANDARD,
) -> Overfit:
    """Train a copy of the model on one batch with AdamW. A NaN loss raises ValueError."""
    run = overfit_steps(model, x, y, steps, lr, unseen=unseen, procedure=procedure)
    with keeping_random_state(model):
        result = deque(run, maxlen=1)[0]
    if result.overflowed:
        raise ValueError(result.summary)
    return result


def overfit_steps(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    steps: int = 300,
    lr: float = 3e-3,
    *,
    unseen: Batch | None = None,
    procedure: Procedure = STANDARD,
) -> Iterator[Overfit]:
    """The same run, yielding the result so far after every step. It ends early on NaN."""
    require_whole("The number of steps", steps, 1)
    if not 0 < lr < math.inf:
        raise ValueError(f"The learning rate must be a positive number, not {lr!r}.")
    model = copy.deepcopy(model).eval()  # dropout would keep the loss off its floor
    if not any(p.requires_grad for p in model.parameters()):
        raise ValueError("The model has no trainable parameters.")
    model.zero_grad()
    optimizer = AdamW(procedure.trainable(model), procedure.learning_rate(lr))
    trainer = Trainer(model, [optimizer], procedure)

    def with_scores(result: Overfit, step: int) -> Overfit:
        if unseen is None:
            return result
        scored = _score(model, *unseen, procedure)
        return replace(
            result,
            unseen=scored,
            unseen_steps=(*result.unseen_steps, step),
            unseen_losses=(*result.unseen_losses, scored.loss),
        )

    start = _score(model, x, y, procedure)
    targets = procedure.targets(x, y)
    result = with_scores(Overfit(steps, entropy_floor(x, targets), start.vocab_size), 1)
    for step in range(1, steps + 1):
        result = replace(result, losses=(*result.losses, trainer.step(x, targets=targets)))
        if result.overflowed:
            yield result
            return
        if step == steps or step % max(10, steps // 20) == 0 or step == 5:
            result = with_scores(result, step)
        if step == steps:
            result = replace(
                result,
                memorised=_score(model, x, y, procedure),
                frozen_share=_frozen_share(trainer, optimizer),
            )
        yield result


def entropy_floor(x: Tensor, y: Tensor) -> float:
    """The lowest loss a causal model can reach: equal prefixes may have different next tokens."""
    prefixes: dict[tuple[int, int], int] = {}
    pairs: Counter[tuple[int, int]] = Counter()
    totals: Counter[int] = Counter()
    for tokens, targets in zip(x.tolist(), y.tolist(), strict=True):
        prefix = -1
        for token, target in zip(tokens, targets, strict=True):
            prefix = prefixes.setdefault((prefix, token), len(prefixes))
            pairs[prefix, target] += 1
            totals[prefix] += 1
    return sum(n * math.log(totals[prefix] / n) for (prefix, _), n in pairs.items()) / x.numel()


@torch.no_grad()
def _score(model: nn.Module, x: Tensor, y: Tensor, procedure: Procedure) -> Scored:
    require_batch(x, y)
    targets = procedure.targets(x, y)
    logits = logits_of(model, x).float()
    require_targets_fit(logits, targets)
    each = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
    loss = procedure.loss(logits, targets).item()
    return Scored(loss, logits.size(-1), targets.cpu().numpy(), each.view(y.shape).cpu().numpy())


def _frozen_share(trainer: Trainer, optimizer: AdamW) -> float:
    """Weights stay put if the optimiser lacks them or no gradient ever reached them."""
    states = zip(optimizer.parameters, optimizer.squares, strict=True)
    moved = sum(parameter.numel() for parameter, square in states if square.any())
    return 1 - moved / sum(parameter.numel() for parameter in trainer.parameters)
