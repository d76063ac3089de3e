"""Inside attention: does it know the order, are its scores scaled, are its weights an average?"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from gptcore.checks.probes.subject import CannotTell, Subject, found
from gptcore.results import Finding
from gptcore.tape import Attending, attention_in
from gptcore.tape.attention import projections
from gptcore.text import magnitude


def _preferences(attention: Attending) -> Tensor:
    """Each score less the diagonal's, from the weights. NaN where the mask hides."""
    logs = attention.rows.where(attention.rows > 1e-30, math.nan).log()
    return logs - logs.diagonal(dim1=-2, dim2=-1)[..., None]


def _unevenness(attention: Attending) -> float:
    rows = attention.rows
    logs = rows.where(rows > 1e-30, math.nan).log()
    return float((logs - logs.nanmean(-1, keepdim=True)).nan_to_num().abs().max())


def positions(subject: Subject) -> Iterator[Finding]:
    """On one token repeated, only position can make attention prefer one key to another."""
    on_text = max(map(_unevenness, subject.require_attention()))
    if on_text < 1e-5 or not all(each.is_normalised for each in subject.attention):
        raise CannotTell("attention is not a softmax that prefers some positions to others.")
    ids, length = torch.full_like(subject.ids, int(subject.x.median())), subject.ids.size(1)
    repeated = attention_in(subject.record(ids), length)
    if max(map(_unevenness, repeated)) < 2e-6 + 1e-5 * on_text:
        yield found(
            repeated[0].pairs.place,
            "Attention gets no position information",
            f"On one token repeated {length} times, every head weighs all that it sees equally.",
            "Add a position embedding to the token embedding, before the blocks. If positions are "
            "rotary, rotate both queries and keys, along the time axis, and keep the result.",
            "a causal model can learn some order from its mask alone.",
        )
        return
    first = repeated[0]
    made = [step.value for operand in first.pairs.parents for step in projections(operand)]
    timed = [t.movedim(t.shape.index(length), 0) for t in made if t.shape.count(length) == 1]
    if timed and all(t.allclose(t[:1], atol=1e-6) for t in timed):  # positions are all relative
        scores = _preferences(first)
        drift = (scores[:, 1:, 1:] - scores[:, :-1, :-1]).nan_to_num().abs().max()
        if drift > 1e-4 + 0.01 * _unevenness(first):
            yield found(
                first.pairs.place,
                "Relative positions do not depend on the distance alone",
                f"On one token repeated, moving a query and its key on by one changes their "
                f"score by up to {magnitude(drift)}.",
                "Rotate queries and keys alike, and pair the columns as the angles do.",
                "an absolute position bias inside attention.",
            )


def scaling(subject: Subject) -> Iterator[Finding]:
    width = subject.live[0].value.size(-1)
    scales = [(attention, attention.scale) for attention in subject.require_attention()]
    for attention, scale in scales:
        size = attention.head_size
        if scale is None or math.isclose(scale, size**-0.5, rel_tol=0.02):
            continue
        usual = {
            "are not scaled": 1.0,
            "are scaled by the width, not the head size": width**-0.5,
            "are divided by the head size, not its square root": 1 / size,
            "are divided by the width": 1 / width,
            "are multiplied by √(head size), not divided": size**0.5,
        }
        named = (how for how, factor in usual.items() if math.isclose(scale, factor, rel_tol=0.02))
        yield found(
            attention.pairs.place,
            f"Attention scores {next(named, 'have an unusual scale')}",
            f"q · k is multiplied by {scale:.3g}; for heads of size {size}, "
            f"1/√{size} is {size**-0.5:.3g}.",
            "Divide the scores by math.sqrt(q.size(-1)), once.",
            "T5 does not scale, and some models choose another scale.",
        )
    if any(scale is None for _, scale in scales):
        raise CannotTell("the scores are not a plain multiple of q · k going into a softmax.")


def _same_numbers(a: Tensor, b: Tensor) -> bool:
    """In any order and at any scale."""
    if a.numel() != b.numel():
        return False
    a, b = (t.flatten().sort().values / t.norm() for t in (a, b))
    return a.allclose(b, atol=1e-6)


def weights(subject: Subject) -> Iterator[Finding]:
    earlier: list[Tensor] = []
    for attention in subject.require_attention():
        rows, place = attention.rows, attention.softmax.place
        own = rows.diagonal(dim1=-2, dim2=-1)
        if not attention.is_normalised:
            totals = rows.sum(-1)
            yield found(
                place,
                "Attention weights do not add up to 1",
                f"Their rows add up to between {totals.min():.2g} and {totals.max():.2g}.",
                "Mask the scores, then take softmax(dim=-1), and use its result as it is.",
                "linear and sigmoid attention, and attention with a sink.",
            )
        elif (own == 1).all():
            yield found(
                place,
                "Each position attends only to itself",
                "Every attention weight off the diagonal is 0.",
                "The mask must hide later positions only: triu(1).",
            )
        if attention.softmaxes > 1:
            yield found(
                place,
                "Attention takes the softmax twice",
                f"There are {attention.softmaxes} between q · k and the values, which flattens it.",
                "Mask the scores, and take one softmax.",
            )
        if not own[:, 1:].any():
            yield found(
                place,
                "No position attends to itself",
                "The attention weights on the diagonal are 0.",
                "The mask must leave the diagonal open: triu(1), not triu(0).",
                "a model whose attention reads strictly earlier tokens.",
            )
        roles = {"queries": attention.pairs.parents[0], "keys": attention.pairs.parents[1]}
        roles["values"] = attention.values
        for one, other in (("queries", "keys"), ("keys", "values"), ("queries", "values")):
            if _same_numbers(roles[one].value, roles[other].value):
                yield found(
                    attention.pairs.place,
                    f"The {one} and the {other} are the same vectors",
                    "The two tensors hold the same numbers.",
                    "Give queries, keys and values a projection each, and use each once.",
                    "some designs share a projection to save weights.",
                )
                break
        heads = rows.unique(dim=0)
        if len(heads) <= len(rows) // 2 and not (own == 1).all() or any(map(rows.equal, earlier)):
            yield found(
                place,
                "Several heads are the same head",
                "They give exactly the same attention weights.",
                "Make each head anew: [Head() for _ in range(n)], not [Head()] * n.",
                "copies of one head, which later layers will pull apart.",
            )
        earlier.append(rows)
