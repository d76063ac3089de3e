"""Losses on the part of the text that training never reads."""

import math
from collections import deque
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
import torch

from gptcore.corpus import Corpus
from gptcore.model import GPT

MAX_VALIDATION = 250_000  # characters; a longer split is sampled evenly
_TOKENS_AT_ONCE = 1024
_bigram_losses: WeakKeyDictionary[Corpus, float] = WeakKeyDictionary()


def validation_loss(model: GPT, corpus: Corpus, most: int = MAX_VALIDATION) -> float:
    """The mean loss over the validation split, cut into back-to-back windows."""
    return deque(running_loss(model, corpus, most), maxlen=1)[0]


@torch.no_grad()
def running_loss(model: GPT, corpus: Corpus, most: int = MAX_VALIDATION) -> Iterator[float]:
    """The same mean so far, after each batch of windows."""
    context, ids = model.config.context, corpus.split("val")
    corpus.require_context(context)
    windows = ids.unfold(0, context + 1, context)
    stride = math.ceil(len(windows) / max(1, most // context))
    batches = list(windows[::stride].split(max(1, _TOKENS_AT_ONCE // context)))
    if stride == 1 and len(tail := ids[len(windows) * context :]) > 1:
        batches.append(tail[None])
    total, count = 0.0, 0
    for batch in batches:
        x, y = batch[:, :-1].long(), batch[:, 1:].long()
        total, count = total + model(x, y)[1].item() * y.numel(), count + y.numel()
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
