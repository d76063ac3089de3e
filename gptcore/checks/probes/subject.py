"""The model under examination, with what several probes need of it worked out once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import torch
from torch import Tensor, nn

from gptcore.adapter import RULED_OUT, Adapted, as_batch, rounding
from gptcore.checks.comparing import Edits, logits_now
from gptcore.results import Finding
from gptcore.tape import Attending, Place, Places, Step, Tape, attention_in, record


class CannotTell(Exception):
    """Its message completes "could not tell:"."""


def found(at: Place, problem: str, evidence: str, fix: str, deliberate: str = "") -> Finding:
    return Finding(problem, evidence, fix, at.module, at.line, deliberate)


def rows_are_alike(weight: Tensor) -> bool:
    rows = weight.detach().squeeze()
    return rows.ndim > 1 and bool((rows == rows[0]).all())


class Subject:
    def __init__(self, model: nn.Module, x: Tensor, y: Tensor) -> None:
        self.given = Adapted(model, copied=True).eval()
        self.run = Adapted(model, copied=True).eval()  # the one that is probed
        self.x, self.y = as_batch(x, y, self.run.device)
        self.name, self.places = type(self.run.model).__name__, Places(self.run.model)
        self.frozen = {w for w in self.run.parameters() if not w.requires_grad}
        for weight in self.frozen:
            weight.requires_grad_(weight.is_floating_point())

    def wake(self) -> None:
        """A projection that starts at zero hides all that comes before it, so give it values."""
        for weight in set(self.run.parameters()) - self.frozen:
            if not weight.any() or rows_are_alike(weight):
                noise = torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
                weight.detach().add_(0.02 * noise.to(weight))

    def logits(self, ids: Tensor) -> Tensor:
        return logits_now(self.run, ids)

    @contextmanager
    def in_mode(self, training: bool) -> Iterator[None]:
        try:
            self.run.train(training)
            yield
        finally:
            self.run.eval()

    def others(self, ids: Tensor, step: int = 0) -> Tensor:
        """A different token for each, from among those in the batch."""
        pool = self.x.unique()
        if len(pool) == 1:
            return (ids - 1).abs()
        return pool[
            (torch.searchsorted(pool, ids.contiguous()) + step % (len(pool) - 1) + 1) % len(pool)
        ]

    @cached_property
    def ids(self) -> Tensor:
        """A small batch. No layer has its sizes, so that they identify its axes in any tensor."""
        sizes = {size for weight in self.run.parameters() for size in weight.shape}

        def unlike(*primes: int) -> int:
            return min(primes, key=lambda prime: any(size % prime == 0 for size in sizes))

        rows = unlike(3, 5, 2)
        length = unlike(*[n for n in (11, 13, 17, 7) if n <= self.x.size(1)] or [self.x.size(1)])
        first = self.x[0]
        wide = torch.stack([first, *(self.others(first.roll(n), n) for n in range(1, rows))])
        for ids in (wide[:, :length], wide):
            with suppress(Exception):  # the Lengths probe reports it
                self.logits(ids)
                return ids.contiguous()
        return self.x

    def record(self, ids: Tensor) -> Tape:
        return record(self.run, ids, self.places)

    @cached_property
    def tape(self) -> Tape:
        return self.record(self.ids)

    @property
    def live(self) -> list[Step]:
        if not self.tape.live:
            raise CannotTell("no gradient leads back from the logits.")
        return self.tape.live

    @cached_property
    def attention(self) -> list[Attending]:
        return attention_in(self.tape, self.ids.size(1))

    def require_attention(self) -> list[Attending]:
        if self.ids.size(1) < 3:
            raise CannotTell("it takes at least three positions.")
        if not self.attention:
            raise CannotTell("no attention between positions was seen in the forward pass.")
        return self.attention

    @property
    def head(self) -> Step:
        return next((s for s in reversed(self.live) if s.is_linear_layer), self.live[-1])

    def edits(self, ids: Tensor) -> Edits:
        edits = Edits(self.run, ids)
        if edits.wander() > rounding(edits.before):
            raise CannotTell("the logits change from call to call, even with no edit.")
        return edits

    def first_difference(
        self, other: Tape, part: Callable[[Tensor], Tensor | None] = lambda tensor: tensor
    ) -> Step | None:
        """Between a pass on `ids` and another. `part` picks what to compare in each tensor."""
        for ours, theirs in zip(self.record(self.ids).live, other.live, strict=False):
            if ours.value.shape == theirs.value.shape:
                change = part((ours.value - theirs.value).abs().nan_to_num())
                if change is not None and change.numel() and change.max() > 1e-6:
                    return ours
        return None

    @cached_property
    def is_random(self) -> bool:
        """In eval mode, and apart from torch's own dropout, which is switched off."""
        with torch.no_grad():
            first, second = (self.run(self.ids).clamp(min=RULED_OUT) for _ in range(2))
        return float((first - second).abs().max()) > rounding(first)
