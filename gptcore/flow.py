"""Every vector of one text's forward pass, by name."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from gptcore.config import GPTConfig
from gptcore.corpus import Vocabulary
from gptcore.model import GPT
from gptcore.trace import stage_name, trace

Numbers = NDArray[np.float32]


@torch.inference_mode()
def through(layer: nn.Module, numbers: Numbers) -> Numbers:
    return layer(torch.from_numpy(numbers)).numpy()


def softmax(logits: Numbers) -> Numbers:
    return through(nn.Softmax(-1), logits)


@dataclass(frozen=True, eq=False)
class Pass:
    """Stages are named as in `trace`, and have no batch axis. Blocks count from 1."""

    config: GPTConfig
    vocabulary: Vocabulary
    ids: list[int]
    stages: dict[str, Numbers]

    def at(self, point: str, block: int | None = None) -> Numbers:
        return self.stages[stage_name(point, block)]

    @property
    def text(self) -> str:
        return self.vocabulary.decode(self.ids)

    @property
    def blocks(self) -> range:
        return range(1, self.config.n_layers + 1)

    @property
    def nbytes(self) -> int:
        return sum(stage.nbytes for stage in self.stages.values())

    @property
    def stream(self) -> dict[str, Numbers]:
        """The residual stream after the embedding, and after each sub-layer."""
        steps = {"embedding": self.at("input", 1)}
        for block in self.blocks:
            steps[f"attention {block}"] = self.at("after attention", block)
            steps[f"feed-forward {block}"] = self.at("output", block)
        return steps

    def ranked(self, position: int) -> list[tuple[int, float]]:
        """Ids and their probabilities of coming next, the likeliest first."""
        shares = self.at("probabilities")[position]
        return [(int(i), float(shares[i])) for i in np.argsort(-shares, kind="stable")[:8]]


def follow(model: GPT, vocabulary: Vocabulary, ids: torch.Tensor) -> Pass:
    """The recorded stages, and between them what each norm and sub-layer is given."""
    kept = trace(model, ids[None], "all").kept
    stages = {name: each if name == "positions" else each[0] for name, each in kept.items()}
    if not np.isfinite(stages["logits"]).all():
        raise ValueError("The model's logits are NaN or infinite: its weights have diverged.")
    config = model.config
    for number, block in enumerate(model.blocks, 1):
        prefix = f"block {number} "
        for name, before, inner, last in (
            ("attention", "input", "joined heads", "attention.project"),
            ("feed_forward", "after attention", "widened", "feed_forward.down"),
        ):
            stream, norm = stages[prefix + before], block.get_submodule(f"{name}_norm")
            change = through(block.get_submodule(last), stages[prefix + inner])
            is_post = config.norm == "post"
            stages[f"{prefix}{name} change"] = change
            stages[f"{prefix}{name} input"] = stream if is_post else through(norm, stream)
            stages[f"{prefix}{name} unnormed"] = (
                change + stream * config.residuals if is_post else stream
            )
    stages["head input"] = stages.get("final norm", stages[f"block {config.n_layers} output"])
    stages["probabilities"] = softmax(stages["logits"])
    return Pass(config, vocabulary, ids.tolist(), stages)
