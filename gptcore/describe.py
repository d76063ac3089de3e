"""What an architecture is made of, read from the model itself on the meta device."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import nn

from gptcore.config import GPTConfig
from gptcore.model import GPT
from gptcore.trace import Trace, trace

# The part that a module's parameters count towards, by the module's name in model.py.
PARTS = {
    "tokens": "Token embedding",
    "positions": "Position embedding",
    "attention": "Attention",
    "feed_forward": "Feed-forward",
    "attention_norm": "Layer norms",
    "feed_forward_norm": "Layer norms",
    "norm": "Layer norms",
    "head": "Output head",
}


@dataclass(frozen=True)
class Architecture:
    tensors: dict[str, tuple[int, ...]]  # a tied matrix is listed once, under its first name
    heads: int
    head_size: int
    activation: str

    def count(self, module: str) -> int:
        """The parameters of one module, such as "blocks.0.attention"."""
        shapes = (shape for name, shape in self.tensors.items() if name.startswith(f"{module}."))
        return sum(map(math.prod, shapes))

    @property
    def n_parameters(self) -> int:
        return sum(map(math.prod, self.tensors.values()))

    @property
    def operations(self) -> int:
        """For one token: a multiply and an add for each weight of a linear layer."""
        matrices = (s for name, s in self.tensors.items() if name.startswith("blocks") and s[1:])
        return 2 * sum(map(math.prod, (*matrices, self.tensors["tokens.weight"])))

    @property
    def cached(self) -> int:
        """The numbers in one token's keys and values, over all layers."""
        joint = (s for name, s in self.tensors.items() if name.endswith("qkv.weight"))
        return sum(outputs - width for outputs, width in joint)

    @property
    def hidden(self) -> int:
        """The feed-forward's width."""
        return self.tensors["blocks.0.feed_forward.up.weight"][0]

    @property
    def parts(self) -> dict[str, int]:
        counts = Counter(dict.fromkeys(PARTS.values(), 0))
        for name, shape in self.tensors.items():
            module = name.split(".")[2 if name.startswith("blocks.") else 0]
            counts[PARTS.get(module, module)] += math.prod(shape)
        return {part: count for part, count in counts.items() if count or part == "Output head"}


def _skeleton(config: GPTConfig) -> GPT:
    with torch.device("meta"):
        return GPT(config)


@lru_cache(maxsize=256)
def describe(config: GPTConfig) -> Architecture:
    model = _skeleton(config)
    attention = model.get_submodule("blocks.0.attention")
    return Architecture(
        {name: tuple(parameter.shape) for name, parameter in model.named_parameters()},
        attention.heads,  # type: ignore[arg-type]
        attention.head_size,  # type: ignore[arg-type]
        type(model.get_submodule("blocks.0.feed_forward.activation")).__name__,
    )


@lru_cache(maxsize=256)
def trace_shapes(config: GPTConfig, batch: int, length: int) -> Trace:
    """The shapes of a forward pass, without its arithmetic: the pass has no sequences in it.

    A pass on the meta device gives the same shapes, but takes longer than a real one.
    """
    model = _skeleton(config)
    unfilled = {name: nn.Parameter(torch.empty(w.shape)) for name, w in model.state_dict().items()}
    model.load_state_dict(unfilled, assign=True)
    return trace(model, torch.zeros(0, length, dtype=torch.long)).with_batch(batch)


def activations(config: GPTConfig, batch: int) -> int:
    """Roughly how many numbers a training step keeps for its backward pass."""
    return sum(math.prod(s.shape) for s in trace_shapes(config, batch, config.context).stages)
