"""Find each attention in a recorded pass by what it does: a square of weights mixes the values."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gptcore.tape.steps import Step, Tape


def _time_axes(tensor: Tensor, length: int) -> list[int]:
    return [axis for axis, size in enumerate(tensor.shape) if size == length][-2:]


def projections(operand: Step) -> list[Step]:
    """The layers that made a query, key or value, before any reshaping, rotating or scaling."""
    return operand.back_to(
        lambda step: step.is_norm or any(weight.numel() > 1 for weight in step.weights)
    )


@dataclass(frozen=True, eq=False)
class Attending:
    pairs: Step  # every query times every key
    weights: Step
    values: Step
    mix: Step
    length: int

    def squares(self, tensor: Tensor) -> Tensor:
        """(sequence and head, query, key), from a tensor laid out like the weights."""
        axes = _time_axes(tensor, self.length)
        return tensor.movedim(axes, (-2, -1)).reshape(-1, self.length, self.length)

    @property
    def _key_axis(self) -> int | None:
        """The axis along which the weights add up to 1, if there is one."""
        weights = self.weights.value
        for axis in reversed(_time_axes(weights, self.length)):
            if weights.min() >= 0 and (weights.sum(axis) - 1).abs().max() < 1e-3:
                return axis
        return None

    @property
    def is_normalised(self) -> bool:
        return self._key_axis is not None

    @property
    def rows(self) -> Tensor:
        """The weights, turned so that rows add up to 1 if columns did."""
        first, _ = _time_axes(self.weights.value, self.length)
        squares = self.squares(self.weights.value)
        return squares.mT if self._key_axis == first else squares

    @property
    def softmax(self) -> Step:
        """The weights themselves, if the model has a softmax of its own."""
        nearest = self.weights.back_to(lambda step: step.name == "softmax" or step is self.pairs)
        return nearest[-1] if nearest[-1].name == "softmax" else self.weights

    @property
    def softmaxes(self) -> int:
        between = self.weights.ancestors - self.pairs.ancestors
        return sum(step.name == "softmax" for step in between)

    @property
    def head_size(self) -> int:
        numbers = max(operand.value.numel() for operand in self.pairs.parents)
        return numbers * self.length // self.weights.value.numel()

    @property
    def scale(self) -> float | None:
        """What q · k is multiplied by on its way into the softmax, wherever that is done."""
        weights, axis = self.weights.value, self._key_axis
        if axis is None or self.softmaxes > 1:
            return None
        # Only the last query is pushed: nothing is masked from it, however masking is done.
        (queries,) = set(_time_axes(weights, self.length)) - {axis}
        push = torch.zeros_like(weights)
        push.select(queries, -1).normal_()
        at_scores = weights * (push - (weights * push).sum(axis, keepdim=True))
        (at_pairs,) = self.weights.pull_back(push, [self.pairs])
        scale = float((at_pairs.square().mean() / at_scores.square().mean()).sqrt())
        scale *= self.pairs.alpha * math.prod(map(_stretch, self.pairs.parents))
        return scale if 0 < scale < math.inf else None


def _stretch(operand: Step) -> float:
    """How much a query or key has grown since its layer made it. NaN if it was also bent."""
    sources, size = projections(operand), operand.value.square().sum()
    if not sources:
        return math.nan
    returned = operand.pull_back(operand.value, sources)
    back = torch.cat([each.flatten() for each in returned])
    made = torch.cat([source.value.flatten() for source in sources])[back != 0]
    back = back[back != 0]
    # Reshaping, rotating and scaling all send a vector back along itself.
    if not (abs(back @ made / size - 1) < 1e-3 and torch.cosine_similarity(back, made, 0) > 0.999):
        return math.nan
    repeats = operand.value.numel() / len(back)  # of a key that several heads share
    return math.sqrt(back.square().sum() / size / repeats)


def attention_in(tape: Tape, length: int) -> list[Attending]:
    """In the order they ran. One for each head, if the model runs its heads one at a time."""
    found: list[Attending] = []
    for mix in (step for step in tape.live if step.is_pairing):
        for weights, values in (mix.parents, mix.parents[::-1]):
            if len(_time_axes(weights.value, length)) < 2:
                continue
            nearest = weights.back_to(lambda step: step.is_pairing or step.is_linear_layer)
            pairs = [s for s in nearest if s.is_pairing and all(s is not a.mix for a in found)]
            if len(pairs) == 1 and len(_time_axes(pairs[0].value, length)) == 2:
                found.append(Attending(pairs[0], weights, values, mix, length))
                break
    return found
