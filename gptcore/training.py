"""Real training: fresh batches, a recipe tuned for a laptop's CPU, and honest validation."""

import copy
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from gptcore.config import GPTConfig, require_whole
from gptcore.cores import cores_for, spread
from gptcore.corpus import Batch, Corpus
from gptcore.model import GPT, open_mask
from gptcore.optimizers import AdamW, Muon
from gptcore.sampling import Sampler, generate
from gptcore.seeding import generator
from gptcore.step import Trainer

STEPS = 350
TOKENS_PER_STEP = 1024
MAX_VALIDATION = 250_000  # characters; a longer split is sampled evenly
_bigram_losses: WeakKeyDictionary[Corpus, float] = WeakKeyDictionary()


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


def recipe(model: GPT, steps: int) -> list[AdamW | Muon]:
    """Muon for the blocks' matrices and AdamW for the rest. Longer runs take smaller steps."""
    config, betas = model.config, (0.8, 0.95)
    pace = min(1.0, (STEPS / steps) ** 0.5)
    matrices = [p for p in model.blocks.parameters() if p.ndim == 2]
    # A rate suits the scale of its weights: tied tables start small, like the head.
    head_rate = 0.016 * min(2.0, 64 / config.d_model)
    groups: list[tuple[list[Tensor], float]] = [
        ([p for p in model.parameters() if p.ndim == 1], 0.02),
        ([model.head.weight], head_rate),
    ]
    if config.tie_weights:
        groups.append(([model.positions.weight], head_rate))
    else:
        groups += [([model.tokens.weight], 0.08), ([model.positions.weight], 0.02)]
    matrix_rate = 0.065 * min(1.0, (3 / config.n_layers) ** 0.5)
    return [
        Muon(matrices, matrix_rate * pace, momentum=0.83, weight_decay=0.025),
        *(AdamW(parameters, rate * pace, betas) for parameters, rate in groups),
    ]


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
    trainer = Trainer(model, recipe(model, steps))
    look_every = max(1, steps // 14)

    for step in range(1, steps + 1):
        x, y = corpus.draw("train", max(1, TOKENS_PER_STEP // context), context, rng)
        loss = trainer.step(x, targets=y, lr_scale=schedule(step - 1, steps))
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

    for final_loss in _running_loss(model, _validation_batches(model, corpus, MAX_VALIDATION)):  # noqa: B007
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


def validation_loss(model: GPT, corpus: Corpus, most: int = MAX_VALIDATION) -> float:
    """The mean loss over the validation split, cut into back-to-back windows."""
    return deque(_running_loss(model, _validation_batches(model, corpus, most)), maxlen=1)[0]


def _validation_batches(model: GPT, corpus: Corpus, most: int) -> list[Batch]:
    context, ids = model.config.context, corpus.split("val")
    corpus.require_context(context)
    windows = ids.unfold(0, context + 1, context)
    stride = math.ceil(len(windows) / max(1, most // context))
    rows = max(1, TOKENS_PER_STEP // context)
    batches = list(windows[::stride].split(rows))
    if stride == 1 and len(tail := ids[len(windows) * context :]) > 1:
        batches.append(tail[None])
    return [(batch[:, :-1].long(), batch[:, 1:].long()) for batch in batches]


def _running_loss(model: GPT, batches: list[Batch]) -> Iterator[float]:
    @torch.no_grad()
    def summed(batch: Batch) -> tuple[float, int]:
        return model(*batch)[1].item() * batch[1].numel(), batch[1].numel()

    total, count = 0.0, 0
    cores = cores_for(batches[0][0].numel() * model.config.n_parameters)
    for loss, tokens in spread(summed, batches, cores):
        total, count = total + loss, count + tokens
        yield total / count


def bigram_loss(corpus: Corpus) -> float:
    """The validation loss of counting which character follows which, with add-one smoothing."""
    if corpus not in _bigram_losses:
        size = corpus.vocab_size
        train_ids, val_ids = (corpus.split(s).numpy().astype(np.int32) for s in ("train", "val"))
        # Sorted pair codes stand in for a table, which would be huge for a large vocabulary.
        seen, asked = (np.sort(ids[:-1] * size + ids[1:]) for ids in (train_ids, val_ids))
        pairs = np.searchsorted(seen, asked, "right") - np.searchsorted(seen, asked)
        firsts = np.diff(np.searchsorted(seen, np.arange(size + 1, dtype=np.int32) * size))
        _bigram_losses[corpus] = float(-np.log((pairs + 1) / (firsts[asked // size] + size)).mean())
    return _bigram_losses[corpus]
