"""A key/value cache, which lets model.py's own code work on the newest token alone.

Under a causal mask a position's keys and values never change, so they can be kept. That stops
being true when the window slides: every position then has another place, and less before it.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from gptcore.model import GPT, Attention, causal_mask


class Reader:
    """Gives the logits after one growing text, again and again."""

    def __init__(self, model: GPT, cached: bool = True) -> None:
        self.reused = self.computed = 0  # positions, in the latest call
        self._is_exact = cached and type(model) is GPT and model.mask is causal_mask
        self._seen = torch.empty(0, dtype=torch.long)
        self._kept: dict[Attention, tuple[Tensor, Tensor]] = {}
        # The same weights in layers of its own, since the model may be in use elsewhere.
        self._model = copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
        self._model.mask = lambda new: model.mask(self.reused + new)[self.reused :]
        self._model.head.register_forward_pre_hook(lambda _, given: given[0][:, -1:])
        if self._model.positions:
            self._model.positions.register_forward_pre_hook(lambda _, at: at[0] + self.reused)
        for layer in self._model.modules():
            if isinstance(layer, Attention):
                vars(layer)["split"] = partial(self._split, layer, layer.split)

    def _split(
        self, layer: Attention, split: Callable[[Tensor], list[Tensor]], x: Tensor
    ) -> list[Tensor]:
        q, k, v = split(x)
        if self.reused:
            k, v = (torch.cat(pair, dim=2) for pair in zip(self._kept[layer], (k, v), strict=True))
        self._kept[layer] = k, v
        return [q, k, v]

    @property
    def numbers_kept(self) -> int:
        return sum(each.numel() for pair in self._kept.values() for each in pair)

    @torch.inference_mode()
    def __call__(self, ids: Tensor) -> Tensor:
        known = len(self._seen)
        goes_on = self._is_exact and known < len(ids) and ids[:known].equal(self._seen)
        self.reused = known * goes_on
        self.computed, self._seen = len(ids) - self.reused, ids
        return self._model(ids[None, self.reused :])[0][0, -1]


@dataclass(frozen=True)
class Cached:
    steps: list[tuple[int, int]]  # for each draw, the positions reused and computed
    numbers_kept: int
    difference: float  # between the last draw's logits and those of a whole pass


def watch_cache(model: GPT, prompt: Tensor, draws: int) -> Cached:
    """Always taking the likeliest token."""
    read, steps, context = Reader(model), [], model.config.context
    for _ in range(draws):
        logits = read(window := prompt[-context:])
        steps.append((read.reused, read.computed))
        prompt = torch.cat((window, logits.argmax()[None]))
    difference = (logits - Reader(model)(window)).abs().max()
    return Cached(steps, read.numbers_kept, float(difference))
