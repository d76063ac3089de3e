"""What an attention head does, by measurement: its habits, and what is lost without it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gptcore.flow import Numbers
from gptcore.model import GPT
from gptcore.recording import Record
from gptcore.seeding import generator
from gptcore.trace import attention_maps

HABITS = ("induction", "previous token", "first token")
CLEAR = 0.5  # the share of its attention that a head must give to a habit, to be named for it


@dataclass(frozen=True, eq=False)
class Habits:
    scores: Numbers  # (layer, head, habit): the mean attention weight on that habit's key

    def label(self, layer: int, head: int) -> tuple[str, float] | None:
        """An induction head with nothing to find rests on the first token, so that comes last."""
        scores = dict(zip(HABITS, self.scores[layer - 1, head - 1].tolist(), strict=True))
        return next(((h, scores[h]) for h in HABITS if scores[h] >= CLEAR), None)

    def strongest(self, habit: str) -> tuple[int, int, float]:
        """Layer, head and score."""
        scores = self.scores[..., HABITS.index(habit)]
        layer, head = np.unravel_index(scores.argmax(), scores.shape)
        return int(layer) + 1, int(head) + 1, float(scores.max())


def habits(model: GPT, text: Tensor) -> Habits:
    """Induction is measured on random tokens said twice, and the others on `text`.

    An induction head looks at what followed the same token the last time.
    """
    half = min(24, model.config.context // 2, model.config.vocab_size)
    tokens = torch.randperm(model.config.vocab_size, generator=generator(0))[:half]
    usual, repeated = (attention_maps(model, ids) for ids in (text, tokens.repeat(2)))
    # From position 2, where the previous token is not also the first.
    queries, again = np.arange(2, len(text)), np.arange(half, 2 * half)
    induction = repeated[..., again, again - half + 1]
    looks = (induction, usual[..., queries, queries - 1], usual[..., queries, 0])
    return Habits(np.stack([weights.mean(axis=-1) for weights in looks], axis=-1))


def silencing(model: GPT, layer: int, head: int) -> Record:
    """For one forward pass: it sets that head's output to zero. Both count from 1."""
    size, seen = model.config.d_model // model.config.n_heads, 0

    def record(point: str, tensor: Tensor) -> None:
        nonlocal seen
        if point == "joined heads" and (seen := seen + 1) == layer:
            tensor[..., (head - 1) * size : head * size] = 0

    return record


@dataclass(frozen=True, eq=False)
class Silenced:
    """Each pair is with the head, and without it."""

    probabilities: tuple[Numbers, Numbers]  # of the token after the text
    losses: tuple[float, float]


@torch.inference_mode()
def without_head(
    model: GPT, layer: int, head: int, ids: Tensor, position: int, x: Tensor, y: Tensor
) -> Silenced:
    logits = model(ids[None])[0], model(ids[None], record=silencing(model, layer, head))[0]
    before, after = (each[0, position].softmax(-1).numpy() for each in logits)
    losses = model(x, y)[1], model(x, y, record=silencing(model, layer, head))[1]
    return Silenced((before, after), (float(losses[0]), float(losses[1])))
