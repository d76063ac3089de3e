"""A text's characters, and any pieces that were learned from it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gptcore.text import name_characters, normalise
from gptcore.tokens.base import Ids, Tokens
from gptcore.tokens.merging import WORDS, Pair, Word, merged, merges

MAX_VOCABULARY, MAX_MERGES = 5000, 2000
_LONGEST_PIECE = 25
# Word and phones change these as one types. One that a text lacks reads as the first that it has.
_ALIKE = ("'’‘ʼ", '"”“„', "-–—‐‑")


@dataclass(frozen=True)
class Vocabulary(Tokens):
    """A character's id is its place in `characters`. Each merge joins two ids into the next one."""

    characters: str
    merges: tuple[Pair, ...] = ()

    def __post_init__(self) -> None:
        if len(set(self.characters)) != len(self.characters):
            raise ValueError("The vocabulary lists a character twice.")
        if not 2 <= len(self.characters) <= MAX_VOCABULARY:
            raise ValueError(
                f"From 2 to {MAX_VOCABULARY:,} distinct characters are needed; "
                f"this text has {len(self.characters):,}."
            )
        if len(self.merges) > MAX_MERGES or len(self._pieces) != len(self):
            raise ValueError(f"A vocabulary has up to {MAX_MERGES:,} merges, of earlier pieces.")

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Vocabulary":
        pairs = tuple((first, second) for first, second in described.get("merges", ()))
        return cls("".join(described["vocabulary"]), pairs)

    @property
    def described(self) -> dict[str, Any]:
        """For JSON."""
        return {"vocabulary": self.characters, "merges": [list(pair) for pair in self.merges]}

    @cached_property
    def _pieces(self) -> list[str]:
        """Up to the first merge that makes no sense."""
        pieces = list(self.characters)
        for pair in self.merges:
            parts = [pieces[index] for index in pair if index in range(len(pieces))]
            if len(parts) != 2 or len("".join(parts)) > _LONGEST_PIECE:
                break
            pieces.append("".join(parts))
        return pieces

    @property
    def identity(self) -> str:
        return self.characters + (str(self.merges) if self.merges else "")

    @property
    def is_characters(self) -> bool:
        return not self.merges

    def __len__(self) -> int:
        return len(self.characters) + len(self.merges)

    def __getitem__(self, index: int) -> str:
        return self._pieces[index]

    @cached_property
    def _ids(self) -> dict[str, int]:
        ids = {piece: index for index, piece in reversed(list(enumerate(self._pieces)))}
        alike = {c: ids[own] for each in _ALIKE for own in each[::-1] if own in ids for c in each}
        return alike | ids

    def knows(self, text: str) -> bool:
        return all(character in self._ids for character in text)

    def encode(self, text: str) -> Tensor:
        text = normalise(text)
        if unknown := [c for c in dict.fromkeys(text) if c not in self._ids]:
            raise ValueError(
                f"Not in the vocabulary: {name_characters(unknown)}. "
                f"The model knows only the {len(self.characters):,} characters of its text."
            )
        return torch.tensor(self._in_pieces(text) if self.merges else self._word(text)).long()

    def _word(self, text: str) -> Word:
        return tuple(map(self._ids.__getitem__, text))

    def _in_pieces(self, text: str) -> list[int]:
        ids = {pair: new for new, pair in enumerate(self.merges, len(self.characters))}
        cut = cache(lambda word: merged(self._word(word), ids))
        return list(chain.from_iterable(map(cut, WORDS.findall(text))))

    def decode(self, ids: Ids) -> str:
        return "".join(self.pieces(ids))

    def lookup(self, text: str) -> Tensor:
        """Compact ids for each character of a long text, with -1 for those it does not know."""
        table = np.full(0x110000, -1, dtype=np.int16)
        known = {ord(piece): index for piece, index in self._ids.items() if len(piece) == 1}
        table[list(known)] = list(known.values())
        return torch.from_numpy(table[np.frombuffer(text.encode("utf-32-le"), dtype="<u4")])

    def learn(self, text: str, most: int) -> list[tuple[Pair, int]]:
        """The first merges for a text in these characters, each with its count."""
        counted = {self._word(word): n for word, n in Counter(WORDS.findall(text)).items()}
        return list(islice(merges(counted, len(self.characters)), most))
