"""The encoder-decoder, taught the toy grammar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from gptcore import grammar
from gptcore.assets import ASSETS
from gptcore.checkpoint import assign_weights
from gptcore.recipe import Recipe
from gptcore.seeding import Seeded
from gptcore.seq2seq import PAD, ClassifierHead, EncoderDecoder
from gptcore.training.loop import adamw, train_on

WIDTH, HEADS, STEPS = 32, 4, 800
SEED, SEEDS_TRIED = 4, 6  # of seeds 0 to 5, this one has the clearest attention
WEIGHTS_FILE = ASSETS / "weights" / "translator.safetensors"
START, END = "‹start›", "‹end›"
_SOURCE = ("‹pad›", *grammar.ENGLISH)
_TARGET = ("‹pad›", START, END, *grammar.FRENCH)
_LENGTH = grammar.MAX_WORDS + 1
_NO_TARGET = -100  # cross_entropy skips these


@dataclass(frozen=True, eq=False)
class Translation:
    english: tuple[str, ...]
    french: tuple[str, ...]
    weights: NDArray[np.float32]  # (heads, French word being written, English word)

    @property
    def correct(self) -> grammar.Pair | None:
        return grammar.translate_by_rule(self.english)


@dataclass(frozen=True, eq=False)
class Inside:
    """One translation's last pass, and an untrained classifier head on the same encoder."""

    english: tuple[str, ...]
    written: tuple[str, ...]  # what the decoder is given
    memory: NDArray[np.float32]
    pooled: NDArray[np.float32]
    classes: NDArray[np.float32]
    own: NDArray[np.float32]  # self-attention weights, heads averaged
    across: NDArray[np.float32]
    widened: NDArray[np.float32]


@dataclass(frozen=True)
class Score:
    sentences: int
    exact: float
    aligned: float  # content words whose head-averaged attention peaks on their English word


def untrained(seed: int = SEED) -> EncoderDecoder:
    return EncoderDecoder(len(_SOURCE), len(_TARGET), _LENGTH, WIDTH, HEADS, seed).eval()


@cache
def shipped(trained: bool = True) -> EncoderDecoder:
    """The shipped translator, or the weights it started from."""
    model = untrained()
    if trained:
        assign_weights(model, safetensors.torch.load_file(WEIGHTS_FILE))
    return model


def train(seed: int = SEED) -> EncoderDecoder:
    model, rng = untrained(seed), Random(seed)
    optimizer = adamw(model, lr=1e-2)
    scheduler = LambdaLR(optimizer, Recipe(steps=STEPS).share_of_rate)
    for _ in train_on(model, (_batch(grammar.sample(64, rng)) for _ in range(STEPS)), optimizer):
        scheduler.step()
    return model


def _batch(pairs: Sequence[grammar.Pair]) -> tuple[Tensor, Tensor, Tensor]:
    source = _encode([pair.english for pair in pairs], _SOURCE)
    written = _encode([(START, *pair.french) for pair in pairs], _TARGET)
    return source, written, _encode([(*pair.french, END) for pair in pairs], _TARGET, _NO_TARGET)


def translate(model: EncoderDecoder, sentence: str) -> Translation:
    return translate_all(model, [grammar.words_of(sentence)])[0]


@torch.inference_mode()
def translate_all(model: EncoderDecoder, sentences: Sequence[tuple[str, ...]]) -> list[Translation]:
    """Greedy decoding: the model reads its own earlier words, never the correct ones."""
    source = _encode(sentences, _SOURCE)
    written = _encode([(START,)] * len(sentences), _TARGET)
    end = _TARGET.index(END)
    seen: dict[str, Tensor] = {}
    while written.size(1) <= _LENGTH and not (written == end).any(dim=1).all():
        logits = model(source, written, seen.__setitem__)
        written = torch.cat((written, logits[:, -1:].argmax(dim=-1)), dim=1)

    translations = []
    for english, ids, weights in zip(sentences, written.tolist(), seen["weights"], strict=True):
        words = ids[1 : max(2, ids.index(end))] if end in ids else ids[1:]
        french = tuple(_TARGET[i] for i in words)
        translations.append(
            Translation(english, french, weights[:, : len(french), : len(english)].numpy())
        )
    return translations


@torch.inference_mode()
def look_inside(model: EncoderDecoder, sentence: str) -> Inside:
    done, seen = translate(model, sentence), dict[str, Tensor]()
    written = (START, *done.french[:-1])
    model(_encode([done.english], _SOURCE), _encode([written], _TARGET), seen.__setitem__)
    with Seeded(SEED):
        classes = ClassifierHead(WIDTH, 2)(seen["memory"], seen.__setitem__).softmax(-1)
    maps = (seen[point].mean(dim=1) for point in ("own weights", "weights"))
    tensors = (seen["memory"], seen["pooled"], classes, *maps, seen["widened"])
    return Inside(done.english, written, *(tensor[0].numpy() for tensor in tensors))


def score(model: EncoderDecoder, sentences: int = 500, seed: int = 1) -> Score:
    """Measured on distinct sentences that training never uses."""
    pairs = list(dict.fromkeys(grammar.sample(3 * sentences, Random(seed), held_out=True)))
    pairs = pairs[:sentences]
    exact, aligned = [], []
    for pair, result in zip(pairs, translate_all(model, [p.english for p in pairs]), strict=True):
        exact.append(result.french == pair.french)
        peaks = dict(enumerate(result.weights.mean(axis=0).argmax(axis=-1)))
        aligned += [peaks.get(i) == at for i, at in enumerate(pair.origins) if pair.is_content(i)]
    return Score(len(pairs), float(np.mean(exact)), float(np.mean(aligned)))


def _encode(rows: Sequence[tuple[str, ...]], words: tuple[str, ...], fill: int = PAD) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*map(words.index, row), *[fill] * (longest - len(row))] for row in rows])
