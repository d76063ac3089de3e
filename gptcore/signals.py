"""Why the parts matter: how large the signals in a model are, and how sharp its attention."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gptcore.config import GPTConfig
from gptcore.model import GPT, Attention, open_mask
from gptcore.seeding import Seeded

HEAD_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)


@dataclass(frozen=True)
class Signals:
    """Root mean squares, entering the first block and then leaving each block."""

    activations: tuple[float, ...]
    gradients: tuple[float, ...]  # of the loss, with respect to those activations


@torch.enable_grad()
def signals(model: GPT, x: Tensor, y: Tensor) -> Signals:
    streams: list[Tensor] = []

    def record(point: str, tensor: Tensor) -> None:
        if point == "output" or (point == "input" and not streams):
            streams.append(tensor)

    gradients = torch.autograd.grad(model(x, y, record=record)[1], streams)
    return Signals(*(tuple(map(_size, tensors)) for tensors in (streams, gradients)))


def _size(tensor: Tensor) -> float:
    return math.sqrt(tensor.detach().double().square().mean())


@torch.inference_mode()
def largest_weight(head_size: int, scaling: bool, keys: int, seed: int = 0) -> float:
    """A row's largest attention weight, on average, in one untrained head on N(0, 1) vectors."""
    with Seeded(seed) as stream:
        attention = Attention(GPTConfig(d_model=head_size, n_heads=1, scaling=scaling))
    seen: dict[str, Tensor] = {}
    x = torch.randn(8, keys, head_size, generator=stream.rng)
    attention(x, open_mask(keys), record=seen.__setitem__)
    return seen["weights"].amax(dim=-1).mean().item()
