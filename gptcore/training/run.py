"""A training run, from its untrained start to its validation loss."""

import copy
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.optim.lr_scheduler import LambdaLR

from gptcore.config import GPTConfig, require_whole
from gptcore.corpus import Corpus
from gptcore.model import GPT, open_mask
from gptcore.sampling import Sampler, generate
from gptcore.seeding import generator
from gptcore.training.loop import train_on
from gptcore.training.muon import Muon
from gptcore.training.validation import bigram_loss, running_loss, validation_loss

STEPS = 350
TOKENS_PER_STEP = 1024


@dataclass(frozen=True, repr=False, eq=False)
class Progress:
    steps: int
    bigram_loss: float
    model: GPT  # a copy of the weights as of the last of `val_steps`
    losses: tuple[float, ...] = ()
    val_steps: tuple[int, ...] = ()
    val_losses: tuple[float, ...] = ()  # on a fixed sample of the validation split
    final_loss: float | None = None  # on the whole of it, once training has ended
    sample: str = ""
    sample_step: int = 0

    @property
    def step(self) -> int:
        return len(self.losses)

    def __repr__(self) -> str:
        loss = self.val_losses[-1] if self.final_loss is None else self.final_loss
        return f"Progress(step {self.step} of {self.steps}, validation loss {loss:.3f})"


def schedule(step: int, steps: int) -> float:
    """The share of the full learning rate: a short warm-up, a hold, then a line down to 0."""
    return min((step + 1) / 8, 1.0, (steps - step) / (0.68 * steps))


def initial_model(config: GPTConfig, seed: int = 0) -> GPT:
    """The usual untrained weights, with a few columns given over to smooth waves of position.

    From random position rows, "the previous character" must be learned separately at every
    position. With waves it is one rotation, and training gets there about a fifth sooner.
    """
    model = GPT(config, seed)
    tokens, positions = model.tokens.weight.detach(), model.positions.weight.detach()
    pairs = max(2, config.d_model // 16) if config.d_model >= 8 else 0
    angles = torch.arange(config.context)[:, None] * 1.25 * torch.logspace(0, -1.2, pairs)
    positions.zero_()[:, : 2 * pairs] = (
        2.5 * tokens.std() * torch.cat((angles.sin(), angles.cos()), 1)
    )
    tokens[:, : 2 * pairs] = 0
    return model.eval()


def recipe(model: GPT, steps: int) -> Muon:
    """Muon for the blocks' matrices and AdamW for the rest. Longer runs take smaller steps."""
    config = model.config
    pace = min(1.0, (STEPS / steps) ** 0.5)
    matrices = [p for p in model.blocks.parameters() if p.ndim == 2]
    # A rate suits the scale of its weights: tied tables start small, like the head.
    head_rate = 0.016 * min(2.0, 64 / config.d_model)
    groups: list[tuple[list[Any], float]] = [
        ([p for p in model.parameters() if p.ndim == 1], 0.02),
        ([model.head.weight], head_rate),
    ]
    if config.tie_weights:
        groups.append(([model.positions.weight], head_rate))
    else:
        groups += [([model.tokens.weight], 0.08), ([model.positions.weight], 0.02)]
    matrix_rate = 0.065 * min(1.0, (3 / config.n_layers) ** 0.5)
    muon = {"params": matrices, "lr": matrix_rate * pace, "momentum": 0.83, "weight_decay": 0.025}
    rest = [{"params": parameters, "lr": rate * pace} for parameters, rate in groups]
    return Muon([muon, *rest], betas=(0.8, 0.95))


def train(
    config: GPTConfig,
    corpus: Corpus,
    steps: int = STEPS,
    seed: int = 0,
    *,
    causal: bool = True,
    sample_length: int = 0,
) -> Progress:
    """Train a new model from scratch; it is the result's `.model`."""
    run = train_steps(config, corpus, steps, seed, causal=causal, sample_length=sample_length)
    return deque(run, maxlen=1)[0]


def train_steps(
    config: GPTConfig,
    corpus: Corpus,
    steps: int = STEPS,
    seed: int = 0,
    *,
    causal: bool = True,
    sample_length: int = 0,
) -> Iterator[Progress]:
    """The same run, yielding often enough that a caller can stop it promptly."""
    progress = starting_point(config, corpus, steps, seed)
    yield progress
    model, rng, context = copy.deepcopy(progress.model), generator(seed), config.context
    if not causal:
        model.mask = open_mask
    optimizer, windows = recipe(model, steps), max(1, TOKENS_PER_STEP // context)
    scheduler = LambdaLR(optimizer, lambda step: schedule(step, steps))
    batches = (corpus.draw("train", windows, context, rng) for _ in range(steps))
    look_every = max(1, steps // 14)

    for step, loss in enumerate(train_on(model, batches, optimizer), 1):
        scheduler.step()
        if not math.isfinite(loss):
            raise ValueError(f"Training diverged: the loss became NaN or infinite at step {step}.")
        progress = replace(progress, losses=(*progress.losses, loss))
        if step % look_every == 0 or step == steps:
            progress = _looked_at(progress, model, corpus)
        if sample_length and (step % (3 * look_every) == 0 or step in (look_every, steps)):
            drawn = []
            for token in _sample(model, corpus, sample_length, seed):
                drawn.append(token)
                yield progress
            progress = replace(progress, sample=corpus.decode(drawn), sample_step=step)
        yield progress

    for final_loss in running_loss(model, corpus):  # noqa: B007
        yield progress
    yield replace(progress, final_loss=final_loss)


def starting_point(
    config: GPTConfig, corpus: Corpus, steps: int = STEPS, seed: int = 0
) -> Progress:
    """Where a run begins: the untrained loss, the bigram loss to beat, and the text to learn."""
    require_whole("The number of steps", steps, 1)
    if corpus.vocab_size != config.vocab_size:
        raise ValueError(
            f"The text has {corpus.vocab_size} distinct characters "
            f"but the config's vocab_size is {config.vocab_size}."
        )
    model = initial_model(config, seed)
    loss = validation_loss(model, corpus, TOKENS_PER_STEP // 4)
    opening = corpus.decode(corpus.ids[:300])
    return Progress(steps, bigram_loss(corpus), model, (), (0,), (loss,), sample=opening)


def _looked_at(progress: Progress, model: GPT, corpus: Corpus) -> Progress:
    return replace(
        progress,
        model=copy.deepcopy(model).eval(),
        val_steps=(*progress.val_steps, progress.step),
        val_losses=(*progress.val_losses, validation_loss(model, corpus, 2 * TOKENS_PER_STEP)),
    )


def _sample(model: GPT, corpus: Corpus, length: int, seed: int) -> Iterator[int]:
    return generate(model, corpus.split("val")[:1].long(), length, Sampler(0.8), seed)
