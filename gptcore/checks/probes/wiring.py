"""How the layers are joined: the residual stream, activations and reuse."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import torch

from gptcore.checks.probes.subject import Subject, found
from gptcore.results import Finding
from gptcore.tape import Place, Step, around

_AROUND = "Add the sub-layer's result to its input: x = x + layer(norm(x))."


def _there_and_back(first: Step, second: Step) -> bool:
    """Two linear layers that end at the size they began with."""
    return first.parents[0].value.numel() == second.value.numel()


def _bends(first: Step, second: Step) -> bool:
    """Whether the slope varies, between one layer's output and the next one's input."""
    given = second.parents[0]
    if given is first:
        return False
    (slope,) = given.pull_back(torch.ones_like(given.value), [first])
    return bool(slope.max() - slope.min() > 1e-6 * slope.abs().max())


def residuals(subject: Subject) -> Iterator[Finding]:
    mixes = [attention.mix for attention in subject.require_attention()]
    for start in (subject.live[0], *mixes):
        path = subject.tape.stream_from(start)
        origin = "an attention's result" if start in mixes else "the embedding"
        evidence = f"Every path from {origin} to the logits passes through it."
        for step in path:
            if step in mixes or step.is_pairing:
                yield found(
                    step.place, "No residual connection around attention", evidence, _AROUND
                )
        layers = [step for step in path if step.is_linear_layer and step is not subject.head]
        for up, down in pairwise(layers):
            between = [step for step in path if up.order < step.order < down.order]
            plain = not any(step.is_pairing or step.is_norm for step in between)
            widens = up.value.numel() > down.value.numel()
            if plain and _there_and_back(up, down) and (widens or _bends(up, down)):
                place = Place(around(up.place, down.place), down.place.line)
                yield found(
                    place, "No residual connection around a feed-forward", evidence, _AROUND
                )
    yield from _doubled(subject)


def _doubled(subject: Subject) -> Iterator[Finding]:
    carrying = {subject.live[0]}  # the steps that hold the embedding unchanged, among other things
    for step in subject.live[1:]:
        carriers = [parent for parent in step.parents if parent in carrying]
        if step.name == "add" and len(carriers) > 1:
            yield found(
                step.place,
                "The residual stream is added to itself",
                "Both sides of this addition already hold the embedding, so it doubles.",
                "A block that has residual connections inside needs none around it: x = block(x).",
                "long skip connections, as in a U-Net.",
            )
            return
        if carriers and (step.name == "add" or step.value.equal(carriers[0].value)):
            carrying.add(step)


def activations(subject: Subject) -> Iterator[Finding]:
    for down in subject.live:
        if not down.is_linear_layer or down is subject.head:
            continue
        before = down.parents[0].back_to(lambda s: s.is_linear_layer or len(s.parents) != 1)
        up = before[0]
        narrows = up.value.numel() < down.value.numel()  # a low-rank layer is linear on purpose
        if (
            up.is_linear_layer
            and _there_and_back(up, down)
            and not narrows
            and not _bends(up, down)
        ):
            yield found(
                Place(around(up.place, down.place), down.place.line),
                "A feed-forward has no activation",
                "Nothing bends the numbers between its two linear layers, so they act as one.",
                "Put a GELU or ReLU between them, and use its result.",
            )


def sharing(subject: Subject) -> Iterator[Finding]:
    ends, uses = (subject.live[0], subject.head), Counter[torch.Tensor]()
    layers = [step for step in subject.live if step.is_linear_layer and step not in ends]
    first: dict[torch.Tensor, Step] = {}
    for step in layers:
        for weight in (w for w in step.direct if w.ndim > 1):
            whole = step.value.shape[:-1].numel() == subject.ids.numel()  # not one step of a loop
            uses[weight] += whole and first.setdefault(weight, step) in step.ancestors
    for weight, count in uses.items():
        if count > 1:
            yield found(
                Place(first[weight].place.module),
                "One layer is used at several depths",
                f"The same weights are applied {count} times, one after another.",
                "Make each block anew: [Block() for _ in range(n)], not [Block()] * n.",
                "ALBERT and looped Transformers share their layers.",
            )
