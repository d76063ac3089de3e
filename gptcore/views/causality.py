"""Edit one character, or each in turn, and see which predictions move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import checks, faults, figures
from gptcore.figures.chart import Chart, Strip
from gptcore.views.passage import MASK, PassageView
from gptcore.views.settings import setting
from gptcore.views.tasks import EditEverywhere, Task


@dataclass(frozen=True)
class OneEdit(PassageView):
    position: int = setting(lambda s: s.position_slider(faults.edit_position(s.length)))
    replacement: str = setting(lambda s: s.token_control("Replace with", "automatic"))
    mask: bool = setting(MASK)
    title = "One edit"

    def figure(self, *runs: Any) -> Chart:
        vocabulary = self.model.vocabulary
        replacement = vocabulary.id_of(self.replacement) if self.replacement else None
        model = self.model.masked(self.mask)  # it has no layer that depends on the mode
        result = checks.causality(model, self.ids, self.position, replacement, training_too=False)
        strip = Strip(self.pieces, self.position, dims_future=False)
        return replace(figures.causality(result, vocabulary), strip=strip)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {"position": round(point["x"])}

    @property
    def caption(self) -> str:
        return self.masked_caption(self.mask)


@dataclass(frozen=True)
class EveryEdit(PassageView):
    mask: bool = setting(MASK)
    title, main = "Every position", "mask"

    def tasks(self) -> Sequence[Task]:
        return [EditEverywhere(self.model, self.length, tuple(self.ids.tolist()), self.mask)]

    def figure(self, *runs: Any) -> Chart:
        return figures.influence(runs[0])

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {"view": "edit", "position": round(point["y"])}

    @property
    def caption(self) -> str:
        return self.masked_caption(self.mask)
