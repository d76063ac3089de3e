"""Layers with PyTorch's default weights, drawn from a private random stream.

The global seed is shared by every thread, so two viewers building models at the
same moment would scramble each other's weights.
"""

import torch
from torch import nn

from gptcore.config import require_whole

MAX_SEED = 2**32 - 1


def generator(seed: int) -> torch.Generator:
    require_whole("The seed", seed, 0, MAX_SEED)
    return torch.Generator().manual_seed(int(seed))


class Linear(nn.Linear):
    """Weight, then bias, each uniform in ±1/√fan_in."""

    def __init__(self, fan_in: int, fan_out: int, rng: torch.Generator) -> None:
        super().__init__(fan_in, fan_out)
        bound = fan_in**-0.5
        for parameter in (self.weight, self.bias):
            parameter.detach().uniform_(-bound, bound, generator=rng)

    def reset_parameters(self) -> None:
        """Skip the draw from the global stream that `nn.Linear` makes here."""


class Embedding(nn.Embedding):
    """A table of N(0, 1) rows."""

    def __init__(self, rows: int, width: int, rng: torch.Generator) -> None:
        super().__init__(rows, width, _weight=torch.randn(rows, width, generator=rng))
