"""How far an edit moves each position's logits, with rounding told apart from a real change."""

from contextlib import suppress

import torch
from torch import Tensor

from gptcore.adapter import RULED_OUT, Adapted, rounding
from gptcore.isolation import keeping_random_state
from gptcore.results.leaks import TOLERANCE


def logits_now(run: Adapted, ids: Tensor) -> Tensor:
    """Each pass starts from the same random state, so that even home-made dropout matches."""
    with torch.no_grad(), keeping_random_state(run):
        logits = run(ids).clamp(min=RULED_OUT)
    if not logits.sum().isfinite():
        raise ValueError("The model's logits are NaN or infinite, so they cannot be compared.")
    return logits


def largest_changes(before: Tensor, after: Tensor) -> Tensor:
    return (after - before).abs().amax(dim=-1).cpu()


class Edits:
    """Edits of one batch. They keep its shape: other shapes round differently."""

    def __init__(self, run: Adapted, ids: Tensor) -> None:
        self.run, self.ids, self.before = run, ids, logits_now(run, ids)
        self._precise: Edits | None = None

    def _changes(self, edited: Tensor) -> Tensor:
        return largest_changes(self.before, logits_now(self.run, edited))

    def changes(self, edited: Tensor, watched: Tensor) -> Tensor:
        """(batch, length). `watched` marks the places that the edit should not reach."""
        changes = self._changes(edited)
        if not TOLERANCE < (changes * watched).max() <= rounding(self.before):
            return changes
        # A mixture of experts rounds differently after any edit. In float64 only a leak remains.
        with suppress(RuntimeError, TypeError):
            self._precise = self._precise or Edits(Adapted(self.run.model, True).double(), self.ids)
            return self._precise._changes(edited).float()
        return changes.where(~watched, changes.clamp(max=TOLERANCE))

    def wander(self) -> float:
        """How far the logits move with no edit at all."""
        return float(self._changes(self.ids).max())
