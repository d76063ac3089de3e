"""How a run on one batch went."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gptcore.results.verdict import CheckResult, Verdict

Outcome = Literal["running", "stopped", "memorised", "diverged", "frozen", "stuck", "unfinished"]
USUAL_RATE = 3e-3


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
    stopped: bool = False  # by the viewer, before its last step
    lr: float = USUAL_RATE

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
        if self.overflowed:
            return "diverged"
        if self.passed_at:
            return "memorised"
        if len(self.losses) < self.steps:
            return "stopped" if self.stopped else "running"
        return self._shortfall

    @property
    def _exploded(self) -> bool:
        return max(self.losses) > 2 * self.losses[0]

    @property
    def _shortfall(self) -> Outcome:
        """Why the loss so far has not reached the goal."""
        losses = self.losses
        recent = fmean(losses[-max(1, len(losses) // 30) :])
        climbed = min(recent, losses[-1]) > min(1.05 * losses[0], 1.5 * min(losses) + 0.5)
        if climbed or self._exploded:
            return "diverged"
        if self.frozen_share > 0.5:
            return "frozen"
        earlier = losses[2 * len(losses) // 3]
        flat = earlier - recent < 0.1 * (earlier - self.floor)
        # At a small rate even a healthy model's curve looks flat.
        judged = len(losses) >= 100 and len(losses) * self.lr >= 0.099
        return "stuck" if flat and judged else "unfinished"

    @property
    def hopeless(self) -> bool:
        """It is failing or half over, and at twice its latest pace would still miss the goal."""
        losses, left = self.losses, self.steps - len(self.losses)
        if len(losses) < 30 or self._shortfall == "unfinished" and left > len(losses):
            return False
        before, now = fmean(losses[-20:-10]), fmean(losses[-10:])
        return now * min(1.0, now / before) ** (2 * left / 10) > self.goal

    @property
    def verdict(self) -> Verdict:
        undecided = {"running": Verdict.RUNNING, "unfinished": Verdict.INCONCLUSIVE}
        undecided["stopped"] = Verdict.INCONCLUSIVE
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
        low, lowest_at = min((loss, at) for at, loss in enumerate(self.losses, 1))
        climb = f"{low:.3f} at step {lowest_at} to {now}"
        if self._exploded:
            high, highest_at = max((loss, at) for at, loss in enumerate(self.losses, 1))
            climb = f"{first:.3f} at step 1 to {format_loss(high)} at step {highest_at}"
            climb += f", and is {now}" * (highest_at < step)
        advice = "The model is too small or had too few steps."
        if not USUAL_RATE / 5 < self.lr < 5 * USUAL_RATE:
            size = "low" if self.lr < USUAL_RATE else "high"
            advice = f"A learning rate of {self.lr:g} may be too {size}: try {USUAL_RATE:g}."
        return {
            "running": f"Training: the loss went from {first:.3f} to {now}; "
            f"the goal is {self.goal:.2f}.",
            "stopped": f"Stopped before its goal of {self.goal:.2f}: from {first:.3f} to {now}.",
            "memorised": f"Memorised by step {self.passed_at}: from {first:.3f} to {now}"
            + (", having lost it again." if last >= 2 * self.goal else "."),
            "diverged": f"Diverged: the loss climbed from {climb}. The updates are too large.",
            "frozen": f"Not memorised: {now}, "
            f"and {self.frozen_share:.0%} of the weights never changed.",
            "stuck": f"Not memorised: stuck at {now}. Too small a model, "
            "a poor learning rate, or a bug in the loss.",
            "unfinished": f"Not memorised yet: {now}. {advice}",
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
