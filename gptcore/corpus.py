"""A text as ids, split for training and validation."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

from gptcore.assets import ASSETS
from gptcore.config import require_whole
from gptcore.seeding import generator
from gptcore.text import MAX_TEXT_BYTES, decode, normalise
from gptcore.tokens import Tokens, Vocabulary
from gptcore.tokens.merging import Pair
from gptcore.tokens.vocabulary import MAX_MERGES

__all__ = ["Batch", "Corpus", "Vocabulary"]

LEARNED_FROM, _FOR_PUBLISHED = 300_000, 100_000  # characters from the start
Split = Literal["train", "val"]
Batch = tuple[Tensor, Tensor]


@dataclass(frozen=True, eq=False)
class Corpus:
    """The first nine tenths of `ids` are for training, the rest for validation."""

    ids: Tensor
    vocabulary: Tokens
    name: str
    encoding: str | None = None  # of its file, if that had to be named
    link: str = "own"  # its name in a link

    @classmethod
    def from_text(cls, text: str, name: str = "Your text") -> "Corpus":
        text = normalise(text)
        if not text.strip():
            raise ValueError("The text is empty. A few thousand characters or more work well.")
        vocabulary = Vocabulary("".join(sorted(set(text))))
        return cls(vocabulary.lookup(text), vocabulary, name)

    @classmethod
    def from_bytes(cls, data: bytes, name: str, encoding: str | None = None) -> "Corpus":
        return replace(cls.from_text(decode(data, encoding), name), encoding=encoding)

    @classmethod
    def from_file(cls, path: str | Path, encoding: str | None = None) -> "Corpus":
        with open(path, "rb") as file:
            return cls.from_bytes(file.read(MAX_TEXT_BYTES + 1), Path(path).name, encoding)

    @staticmethod
    @cache
    def tiny_shakespeare() -> "Corpus":
        """Public-domain Shakespeare, as compiled in Andrej Karpathy's char-rnn repository."""
        data = (ASSETS / "tinyshakespeare.txt").read_bytes()
        return replace(Corpus.from_bytes(data, "Tiny Shakespeare"), link="shakespeare")

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Corpus) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[str, str, str]:
        return self.fingerprint, self.name, self.link

    def __reduce__(self) -> tuple[Any, ...]:
        """Every worker has the shipped text already."""
        if self is Corpus.tiny_shakespeare():
            return Corpus.tiny_shakespeare, ()
        return Corpus, (self.ids, self.vocabulary, self.name, self.encoding, self.link)

    def __repr__(self) -> str:
        size = f"{len(self):,} {self.vocabulary.unit}s"
        return f"Corpus({self.name!r}, {size}, vocabulary {self.vocab_size})"

    @property
    def vocab_size(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal texts, whatever their names."""
        digest = hashlib.sha256(self.vocabulary.identity.encode())
        digest.update(self.ids.numpy().data)
        return digest.hexdigest()

    def encode(self, text: str) -> Tensor:
        return self.vocabulary.encode(text)

    def decode(self, ids: Tensor | Iterable[int]) -> str:
        return self.vocabulary.decode(ids)

    def split(self, split: Split) -> Tensor:
        if split not in ("train", "val"):
            raise ValueError(f"The split must be 'train' or 'val', not {split!r}.")
        cut = int(0.9 * len(self))
        return self.ids[:cut] if split == "train" else self.ids[cut:]

    def require_context(self, context: int) -> None:
        """Refuse a text whose smaller split cannot hold one window and its targets."""
        require_whole("The context", context, 1)
        if len(self.split("val")) < context + 2:
            raise ValueError(
                f"The text has {len(self):,} {self.vocabulary.unit}s, too short for a context of "
                f"{context}: its last tenth is kept for validation, so it needs at least "
                f"{10 * (context + 1) + 1:,}. Use a longer text or a smaller context."
            )

    def batch(self, split: Split, batch_size: int, context: int, seed: int = 0) -> Batch:
        """Random windows, and the same windows moved on by one as their targets."""
        return self.draw(split, batch_size, context, generator(seed))

    def draw(
        self, split: Split, batch_size: int, context: int, rng: torch.Generator, first: int = 0
    ) -> Batch:
        """From the split's `first` characters, or from all of them."""
        require_whole("The batch size", batch_size, 1)
        self.require_context(context)
        ids = self.split(split)[: first or None]
        starts = torch.randint(len(ids) - context - 1, (batch_size, 1), generator=rng)
        places = starts + torch.arange(context)
        return ids[places].long(), ids[places + 1].long()

    @property
    def own_vocabulary(self) -> Vocabulary:
        """The kind that can be saved and trained on."""
        if not isinstance(self.vocabulary, Vocabulary):
            raise ValueError("This text is in a published model's tokens, which are not saved.")
        return self.vocabulary

    def in_vocabulary(self, vocabulary: Tokens) -> "Corpus":
        """This text as another model reads it: characters it does not know are left out."""
        if vocabulary == self.vocabulary:
            return self
        if not isinstance(vocabulary, Vocabulary):
            ids = vocabulary.encode(self.decode(self.ids[:_FOR_PUBLISHED]))
            return Corpus(ids, vocabulary, self.name)
        if self.vocabulary.is_characters:  # one small table, however long the text
            ids = vocabulary.lookup(self.own_vocabulary.characters)[self.ids.int()]
        else:
            ids = vocabulary.lookup(self.decode(self.ids))
        ids = ids[ids >= 0]
        if vocabulary.merges:
            ids = vocabulary.encode(vocabulary.decode(ids)).short()
        return Corpus(ids, vocabulary, self.name)

    @cached_property
    def characters(self) -> int:
        return len(self) if self.vocabulary.is_characters else len(self.decode(self.ids))

    @property
    def file_name(self) -> str:
        return self.name.removesuffix(f" + {len(self.own_vocabulary.merges):,} merges")

    def in_characters(self) -> "Corpus":
        own = self.own_vocabulary
        return (
            replace(self.in_vocabulary(Vocabulary(own.characters)), name=self.file_name)
            if own.merges
            else self
        )

    def learn_merges(self, most: int) -> list[tuple[Pair, int]]:
        """From the start of the training split, with each pair's count there."""
        require_whole("The number of merges", most, 0, MAX_MERGES)
        plain = self.in_characters()
        return plain.own_vocabulary.learn(plain.decode(plain.split("train")[:LEARNED_FROM]), most)

    def in_pieces(self, merges: int) -> "Corpus":
        """This text in pieces learned from it. A short text may have fewer merges to give."""
        plain = self.in_characters()
        pairs = tuple(pair for pair, _ in plain.learn_merges(merges))
        pieces = plain.in_vocabulary(Vocabulary(plain.own_vocabulary.characters, pairs))
        name = f"{plain.name} + {len(pairs):,} merges"
        return replace(pieces, name=name, encoding=self.encoding) if pairs else plain

    def bits_per_character(self, loss: float) -> float:
        """A validation loss in a unit that does not depend on how the text is cut."""
        return loss / math.log(2) / self._characters_per_token

    @cached_property
    def _characters_per_token(self) -> float:
        ids = self.split("val")
        return 1.0 if self.vocabulary.is_characters else len(self.decode(ids)) / len(ids)
