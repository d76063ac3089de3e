"""Private random streams.

The global seed is shared by every thread, so two viewers building models at the
same moment would scramble each other's weights.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from gptcore.config import require_whole

MAX_SEED = 2**32 - 1


def generator(seed: int) -> torch.Generator:
    require_whole("The seed", seed, 0, MAX_SEED)
    return torch.Generator().manual_seed(int(seed))


class Seeded(TorchFunctionMode):
    """Layers made inside `with Seeded(n):` get the weights that `torch.manual_seed(n)` gives."""

    def __init__(self, seed: int) -> None:
        self.rng = generator(seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if "generator" not in (kwargs or {}):
            return func(*args, **(kwargs or {}))
        if (tensor := args[0] if args else kwargs["tensor"]).is_meta:
            return tensor  # it has no values to draw
        return func(*args, **kwargs | {"generator": self.rng})
