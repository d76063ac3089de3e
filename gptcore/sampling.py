"""From logits to probabilities, and from probabilities to text."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from gptcore.config import require_whole
from gptcore.decoding import Reader
from gptcore.model import GPT
from gptcore.seeding import generator


@dataclass(frozen=True)
class Sampler:
    """How logits become a draw. Temperature 0 is greedy."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise ValueError(f"The temperature must be 0 or more, not {self.temperature!r}.")
        if not 0 < self.top_p <= 1:
            raise ValueError(f"Top-p must be above 0 and at most 1, not {self.top_p!r}.")

    def probabilities(self, logits: Tensor) -> Tensor:
        if not math.isfinite(logits.max().item()):
            raise ValueError("The model's logits are NaN or infinite: its weights have diverged.")
        if self.top_k is not None:
            _require_k(self.top_k, len(logits))
            best = logits.topk(self.top_k)
            logits = torch.full_like(logits, -torch.inf).scatter(0, best.indices, best.values)
        if self.temperature < 1e-6:
            return torch.zeros_like(logits).index_fill(0, logits.argmax(), 1.0)
        probabilities = (logits / self.temperature).softmax(dim=-1)
        if self.top_p < 1:
            ranked, order = probabilities.sort(descending=True)
            probabilities[order[ranked.cumsum(0) - ranked >= self.top_p]] = 0
            probabilities /= probabilities.sum()
        return probabilities


PLAIN = Sampler()


@dataclass(frozen=True, repr=False)
class Prediction:
    seen: tuple[int, ...]
    logits: tuple[float, ...]  # by id, like the probabilities
    probabilities: tuple[float, ...]
    top: tuple[int, ...]  # the k most likely ids, in order
    actual: int | None  # the id that really came next, if known

    def rank(self, token: int) -> int:
        return 1 + sum(logit > self.logits[token] for logit in self.logits)

    def __repr__(self) -> str:
        return f"Prediction({', '.join(f'{i}: {self.probabilities[i]:.3f}' for i in self.top)})"


def _require_k(k: int, vocab_size: int) -> None:
    require_whole(f"With a vocabulary of {vocab_size:,}, k", k, 1, vocab_size)


def require_prompt(prompt: Tensor | str) -> None:
    if not len(prompt):
        raise ValueError("The prompt is empty: the model needs at least one character to go on.")


@torch.inference_mode()
def next_logits(model: GPT, ids: Tensor) -> Tensor:
    require_prompt(ids)
    logits: Tensor = model(ids[None])[0]
    return logits[0, -1]


def predict(
    model: GPT, ids: Tensor, k: int = 5, sampler: Sampler = PLAIN, actual: int | None = None
) -> Prediction:
    """The k most likely tokens after `ids`."""
    return prediction_from(next_logits(model, ids), ids, k, sampler, actual)


def prediction_from(
    logits: Tensor, ids: Tensor, k: int, sampler: Sampler, actual: int | None
) -> Prediction:
    _require_k(k, len(logits))
    if actual is not None:
        actual = int(actual)
        require_whole("The actual id", actual, 0, len(logits) - 1)
    top = logits.topk(k).indices
    seen, scores, probabilities, best = (
        tuple(tensor.tolist()) for tensor in (ids, logits, sampler.probabilities(logits), top)
    )
    return Prediction(seen, scores, probabilities, best, actual)


def generate(
    model: GPT,
    prompt: Tensor,
    length: int,
    sampler: Sampler = PLAIN,
    seed: int = 0,
    cached: bool = True,
) -> Iterator[int]:
    """Draw `length` ids, one at a time. The model sees the last `context` of them.

    Keys and values are kept from one draw to the next wherever that gives the same logits.
    """
    require_prompt(prompt)
    require_whole("The length", length, 0)
    rng, context = generator(seed), model.config.context

    def draws() -> Iterator[int]:
        window, logits_after = prompt[-context:], Reader(model, cached)
        for _ in range(length):
            probabilities = sampler.probabilities(logits_after(window))
            drawn = torch.multinomial(probabilities, 1, generator=rng)
            window = torch.cat((window, drawn))[-context:]
            yield int(drawn)

    return draws()
