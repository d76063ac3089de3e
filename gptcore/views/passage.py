"""Views of one stretch of text: typed by the viewer, or a window of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from torch import Tensor

from gptcore.views.controls import Number, Slider, Switch, Text
from gptcore.views.settings import setting
from gptcore.views.view import View

MASK = Switch("Causal mask", default=True)


@dataclass(frozen=True)
class PassageView(View):
    text: str = setting(lambda s: s.text_control())
    window: int = setting(lambda s: s.window_control())
    window_length: ClassVar[int] = 128

    def text_control(self) -> Text:
        return Text("Text", "Type here, or use a window", default="", resets=("position",))

    def window_control(self) -> Number:
        return Number("Window", range(1000), default=0, locked=bool(self.text), drawn=not self.text)

    @property
    def typed(self) -> str:
        return self.text

    @property
    def length(self) -> int:
        return min(len(self.typed) or self.window_length, self.model.context)

    def position_slider(self, default: int, drawn: bool = True) -> Slider:
        why = f"this text has {self.length} character{'s' * (self.length > 1)}"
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
    def characters(self) -> str:
        return self.model.vocabulary.decode(self.ids)

    def next_id(self, position: int) -> int | None:
        """What really came next, where that is known."""
        following = self._ids_and_next[1]
        return int(following[position]) if position < len(following) else None

    def masked_caption(self, causal: bool) -> str:
        return self.model.caption + " · no mask: an encoder" * (not causal)

    @property
    def notes(self) -> Sequence[str]:
        cut = (
            f"The text has {len(self.text):,} characters and the context holds {self.length}, "
            f"so the last {self.length} are used."
        )
        return [*super().notes, *[cut] * (len(self.text) > self.length)]


class PhraseView(PassageView):
    """Until the viewer types, it reads a few characters of its own in place of a window."""

    opening: ClassVar[str] = "O my lo"

    @property
    def _phrase(self) -> str:
        vocabulary, known = self.model.vocabulary, set(self.model.vocabulary.characters)
        fits = known.issuperset(self.opening)
        return self.opening if fits else vocabulary.decode(self.model.text.ids[: len(self.opening)])

    @property
    def typed(self) -> str:
        return self.text or self._phrase

    def text_control(self) -> Text:
        return Text("Text", self._phrase, default="", resets=("position", "key"))

    def window_control(self) -> Number:
        return Number("Window", range(1000), default=0, locked=True, drawn=False)
