"""The kinds of setting. Each knows its label, its default and which values it allows."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from gptcore.text import normalise, shortened

MAX_TYPED = 1000


def as_text(value: object) -> str:
    """A value as a link writes it."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Control(ABC):
    label: str
    _: KW_ONLY
    default: Any
    locked: bool = False  # other settings decide this one: it stays at its default
    drawn: bool = True
    linked: bool = True
    resets: tuple[str, ...] = ()  # the settings that a change puts back to their defaults
    kind: ClassVar[str]

    @abstractmethod
    def read(self, text: str) -> tuple[Any, str]:
        """The nearest allowed value and, if that is not the one asked for, why."""

    def fit(self, text: str) -> tuple[Any, list[str]]:
        """The same value, with a note for the viewer if it had to change."""
        value, problem = self.read(text)
        used = shortened(as_text(value)) or "none"
        note = f"“{shortened(text)}” does not work for {self.label}: {problem}. Using {used}."
        return value, [note] if problem else []


@dataclass(frozen=True)
class Slider(Control):
    values: Sequence[float]  # in order
    why: str = ""  # what limits them
    kind = "slider"

    def read(self, text: str) -> tuple[Any, str]:
        values = self.values
        if len(values) == 1:
            rule = str(values[0])
        elif not isinstance(values, range):
            rule = f"one of {', '.join(map(as_text, values))}"
        else:
            kind = "a whole number" if values.step == 1 else f"a multiple of {values.step}"
            rule = f"{kind} from {values[0]} to {values[-1]}"
        problem = f"{self.why}{', so ' * bool(self.why)}it must be {rule}"
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            return self.default, problem
        place = bisect_left(values, number)
        nearest = min(values[max(0, place - 1) : place + 1], key=lambda v: abs(v - number))
        return nearest, "" if math.isclose(nearest, number, rel_tol=1e-12) else problem


class Number(Slider):
    kind = "number"


class NumberMenu(Slider):
    kind = "menu"


@dataclass(frozen=True)
class Menu(Control):
    options: Mapping[Any, str]  # value → label
    kind = "menu"

    def read(self, text: str) -> tuple[Any, str]:
        by_text = {as_text(value): value for value in self.options}
        if text in by_text:
            return by_text[text], ""
        rest = ", …" * (len(by_text) > 10)
        return self.default, f"the choices here are {', '.join(list(by_text)[:10])}{rest}"


class Switch(Control):
    kind = "switch"

    def read(self, text: str) -> tuple[Any, str]:
        if text.lower() in ("true", "1", "false", "0"):
            return text.lower() in ("true", "1"), ""
        return self.default, "it must be true or false"


@dataclass(frozen=True)
class Text(Control):
    hint: str = ""
    most: int = MAX_TYPED
    kind = "text"

    def read(self, text: str) -> tuple[Any, str]:
        text = normalise(text)
        limit = "one character" if self.most == 1 else f"{self.most:,} characters"
        return text[-self.most :], f"the limit is {limit}" * (len(text) > self.most)


class Lines(Text):
    kind = "lines"
