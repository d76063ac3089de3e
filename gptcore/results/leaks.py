"""How far an edit reached."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gptcore.results.verdict import CheckResult, Verdict
from gptcore.text import magnitude

# A masked model gives exactly 0 on a CPU. This allows for kernels that round differently.
TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False)
class Causality(CheckResult):
    name = "Causality"
    ids: tuple[int, ...]
    position: int
    replacement: int
    changes: tuple[float, ...]  # the largest logit change at each position
    only_in_training: bool = False  # it passed in eval mode, and these are training mode's changes
    wander: float = 0.0  # the largest change between two passes with no edit

    @property
    def leak(self) -> float:
        return max(self.changes[: self.position], default=0.0)

    @property
    def moved(self) -> list[int]:
        """The earlier positions that changed, if by more than rounding anywhere."""
        return [i for i in range(self.position) if self.changes[i] and self.leak > TOLERANCE]

    @property
    def _why_nothing_is_proved(self) -> str | None:
        if self.replacement == self.ids[self.position]:
            return "the replacement is the same token, so nothing was edited"
        if self.position == 0:
            return "nothing comes before position 0, so there is nowhere for a leak to show"
        if self.wander > max(TOLERANCE, self.leak / 10):
            return f"even with no edit, a second pass moves the logits by {magnitude(self.wander)}"
        if max(self.changes) <= TOLERANCE:
            return "no logit moved anywhere, so the model seems to ignore this input"
        return None

    @property
    def verdict(self) -> Verdict:
        if self._why_nothing_is_proved:
            return Verdict.INCONCLUSIVE
        return Verdict.PASS if self.leak <= TOLERANCE else Verdict.FAIL

    @property
    def summary(self) -> str:
        if reason := self._why_nothing_is_proved:
            return f"This proves nothing: {reason}."
        edit = f"Editing position {self.position}"
        if self.passed:
            amount = "exactly 0" if self.leak == 0 else f"only {magnitude(self.leak)}"
            later = self.changes[self.position :]
            span = " to ".join(dict.fromkeys(map(_sized, (min(later), max(later)))))
            return f"{edit} changes earlier logits by {amount}, and the rest by {span}."
        when = " in training mode" * self.only_in_training
        return (
            f"{edit} changes {len(self.moved)} of the {self.position} earlier positions, "
            f"by up to {magnitude(self.leak)}: the model sees the future{when}."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Influence(CheckResult):
    """The causality test at every position: `changes[edited, observed]`, filled row by row."""

    name = "Influence"
    ids: tuple[int, ...]
    changes: NDArray[np.float32]

    @property
    def leaks(self) -> int:
        earlier = np.tril(self.changes, -1)
        return int(np.count_nonzero(earlier)) if earlier.max() > TOLERANCE else 0

    @property
    def verdict(self) -> Verdict:
        if self.leaks:
            return Verdict.FAIL
        if len(self.changes) < len(self.ids):
            return Verdict.RUNNING
        proved = len(self.ids) > 1 and self.changes.max() > TOLERANCE
        return Verdict.PASS if proved else Verdict.INCONCLUSIVE

    @property
    def summary(self) -> str:
        count = len(self.ids) * (len(self.ids) - 1) // 2
        pairs = f"{count:,} pair{'s' * (count != 1)}"
        return {
            Verdict.PASS: f"A triangle: in all {pairs}, no edit reaches backwards.",
            Verdict.FAIL: f"Not a triangle: edits reach back in {self.leaks:,} of {pairs}.",
            Verdict.RUNNING: f"No leak in the first {len(self.changes)} of {len(self.ids)} edits.",
            Verdict.INCONCLUSIVE: "This proves nothing: it takes two positions and a change.",
        }[self.verdict]


def _sized(change: float) -> str:
    return f"{change:.2e}" if 0 < change < 0.1 else f"{change:.3g}"
