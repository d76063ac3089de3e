"""What a prediction depends on: the past, and not the future or the rest of the batch."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from gptcore.adapter import rounding
from gptcore.checks.comparing import largest_changes
from gptcore.checks.probes import masks
from gptcore.checks.probes.subject import CannotTell, Subject, found
from gptcore.results import Finding
from gptcore.results.leaks import TOLERANCE
from gptcore.tape import Place, Step
from gptcore.text import magnitude

_CUTS = 10


def _first(count: int, size: int) -> Callable[[Tensor], Tensor | None]:
    """The first entries along a tensor's one axis of this size."""
    return lambda t: t.narrow(t.shape.index(size), 0, count) if t.shape.count(size) == 1 else None


def _edited(subject: Subject, ids: Tensor, kept: Tensor) -> Tensor:
    return ids.where(kept.to(ids.device), subject.others(ids))


def future(subject: Subject) -> Iterator[Finding]:
    ids = subject.x[:2] if len(subject.ids) != len(subject.x) else subject.x
    if (length := ids.size(1)) < 2:
        raise CannotTell("it takes at least two positions.")
    cuts = {length // 2, *torch.linspace(1, length - 1, _CUTS).int().tolist()}
    for training in (False, True):
        with subject.in_mode(training):
            edits = subject.edits(ids)
            for cut in sorted(cuts):
                earlier = torch.arange(length) < cut
                leak = (edits.changes(_edited(subject, ids, earlier), earlier) * earlier).max()
                if leak > TOLERANCE:
                    yield _leak(subject, cut, float(leak), training)
                    return
    # Too faint to move a float32 logit today, but training can make it as large as it likes.
    yield from filter(None, map(masks.future_weights, subject.attention))


def _leak(subject: Subject, cut: int, leak: float, training: bool) -> Finding:
    evidence = (
        f"Changing the tokens from position {cut} on moves earlier logits by {magnitude(leak)}"
    )
    evidence += " in training mode, and not in eval mode." if training else "."
    length = subject.ids.size(1)
    cut = min(cut, length - 1)
    other = subject.record(_edited(subject, subject.ids, torch.arange(length) < cut))
    step = subject.first_difference(other, _first(cut, length))
    if cause := masks.cause_of_leak(other, length, step):
        return replace(cause, evidence=f"{evidence} {cause.evidence}")
    problem = f"The model sees the future{' in training mode' * training}"
    return found(step.place if step else Place(), problem, evidence, _unmixing(step, "positions"))


def _unmixing(step: Step | None, what: str) -> str:
    if step is None:
        return f"Look for a mean, norm or reshape that runs across {what}."
    if step.name in ("view", "reshape", "unflatten", "flatten"):
        return (
            f"This {step.name} cuts across {what}. Split heads with view(B, T, H, -1) and then "
            "transpose(1, 2); to join them, transpose back before reshaping."
        )
    if step.is_norm:
        return f"This norm takes its statistics across {what}. Use LayerNorm over the width alone."
    if step.is_pairing and what == "sequences":
        return "Attention runs along the batch axis. Pass batch_first=True, or check a transpose."
    return f"The call to {step.name} here is the first to mix {what}. Check its axes and padding."


def other_sequences(subject: Subject) -> Iterator[Finding]:
    ids = subject.ids
    if len(ids) < 2:
        raise CannotTell("the model ran only on a batch of one sequence.")
    first = (torch.arange(len(ids)) == 0)[:, None]
    for training in (False, True):
        with subject.in_mode(training):
            edited = _edited(subject, ids, first)
            if (change := subject.edits(ids).changes(edited, first)[0].max()) > TOLERANCE:
                step = subject.first_difference(subject.record(edited), _first(1, len(ids)))
                yield found(
                    step.place if step else Place(),
                    f"The sequences of a batch affect one another{' in training mode' * training}",
                    "Changing the other sequences moves the first one's logits by "
                    f"{magnitude(change)}.",
                    _unmixing(step, "sequences"),
                )
                return
    if subject.is_random:
        raise CannotTell("random numbers make copies of one sequence differ anyway.")
    copies = ids[:1].repeat(len(ids), 1)
    logits = subject.logits(copies)
    if (change := largest_changes(logits[:1], logits).max()) > rounding(logits):
        batched = (s for s in subject.record(copies).live if s.value.shape[:2] == ids.shape)
        step = next((s for s in batched if not s.value[0].allclose(s.value[1], atol=1e-5)), None)
        yield found(
            step.place if step else Place(),
            "A sequence's logits depend on its place in the batch",
            f"Copies of one sequence in one batch get logits that differ by {magnitude(change)}.",
            "Something is indexed by the batch axis, often positions: use size(1), not size(0).",
        )


def past(subject: Subject) -> Iterator[Finding]:
    ids = subject.ids
    if (length := ids.size(1)) < 2:
        raise CannotTell("it takes at least two positions.")
    edits, last = subject.edits(ids), torch.arange(length) == length - 1
    from_earlier, from_own = (
        edits.changes(_edited(subject, ids, kept), last)[:, -1].max() for kept in (last, ~last)
    )
    if from_earlier <= TOLERANCE:
        yield found(
            subject.attention[0].mix.place if subject.attention else Place(),
            "Earlier tokens are never used",
            f"Changing all {length - 1} tokens before the last moves its logits by "
            f"{from_earlier:.1g}.",
            "The mask must let a position see all before it, and attention's result must be used.",
        )
    if from_own <= TOLERANCE:
        yield found(
            subject.live[0].place,
            "A position's own token is not used",
            f"Changing the last token moves the last logits by {from_own:.1g}.",
            "Do not shift the inputs inside the model: the targets are already one step on.",
            "a model that shifts its own inputs, and is given unshifted targets.",
        )


def other_lengths(subject: Subject) -> Iterator[Finding]:
    """Generation starts from one short sequence."""
    x = subject.x
    rows, length = x.shape
    whole = subject.edits(x).before
    for shape in ((rows, max(1, length // 2 - 1)), (1, length), (1, 1)):
        try:
            part = subject.logits(x[: shape[0], : shape[1]])
        except Exception as error:
            yield found(
                subject.places.of_error(error),
                "The model fails on a shorter or smaller batch",
                f"Ids of shape {(rows, length)} work, but {shape} give "
                f"{type(error).__name__}: {error}",
                "Read the sizes from the input: cut the mask to [:T, :T] and the positions to "
                "[:T], and give squeeze an axis.",
                "a model that is only ever given one shape.",
            )
            return
        change = largest_changes(whole[: shape[0], : shape[1]], part).max()
        if shape[0] == rows and change > rounding(whole) and not subject.is_random:
            # A leak would also do this, and Causality names that.
            same_start = _edited(subject, x, torch.arange(length) < shape[1])
            leak = largest_changes(whole, subject.logits(same_start))[:, : shape[1]].max()
            if leak <= rounding(whole):
                yield found(
                    Place(),
                    "A prediction depends on how long the input is",
                    f"The first {shape[1]} tokens alone get logits that differ by "
                    f"{magnitude(change)} from theirs among {length}, so generating will not "
                    "match training.",
                    "Count positions from the start, and keep the length out of any scale.",
                )
                return
