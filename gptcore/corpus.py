"""A text as character ids, split for training and validation."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from gptcore.assets import ASSETS
from gptcore.config import require_whole
from gptcore.seeding import generator
from gptcore.text import MAX_TEXT_BYTES, decode, name_characters, normalise

MAX_VOCABULARY = 5000
Split = Literal["train", "val"]
Batch = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Vocabulary:
    """The characters a model knows. A character's id is its place in `characters`."""

    characters: str

    def __post_init__(self) -> None:
        if len(self._ids) != len(self.characters):
            raise ValueError("The vocabulary lists a character twice.")
        if not 2 <= len(self) <= MAX_VOCABULARY:
            raise ValueError(
                f"From 2 to {MAX_VOCABULARY:,} distinct characters are needed; "
                f"this text has {len(self):,}."
            )

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {character: index for index, character in enumerate(self.characters)}

    def __len__(self) -> int:
        return len(self.characters)

    def __getitem__(self, index: int) -> str:
        return self.characters[index]

    def encode(self, text: str) -> Tensor:
        text = normalise(text)
        if unknown := [c for c in dict.fromkeys(text) if c not in self._ids]:
            raise ValueError(
                f"Not in the vocabulary: {name_characters(unknown)}. "
                f"The model knows only the {len(self):,} characters of its text."
            )
        return torch.tensor([self._ids[c] for c in text], dtype=torch.long)

    def decode(self, ids: Tensor | Iterable[int]) -> str:
        indices = ids.tolist() if isinstance(ids, Tensor) else list(ids)
        if outside := [i for i in indices if not 0 <= i < len(self)]:
            raise ValueError(f"Id {outside[0]} is outside the vocabulary of {len(self):,}.")
        return "".join(self.characters[i] for i in indices)

    def lookup(self, text: str) -> Tensor:
        """Compact ids for a long text, with -1 for the characters it does not know."""
        table = np.full(0x110000, -1, dtype=np.int16)
        table[[ord(c) for c in self.characters]] = np.arange(len(self))
        return torch.from_numpy(table[np.frombuffer(text.encode("utf-32-le"), dtype="<u4")])


@dataclass(frozen=True, eq=False)
class Corpus:
    """The first nine tenths of `ids` are for training, the rest for validation."""

    ids: Tensor
    vocabulary: Vocabulary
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
        return f"Corpus({self.name!r}, {len(self):,} characters, vocabulary {self.vocab_size})"

    @property
    def vocab_size(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal texts, whatever their names."""
        digest = hashlib.sha256(self.vocabulary.characters.encode())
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
                f"The text has {len(self):,} characters, too short for a context of {context}: "
                f"its last tenth is kept for validation, so it needs at least "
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

    def in_vocabulary(self, vocabulary: Vocabulary) -> "Corpus":
        """This text as another model reads it: characters it does not know are left out."""
        if vocabulary == self.vocabulary:
            return self
        ids = vocabulary.lookup(self.vocabulary.characters).numpy()[self.ids.numpy()]
        return Corpus(torch.from_numpy(ids[ids >= 0]), vocabulary, self.name)
