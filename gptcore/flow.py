"""Every vector of one text's forward pass, by name."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from gptcore.config import GPTConfig
from gptcore.model import GPT
from gptcore.tokens import Tokens
from gptcore.trace import Trace, stage_name, trace

Numbers = NDArray[np.float32]


@torch.inference_mode()
def through(layer: nn.Module, numbers: Numbers) -> Numbers:
    return layer(torch.from_numpy(numbers)).numpy()


def softmax(logits: Numbers) -> Numbers:
    return through(nn.Softmax(-1), logits)


# For each sub-layer: the stream before it, its last inner stage, and the layer that ends it.
_SUB_LAYERS = {
    "attention": ("input", "joined heads", "attention.project"),
    "feed_forward": ("after attention", "widened", "feed_forward.down"),
}


@dataclass(frozen=True, eq=False)
class Pass:
    """Stages are named as in `trace`, and have no batch axis. Blocks count from 1."""

    model: GPT
    vocabulary: Tokens
    ids: list[int]
    traced: Trace

    @property
    def config(self) -> GPTConfig:
        return self.model.config

    def at(self, point: str, block: int | None = None) -> Numbers:
        numbers = self.traced.kept[stage_name(point, block)]
        return numbers if point == "positions" else numbers[0]

    def _part(self, block: int, name: str) -> nn.Module:
        return self.model.get_submodule(f"blocks.{block - 1}.{name}")

    def change(self, name: str, block: int) -> Numbers:
        """What "attention" or "feed_forward" gives."""
        _, inner, last = _SUB_LAYERS[name]
        return through(self._part(block, last), self.at(inner, block))

    def unnormed(self, name: str, block: int) -> Numbers:
        """What that sub-layer's norm is given."""
        stream = self.at(_SUB_LAYERS[name][0], block)
        is_post = self.config.norm == "post"
        return self.change(name, block) + stream * self.config.residuals if is_post else stream

    def given(self, name: str, block: int) -> Numbers:
        """What the sub-layer itself is given."""
        stream = self.at(_SUB_LAYERS[name][0], block)
        is_pre = self.config.norm == "pre"
        return through(self._part(block, f"{name}_norm"), stream) if is_pre else stream

    @property
    def last(self) -> Numbers:
        """What the output head is given."""
        return self.at("final norm") if self.model.norm else self.at("output", self.blocks[-1])

    @cached_property
    def text(self) -> list[str]:
        return self.vocabulary.pieces(self.ids)

    @property
    def blocks(self) -> range:
        return range(1, self.config.n_layers + 1)

    @property
    def stream(self) -> dict[str, Numbers]:
        """The residual stream after the embedding, and after each sub-layer."""
        steps = {"embedding": self.at("input", 1)}
        for block in self.blocks:
            steps[f"attention {block}"] = self.at("after attention", block)
            steps[f"feed-forward {block}"] = self.at("output", block)
        return steps

    def ranked(self, position: int, count: int) -> list[tuple[int, float]]:
        """Ids and their probabilities of coming next, the likeliest first."""
        shares = torch.from_numpy(self.at("logits")[position]).softmax(-1)
        best = shares.topk(min(count, len(shares)))
        return list(zip(best.indices.tolist(), best.values.tolist(), strict=True))


def follow(model: GPT, vocabulary: Tokens, ids: torch.Tensor) -> Pass:
    flow = Pass(model, vocabulary, ids.tolist(), trace(model, ids[None], "all"))
    if not np.isfinite(flow.at("logits").sum()):
        raise ValueError("The model's logits are NaN or infinite: its weights have diverged.")
    return flow
