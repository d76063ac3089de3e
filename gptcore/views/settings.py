"""Frozen settings that check themselves, and turn into controls, a link or code and back.

A setting is a dataclass field made by `setting`. Its name is its name in a link.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self

from gptcore.views.controls import Control, as_text


def setting(control: Control | Callable[[Any], Control]) -> Any:
    """Give a function of the settings where a range or default depends on the ones before it."""
    default = control.default if isinstance(control, Control) else None
    return field(default=default, metadata={"control": control})


@dataclass(frozen=True)
class Settings:
    folded: ClassVar[Mapping[str, Sequence[str]]] = {}  # controls behind a button, by its label

    def __post_init__(self) -> None:
        for name, control, value in self.controls():
            fitted, problem = control.default, ""
            if value is not None and not control.locked:
                fitted, problem = control.read(as_text(value))
            if problem:
                raise ValueError(f"{name}={value!r} does not work: {problem}.")
            object.__setattr__(self, name, fitted)

    def _control(self, declared: Field[Any]) -> Control:
        control = declared.metadata["control"]
        return control if isinstance(control, Control) else control(self)

    def controls(self) -> Iterator[tuple[str, Control, Any]]:
        """Each setting's name, control and value."""
        for each in fields(self):
            if each.metadata:
                yield each.name, self._control(each), getattr(self, each.name)

    def by_name(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.metadata}

    @classmethod
    def from_link(cls, link: Mapping[str, str], **given: Any) -> tuple[Self, list[str]]:
        """The settings nearest to a link's, with a note on each value that had to change."""
        accepted: dict[str, Any] = {each.name: None for each in fields(cls) if each.metadata}
        settings, notes = cls(**accepted, **given), list[str]()
        for each in fields(cls):
            if each.name not in accepted or each.name not in link:
                continue
            if (control := settings._control(each)).locked:
                continue
            accepted[each.name], note = control.fit(link[each.name])
            notes += note
            if accepted[each.name] != control.default:
                settings = cls(**accepted, **given)
        return settings, notes

    def link(self) -> dict[str, str]:
        """The settings that are not at their defaults."""
        return {
            name: as_text(value)
            for name, control, value in self.controls()
            if control.linked and value != control.default
        }

    def arguments(self) -> list[str]:
        """The keyword arguments that make these settings, as code."""
        return [
            f"{name}={value!r}"
            for name, control, value in self.controls()
            if control.linked and not control.locked
        ]
