"""What every kind of vocabulary can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from torch import Tensor

from gptcore.text import visible

Ids = Tensor | Iterable[int]


class Tokens(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> str:
        """One token, as text that can be read."""

    @abstractmethod
    def encode(self, text: str) -> Tensor: ...

    @abstractmethod
    def decode(self, ids: Ids) -> str: ...

    @property
    @abstractmethod
    def identity(self) -> str:
        """Equal only for vocabularies that give equal ids."""

    @property
    def is_characters(self) -> bool:
        return False

    @property
    def unit(self) -> str:
        return "character" if self.is_characters else "token"

    def knows(self, text: str) -> bool:
        return True

    def pieces(self, ids: Ids) -> list[str]:
        """A label for each token of a text."""
        return [self[index] for index in self._listed(ids)]

    def cut(self, text: str) -> list[tuple[str, int | None]]:
        """Each piece with its id. A character that is not in the vocabulary has none."""
        cut: list[tuple[str, int | None]] = []
        for is_known, characters in groupby(text, self.knows):
            part = "".join(characters)
            if is_known:
                cut += zip(self.pieces(ids := self.encode(part)), ids.tolist(), strict=True)
            else:
                cut += [(character, None) for character in part]
        return cut

    def id_of(self, piece: str) -> int:
        if piece not in self._ids:
            parts = " + ".join(f"“{visible(part)}”" for part in self.pieces(self.encode(piece)))
            raise ValueError(f"“{visible(piece)}” is not one {self.unit}: it is {parts}.")
        return self._ids[piece]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {self[index]: index for index in reversed(range(len(self)))}

    def _listed(self, ids: Ids) -> list[int]:
        indices = ids.tolist() if isinstance(ids, Tensor) else list(ids)
        if outside := [i for i in indices if not 0 <= i < len(self)]:
            raise ValueError(f"Id {outside[0]} is outside the vocabulary of {len(self):,}.")
        return indices
