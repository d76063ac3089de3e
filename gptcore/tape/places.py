"""Where in somebody's model something happened: the module, and the line."""

import inspect
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn

_TORCH = str(Path(torch.__file__).parent)


@dataclass(frozen=True)
class Place:
    module: str = ""  # empty for the model itself
    line: str = ""


def around(a: Place, b: Place) -> str:
    """The innermost module that holds both."""
    pairs = zip(a.module.split("."), b.module.split("."), strict=False)
    return ".".join(name for name, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


class Places:
    """Also names what PyTorch does not know of, such as the layers in a plain list."""

    def __init__(self, model: nn.Module) -> None:
        self.modules: dict[str, nn.Module] = {}
        self._names: dict[int, str] = {}
        self._visit(model, "")

    def _visit(self, thing: Any, name: str) -> None:
        if id(thing) in self._names or not isinstance(
            thing, nn.Module | Tensor | list | tuple | dict
        ):
            return
        self._names[id(thing)] = name
        if isinstance(thing, nn.Module):
            self.modules[name] = thing
            inside = [*thing.named_children(), *thing.named_parameters(recurse=False)]
            for key, value in [*inside, *vars(thing).items()]:
                self._visit(value, f"{name}.{key}".lstrip("."))
        elif not isinstance(thing, Tensor):
            for index, item in thing.items() if isinstance(thing, dict) else enumerate(thing):
                self._visit(item, f"{name}[{index!r}]")

    def name(self, thing: nn.Module | Tensor) -> str | None:
        return self._names.get(id(thing))

    def here(self) -> Place:
        return self._among(traceback.walk_stack(inspect.currentframe()))

    def of_error(self, error: BaseException) -> Place:
        return self._among(reversed(list(traceback.walk_tb(error.__traceback__))))

    def _among(self, frames: Iterable[tuple[FrameType, int]]) -> Place:
        """From the innermost frame out, as far as the first module that torch did not write."""
        module, lines = None, dict[str, int]()
        for frame, line in frames:
            file = frame.f_code.co_filename
            lines.setdefault(file, line)
            first = (
                frame.f_locals.get(frame.f_code.co_varnames[0])
                if frame.f_code.co_argcount
                else None
            )
            if isinstance(first, nn.Module) and (name := self.name(first)) is not None:
                module = name if module is None else module
                if not file.startswith(_TORCH):
                    return Place(module, f"{Path(file).name}:{lines[file]}")
        return Place(module or "")
