"""What the model returns: that it does, that these are logits, and that its loss is theirs."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from gptcore.adapter import allowed, loss_in, require_targets_fit
from gptcore.checks.probes.subject import Subject, found
from gptcore.isolation import keeping_random_state
from gptcore.model import next_token_loss
from gptcore.results import Finding
from gptcore.tape import Place

_RAW = "Return the logits as they are: F.cross_entropy takes the softmax itself."


def runs(subject: Subject) -> Iterator[Finding]:
    x = subject.x
    try:
        for training in (True, False):
            with subject.in_mode(training):
                stage = "The model does not give logits"
                logits = subject.run(x)
                require_targets_fit(logits, subject.y)
                stage = "The backward pass fails"
                subject.run.backward(next_token_loss(logits, subject.y))
    except Exception as error:
        in_place = "inplace operation" in str(error)
        yield found(
            subject.places.of_error(error),
            stage,
            f"On ids of shape {tuple(x.shape)}, from {int(x.min())} to {int(x.max())}: "
            f"{type(error).__name__}: {str(error).partition(' Hint:')[0][:300]}",
            "Write x = x + y, not x += y."
            if in_place
            else "Print the shapes there, and check each table's size against what indexes it.",
        )
        return
    subject.run.zero_grad()
    if logits.isnan().any() or logits.isposinf().any():
        step = next((s for s in subject.record(x).live if s.value.isnan().any()), None)
        yield found(
            step.place if step else Place(),
            "The logits are NaN or infinite",
            f"{1 - logits.isfinite().float().mean():.0%} of them are"
            + (f", and NaN first comes out of {step.name}." if step else "."),
            "A softmax over nothing but -inf gives NaN: check its axis, and that the mask leaves "
            "the diagonal open. So does 0 × inf, and memory from torch.empty.",
        )


def _with_a_loud_head(subject: Subject) -> Tensor:
    """The logits that training could reach, by making the last weights as large as it likes."""
    head = subject.head
    weights = {w: w.data for s in subject.live if s.order >= head.order for w in s.weights}
    try:
        for weight, data in weights.items():
            weight.data = 300 * data
        return allowed(subject.logits(subject.ids))
    finally:
        for weight, data in weights.items():
            weight.data = data


def logits(subject: Subject) -> Iterator[Finding]:
    given = allowed(subject.logits(subject.ids))
    size, after = given.size(-1), [s for s in subject.live if s.order > subject.head.order]
    place = after[0].place if after else subject.head.place
    if given.min() >= 0 and (given.sum(-1) - 1).abs().max() < 1e-3:
        best = math.log(math.e + size - 1) - 1
        evidence = f"Each row is positive and adds up to 1, so the loss cannot go under {best:.2f}."
        yield found(place, "The model returns probabilities, not logits", evidence, _RAW)
        return
    loud = _with_a_loud_head(subject)
    low, high = float(loud.min()), float(loud.max())
    best = math.log1p((size - 1) * math.exp(low - high))
    if high > low and (best > 0.05 or low > -1 and high > 20):
        yield found(
            place,
            "The logits pass through an activation",
            f"With the output head 300 times larger, they lie from {low:.2g} to {high:.3g}.",
            _RAW,
        )
    table = subject.live[0]
    rows = [w.size(0) for w in table.direct if w.ndim == 2 and table.name != "linear"]
    if rows and rows[0] < size:
        yield found(
            subject.head.place,
            "The model scores more tokens than it can read",
            f"It returns {size} logits, but the token embedding has {rows[0]} rows.",
            "End with a linear layer from the width to the vocabulary's size.",
            "an output head padded to a round size, whose extra tokens are never drawn.",
        )
    elif rows and rows[0] > (scored := subject.tape.logits.size(-1)):
        yield found(
            subject.head.place,
            "The model reads tokens that it cannot predict",
            f"The token embedding has {rows[0]} rows, but it returns {scored} logits.",
            "End with a linear layer from the width to the vocabulary's size.",
            "tokens that are only ever given, such as a start mark.",
        )


@torch.no_grad()
def _own(subject: Subject, targets: Tensor) -> float | None:
    with keeping_random_state(subject.run):
        loss = loss_in(subject.run.output(subject.ids, targets.contiguous()))
    return None if loss is None else float(loss)


def own_loss(subject: Subject) -> Iterator[Finding]:
    """Easy and hard targets are compared, so that a loss with extra terms still agrees."""
    run, given = subject.run, subject.logits(subject.ids)
    easy, hard = given.argmax(-1), given.where(given > -1e3, math.inf).argmin(-1)
    if not run.targets or (on_easy := _own(subject, easy)) is None:
        return
    on_hard, expected = _own(subject, hard) or 0.0, float(next_token_loss(given, easy))
    if (gap := float(next_token_loss(given, hard)) - expected) < 1e-4:
        return
    response = (on_hard - on_easy) / gap
    if 0.75 < response < 1.25 and on_easy > expected - 0.5:
        loss = loss_in(run.output(subject.ids, easy))
        if loss is not None and not loss.requires_grad and subject.tape.live:
            evidence, fix = "Its requires_grad is off.", "Return it with no .detach() or .item()."
            yield found(Place(), "The model's loss has no gradient", evidence, fix)
        return
    shifted = (_own(subject, hard.roll(1, 1)) or 0.0) - (_own(subject, easy.roll(1, 1)) or 0.0)
    evidence = (
        f"For the easiest and the hardest targets it returns {on_easy:.3f} and {on_hard:.3f}; "
        f"the cross-entropy of its logits is {expected:.3f} and {expected + gap:.3f}."
    )
    if 0.75 < shifted / gap < 1.25:
        if run.targets.name != "labels":  # Hugging Face's convention
            yield found(
                Place(),
                "The model's loss shifts the targets again",
                evidence,
                "The targets are already one step on: compare all logits with them as they are.",
                "a model that is given its inputs as targets.",
            )
        return
    yield found(
        Place(),
        "The model's loss is not the mean cross-entropy of its logits",
        evidence,
        "Use F.cross_entropy(logits.flatten(0, 1), targets.flatten()), on the raw logits.",
        "a sum over the tokens, or another unit." * (response > 1.25),
    )
