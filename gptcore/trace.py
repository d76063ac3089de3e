"""Look inside one real forward pass, through the model's recording points."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gptcore.config import GPTConfig, require_whole
from gptcore.model import GPT
from gptcore.recording import Record, ignore

AXIS_NAMES = {
    "B": "batch",
    "T": "time",
    "C": "width",
    "F": "feed-forward width",
    "H": "heads",
    "C/H": "head size",
    "V": "vocabulary",
}

# Each recording point: its axes, and what has just happened.
POINTS = {
    "ids": ("B T", "one integer per token"),
    "tokens": ("B T C", "each id looks up a row"),
    "positions": ("T C", "broadcast over the batch"),
    "sum": ("B T C", "the two embeddings added"),
    "input": ("B T C", "the stream arrives"),
    "queries": ("B H T C/H", "what each position seeks"),
    "keys": ("B H T C/H", "what each position holds"),
    "values": ("B H T C/H", "what each position passes on"),
    "scores": ("B H T T", "q · k, scaled and masked"),
    "weights": ("B H T T", "softmax: rows sum to 1"),
    "joined heads": ("B T C", "averaged values, side by side"),
    "after attention": ("B T C", "projected, added to the stream"),
    "widened": ("B T F", "linear, then the activation"),
    "output": ("B T C", "narrowed, added to the stream"),
    "final norm": ("B T C", "each vector rescaled"),
    "logits": ("B T V", "a score per next token"),
}
LABELS = {
    "tokens": "token embedding",
    "positions": "position embedding",
    "sum": "residual stream",
    "weights": "attention weights",
    "final norm": "final layer norm",
}
_OUTSIDE_BLOCKS = ("ids", "tokens", "positions", "sum", "final norm", "logits")


@dataclass(frozen=True)
class Stage:
    point: str
    block: int | None  # counted from 1
    shape: tuple[int, ...]
    note: str

    @property
    def name(self) -> str:
        return stage_name(self.point, self.block)

    @property
    def label(self) -> str:
        """Its name, in the words that the screen uses."""
        return stage_name(LABELS.get(self.point, self.point), self.block)

    @property
    def axes(self) -> list[str]:
        return POINTS[self.point][0].split()


@dataclass(frozen=True, eq=False)
class Trace:
    stages: tuple[Stage, ...]
    kept: dict[str, NDArray[np.float32]]
    config: GPTConfig

    def __getitem__(self, name: str) -> Stage:
        return {stage.name: stage for stage in self.stages}[name]

    @property
    def nbytes(self) -> int:
        return sum(numbers.nbytes for numbers in self.kept.values())

    def with_batch(self, batch: int) -> "Trace":
        """The shapes for another number of sequences."""
        stages = (
            replace(s, shape=(batch, *s.shape[1:])) if s.axes[0] == "B" else s for s in self.stages
        )
        return replace(self, stages=tuple(stages))

    def overview(self) -> list[Stage]:
        return [s for s in self.stages if s.block is None or s.point == "output"]

    def inside(self, block: int) -> list[Stage]:
        require_whole("The block", block, 1, max(s.block or 0 for s in self.stages))
        return [s for s in self.stages if s.block == block]


def _notes(config: GPTConfig) -> dict[str, str]:
    notes = {point: note for point, (_, note) in POINTS.items()}
    if not config.residuals or config.norm == "post":
        how = ", added" * config.residuals + ", normed" * (config.norm == "post")
        how = how or ", in the stream's place"
        notes |= {"after attention": f"projected{how}", "output": f"narrowed{how}"}
    if not config.scaling:
        notes["scores"] = "q · k, masked, not scaled"
    if config.feed_forward == "gated":
        notes["widened"] = "linear, times a gate"
    if config.positions == "rotary":
        notes["queries"] = notes["keys"] = "rotated by position"
    if config.kv_heads < config.n_heads:
        notes["keys"] = notes["values"] = f"{config.kv_heads} made, shared by {config.n_heads}"
    return notes


def stage_name(point: str, block: int | None) -> str:
    return point if block is None else f"block {block} {point}"


@torch.inference_mode()
def trace(
    model: GPT, ids: Tensor, keep: str | list[str] | None = None, meddle: Record = ignore
) -> Trace:
    """Every stage's shape, and the numbers of the stages named in `keep`, or of "all"."""
    wanted = [] if keep == "all" else [keep] if isinstance(keep, str) else keep or []
    stages: list[Stage] = []
    kept = {}
    block, notes = 0, _notes(model.config)

    def record(point: str, tensor: Tensor) -> None:
        nonlocal block
        meddle(point, tensor)
        block += point == "input"
        inside = None if point in _OUTSIDE_BLOCKS else block
        stage = Stage(point, inside, tuple(tensor.shape), notes[point])
        stages.append(stage)
        if keep == "all" or stage.name in wanted:
            kept[stage.name] = tensor.detach().float().numpy()  # nothing changes it later

    model(ids, record=record)
    if missing := [name for name in wanted if name not in kept]:
        raise ValueError(f"There is no stage called {missing[0]!r}.")
    return Trace(tuple(stages), kept, model.config)


def attention_maps(model: GPT, ids: Tensor, meddle: Record = ignore) -> NDArray[np.float32]:
    """Weights for one sequence as (layer, head, query, key), with NaN where the mask hides."""
    names = [stage_name("weights", block + 1) for block in range(model.config.n_layers)]
    maps = np.concatenate(list(trace(model, ids[None], names, meddle).kept.values()))
    maps[..., model.mask(len(ids)).isinf().numpy()] = np.nan
    return maps
