"""Randomness: none in eval mode, and the right kind in training."""

from collections.abc import Iterator

import torch

from gptcore.adapter import rounding
from gptcore.checks.comparing import Edits
from gptcore.checks.probes.subject import Subject, found
from gptcore.results import Finding
from gptcore.tape import Place
from gptcore.text import magnitude


def _dropouts(subject: Subject, training: bool) -> list[tuple[float, Place]]:
    """Each call that would drop something. They are noted, and then switched off."""
    calls: list[tuple[float, Place]] = []
    usual = subject.run.on_dropout
    subject.run.on_dropout = lambda rate: calls.append((rate, subject.places.here()))
    with subject.in_mode(training):
        subject.logits(subject.ids)
    subject.run.on_dropout = usual
    return calls


def eval_is_repeatable(subject: Subject) -> Iterator[Finding]:
    for rate, place in _dropouts(subject, training=False):
        in_a_list = "[" in place.module
        yield found(
            place,
            "Dropout is still on in eval mode",
            f"After model.eval(), this call drops {rate:.0%} of its numbers at random.",
            "eval() does not reach the layers in a plain list: use nn.ModuleList."
            if in_a_list
            else "Use an nn.Dropout made in __init__, F.dropout(x, p, self.training), or "
            "dropout_p=p if self.training else 0.",
        )
    if not subject.is_random:
        return
    edits, other = Edits(subject.run, subject.ids), subject.record(subject.ids)
    has_memory = edits.wander() > rounding(edits.before)
    with torch.no_grad():
        subject.run(subject.ids)  # moves the random streams on
    change, step = edits.wander(), subject.first_difference(other)
    place = step.place if step else Place()
    if has_memory:
        yield found(
            place,
            "The model remembers its last call",
            f"The same input and random state give logits that differ by {magnitude(change)}.",
            "Clear any cache between calls, and do not change a weight or buffer in place.",
        )
    else:
        yield found(
            place,
            "The model is random in eval mode",
            f"Two passes on the same input give logits that differ by {magnitude(change)}.",
            "Draw random numbers only if self.training, and make layers in __init__.",
        )


def dropout(subject: Subject) -> Iterator[Finding]:
    for rate, place in _dropouts(subject, training=True):
        if rate > 0.6:
            yield found(
                place,
                "Dropout removes most of the signal",
                f"In training it zeroes {rate:.0%} of the numbers.",
                "p is the share dropped, not the share kept: 0.1 is usual.",
                "very strong regularisation.",
            )
