"""Check 2: editing a token must not change any earlier prediction."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gptcore.adapter import logits_of, observing
from gptcore.checks.result import CheckResult, Verdict
from gptcore.config import require_whole

# A masked model gives exactly 0 on a CPU. This allows for kernels that round differently.
TOLERANCE = 1e-6
_TOKENS_AT_ONCE = 512


@dataclass(frozen=True, repr=False)
class Causality(CheckResult):
    name = "Causality"
    ids: tuple[int, ...]
    position: int
    replacement: int
    changes: tuple[float, ...]  # the largest logit change at each position

    @property
    def leak(self) -> float:
        return max(self.changes[: self.position], default=0.0)

    @property
    def _why_nothing_is_proved(self) -> str | None:
        if self.replacement == self.ids[self.position]:
            return "the replacement is the same character, so nothing was edited"
        if self.position == 0:
            return "nothing comes before position 0, so there is nowhere for a leak to show"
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
            amount = "exactly 0" if self.leak == 0 else f"only {self.leak:.1e}"
            later = self.changes[self.position :]
            return (
                f"{edit} changes earlier logits by {amount}, "
                f"and the rest by {_sized(min(later))} to {_sized(max(later))}."
            )
        moved = sum(change > TOLERANCE for change in self.changes[: self.position])
        return (
            f"{edit} changes {moved} of the {self.position} earlier positions, "
            f"by up to {self.leak:.1e}: the model sees the future."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Influence(CheckResult):
    """The causality test at every position: `changes[edited, observed]`, filled row by row."""

    name = "Influence"
    ids: tuple[int, ...]
    changes: NDArray[np.float32]

    @property
    def leaks(self) -> int:
        return int((np.tril(self.changes, -1) > TOLERANCE).sum())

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
        pairs = len(self.ids) * (len(self.ids) - 1) // 2
        return {
            Verdict.PASS: f"A triangle: in all {pairs:,} pairs, no edit reaches backwards.",
            Verdict.FAIL: f"Not a triangle: edits reach back in {self.leaks:,} of {pairs:,} pairs.",
            Verdict.RUNNING: f"No leak in the first {len(self.changes)} of {len(self.ids)} edits.",
            Verdict.INCONCLUSIVE: "This proves nothing: it takes two positions and a change.",
        }[self.verdict]


def causality(
    model: nn.Module, ids: Tensor, position: int | None = None, replacement: int | None = None
) -> Causality:
    """Replace one token (by default the middle one, with the next id) and compare all logits."""
    ids = _one_sequence(ids)
    position = len(ids) // 2 if position is None else position
    require_whole(f"In a sequence of {len(ids)}, the position", position, 0, len(ids) - 1)
    before = _finite_logits(model, ids[None])
    vocab_size = before.size(-1)
    if replacement is None:
        replacement = (int(ids[position]) + 1) % vocab_size
    require_whole("The replacement id", replacement, 0, vocab_size - 1)

    edited = ids.clone()
    edited[position] = replacement
    changes = _largest_changes(model, edited[None], before)[0]
    return Causality(tuple(ids.tolist()), position, replacement, tuple(changes.tolist()))


def influence(model: nn.Module, ids: Tensor) -> Influence:
    """Edit every position in turn."""
    return deque(influence_steps(model, ids), maxlen=1)[0]


def influence_steps(model: nn.Module, ids: Tensor) -> Iterator[Influence]:
    ids = _one_sequence(ids)
    length = len(ids)
    size = min(length, max(1, _TOKENS_AT_ONCE // length))
    # Both passes use one batch shape: other shapes round differently, and 0 would not be exact.
    copies = ids.repeat(size, 1)
    before = _finite_logits(model, copies)
    rows = []
    for start in range(0, length, size):
        places = torch.arange(start, min(start + size, length))
        edited = copies.clone()
        edited[places - start, places] = (ids[places] + 1) % before.size(-1)
        rows.append(_largest_changes(model, edited, before)[: len(places)])
        yield Influence(tuple(ids.tolist()), torch.cat(rows).cpu().numpy())


def _sized(change: float) -> str:
    return f"{change:.2e}" if 0 < change < 0.1 else f"{change:.3g}"


def _one_sequence(ids: Tensor) -> Tensor:
    ids = torch.as_tensor(ids)
    ids = ids[0] if ids.ndim == 2 and len(ids) == 1 else ids
    if ids.ndim != 1 or not len(ids) or ids.is_floating_point():
        raise ValueError(
            f"Expected one sequence of integer ids, such as x[0]; got shape {tuple(ids.shape)}."
        )
    return ids


def _finite_logits(model: nn.Module, ids: Tensor) -> Tensor:
    # Each pass starts from the same random state, so even dropout that ignores eval() matches.
    with observing(model):
        logits = logits_of(model, ids).float()
    if not logits.sum().isfinite():
        raise ValueError("The model's logits are NaN or infinite, so they cannot be compared.")
    return logits


def _largest_changes(model: nn.Module, edited: Tensor, before: Tensor) -> Tensor:
    return (_finite_logits(model, edited) - before).abs().amax(dim=-1)
