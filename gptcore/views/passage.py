"""Views of one stretch of text: typed by the viewer, or a window of the corpus."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from torch import Tensor

from gptcore.views.controls import Number, Slider, Switch, Text
from gptcore.views.settings import setting
from gptcore.views.view import View

MASK = Switch("Causal mask", default=True)
_FOR_PUBLISHED, _WINDOW_OF_PIECES = "The Eiffel Tower is in the city of", 16


@dataclass(frozen=True)
class PassageView(View):
    text: str = setting(lambda s: s.text_control())
    window: int = setting(lambda s: s.window_control())
    window_length: ClassVar[int] = 128
    main: ClassVar[str] = "position"

    def text_control(self) -> Text:
        return Text("Text", "Type here, or use a window", default="", resets=("position",))

    def window_control(self) -> Number:
        return Number("Window", range(1000), default=0, locked=bool(self.text), drawn=not self.text)

    @property
    def typed(self) -> str:
        return self.text or _FOR_PUBLISHED * (self.model.is_published and not self.window)

    @cached_property
    def _whole_length(self) -> int:
        vocabulary = self.model.vocabulary
        if not self.typed:
            return self.window_length if vocabulary.is_characters else _WINDOW_OF_PIECES
        is_simple = vocabulary.is_characters or not vocabulary.knows(self.typed)
        return len(self.typed) if is_simple else len(vocabulary.encode(self.typed))

    @property
    def length(self) -> int:
        return min(self._whole_length, self.model.context)

    def position_slider(self, default: int, drawn: bool = True) -> Slider:
        why = f"this text has {self.length} {self.model.vocabulary.unit}{'s' * (self.length > 1)}"
        start = min(default, self.length - 1)
        return Slider("Position", range(self.length), why, default=start, drawn=drawn)

    @cached_property
    def _ids_and_next(self) -> tuple[Tensor, Tensor]:
        if self.typed:
            ids = self.model.vocabulary.encode(self.typed)[-self.length :]
            return ids, ids[1:]
        x, y = self.model.text.batch("train", self.window + 1, self.model.context, seed=0)
        return x[-1, : self.length], y[-1]

    @property
    def ids(self) -> Tensor:
        return self._ids_and_next[0]

    @property
    def pieces(self) -> list[str]:
        return self.model.vocabulary.pieces(self.ids)

    @property
    def passage(self) -> Hashable:
        """Equal for the same model reading the same tokens."""
        return self.model.key, tuple(self.ids.tolist())

    def text_up_to(self, position: int) -> str:
        return self.model.vocabulary.decode(self.ids[: position + 1])

    def next_id(self, position: int) -> int | None:
        """What really came next, where that is known."""
        following = self._ids_and_next[1]
        return int(following[position]) if position < len(following) else None

    def masked_caption(self, causal: bool) -> str:
        return self.model.caption + " · no mask: an encoder" * (not causal)

    @property
    def notes(self) -> Sequence[str]:
        cut = (
            f"The text has {self._whole_length:,} {self.model.vocabulary.unit}s and there is "
            f"room for {self.length}, so the last {self.length} are used."
        )
        return [*super().notes, *[cut] * (bool(self.text) and self._whole_length > self.length)]


class PhraseView(PassageView):
    """Until the viewer types, it reads a few characters of its own in place of a window."""

    opening: ClassVar[str] = "O my lo"

    @property
    def _phrase(self) -> str:
        if self.model.is_published:
            return _FOR_PUBLISHED
        return self.model.opening(self.opening, len(self.opening))

    @property
    def typed(self) -> str:
        return self.text or self._phrase

    def text_control(self) -> Text:
        return Text("Text", self._phrase, default="", resets=("position", "key"))

    def window_control(self) -> Number:
        return Number("Window", range(1000), default=0, locked=True, drawn=False)
