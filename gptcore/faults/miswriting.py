"""model.py with one line written wrongly. The line that the class reads is the line that runs."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gptcore import model

Line = tuple[str, str]  # a function's name, and a line of its source


def line_of(function: Callable[..., object], containing: str = "") -> Line:
    """The function's last line that contains some text."""
    lines = [line.split("#")[0].strip() for line in inspect.getsource(function).splitlines()]
    if not (matching := [line for line in lines if containing in line]):
        raise ValueError(f"{function.__qualname__} no longer has a line with “{containing}”.")
    return function.__qualname__, matching[-1]


@dataclass(frozen=True)
class Slip:
    function: Callable[..., object]
    right: str
    wrong: str

    @property
    def lines(self) -> tuple[Line, Line]:
        name, line = line_of(self.function, self.right)
        return (name, line.replace(self.right, self.wrong)), (name, line)

    @cached_property
    def gpt(self) -> type[model.GPT]:
        (_, wrong), (_, right) = self.lines
        source = inspect.getsource(model).replace(right, wrong)
        names: dict[str, Any] = {"__name__": model.__name__}
        exec(compile(source, model.__file__, "exec"), names)
        return names["GPT"]
