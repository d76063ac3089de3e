"""What every view is: frozen settings, and a pure function from them to one chart."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Literal
from urllib.parse import parse_qsl

from gptcore.figures import Chart
from gptcore.views.controls import Text
from gptcore.views.model_settings import ModelSettings
from gptcore.views.settings import Settings
from gptcore.views.tasks import Task

Reads = Literal["weights", "architecture", "text", "nothing"]  # of the model's settings


@dataclass(frozen=True)
class View(Settings, ABC):
    model: ModelSettings = field(default_factory=ModelSettings)
    _: KW_ONLY
    pinned: ModelSettings | None = None

    title: ClassVar[str]
    reads: ClassVar[Reads] = "weights"
    compares: ClassVar[bool] = False  # whether it draws `pinned` too
    keeps_small: ClassVar[bool] = False  # it trains or takes gradients, so no published model
    is_slow: ClassVar[bool] = False  # at times, whatever the model
    needs_download: ClassVar[str] = ""  # a published model of its own
    own_model: ClassVar[str] = ""  # in words, what it uses in place of `model`
    main: ClassVar[str] = ""  # the setting that moves in an exported page, if not the first
    needs: ClassVar[int] = 1  # how many of its tasks must have begun before it can be drawn

    def __post_init__(self) -> None:
        refuses = self.keeps_small or self.reads == "architecture"
        if refuses and self.pinned and self.pinned.is_published:
            object.__setattr__(self, "pinned", None)
        if self.reads in ("architecture", "text") or refuses and self.model.is_published:
            object.__setattr__(self, "model", self.model.untrained())
        if not self.compares:
            object.__setattr__(self, "pinned", None)
        super().__post_init__()

    def tasks(self) -> Sequence[Task]:
        return ()

    @abstractmethod
    def figure(self, *runs: Any) -> Chart:
        """`runs` holds each task's result so far, or None for one that has not begun."""

    def chart(self) -> Chart:
        """The finished figure."""
        return replace(self.figure(*self.results()), footer=self.footer)

    def results(self) -> Sequence[Any]:
        return [task.result() for task in self.tasks()]

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        """The settings that a click on the figure changes."""
        return dict(parse_qsl(point.get("pick", "")))

    @property
    def caption(self) -> str:
        return self.model.caption

    @property
    def notes(self) -> Sequence[str]:
        return self.model.notes if self.reads == "weights" else []

    def token_control(self, label: str, hint: str) -> Text:
        return Text(label, hint, most=1 if self.model.vocabulary.is_characters else 40, default="")

    def pinning(self) -> Mapping[str, object]:
        """The settings that remember, beside the pinned model, how this view was set."""
        return {}

    def differences(self, pinned: ModelSettings) -> list[str]:
        return pinned.differences(self.model)

    @property
    def comparison(self) -> str:
        if not self.pinned:
            return ""
        named = ", ".join(self.differences(self.pinned))
        return f"Pinned: {named or 'the same settings; change one to compare'}"

    @property
    def footer(self) -> str:
        return " · ".join(filter(None, ("Transformer Lab", self.caption, self.comparison)))

    def file_name(self, chart: Chart) -> str:
        """The chart's name and the settings that are not at their defaults."""
        named = self.link() | ({} if self.reads == "nothing" else self.model.link())
        words = "-".join([chart.name, *(f"{name}-{text}" for name, text in named.items())])
        name = re.sub(r"[^a-z0-9.]+", "-", words.lower())[:80].strip("-.")
        if name == words and not (self.pinned or self.model.weights or self.model.has_own_text):
            return name
        # The words do not tell this figure from its neighbours, so a checksum does.
        return f"{name}-{zlib.crc32((self.code() + self.footer).encode()):08x}"

    def code(self) -> str:
        """A whole program that makes this chart in a notebook."""
        models = {} if self.reads == "nothing" else {"model": self.model, "pinned": self.pinned}
        chosen = {name: settings for name, settings in models.items() if settings}
        lines = [_call(name, "ModelSettings", each.arguments()) for name, each in chosen.items()]
        arguments = [*(f"{name}={name}" for name in chosen), *self.arguments()]
        lines.append(_call("view", type(self).__name__, arguments))
        if any("from_file" in line for line in lines):
            lines.insert(0, "# Put the files named here beside the notebook. Save makes a run's.")
        imports = "Corpus, " * any(each.has_own_text for each in chosen.values())
        return "\n".join([
            f"from gptcore import {imports}views\n",
            *lines,
            "chart = view.chart()",
            "chart.show()  # chart.table() has the numbers",
        ])  # fmt: skip


def _call(name: str, kind: str, arguments: Sequence[str]) -> str:
    listed = ", ".join(arguments)
    if len(listed) > 66:
        listed = "".join(f"\n    {argument}," for argument in arguments) + "\n"
    return f"{name} = views.{kind}({listed})"
