"""Where each character looks, in every layer and head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import figures
from gptcore.figures.attention import relative_weights
from gptcore.figures.chart import Chart, Strip
from gptcore.trace import attention_maps
from gptcore.views.cache import remembered
from gptcore.views.controls import Slider
from gptcore.views.passage import MASK, PassageView
from gptcore.views.settings import setting


@dataclass(frozen=True)
class ShadedText(PassageView):
    layer: int = setting(lambda s: Slider("Layer", range(1, s.model.layers + 1), default=1))
    head: int = setting(lambda s: Slider("Head", range(1, s.model.heads + 1), default=1))
    position: int = setting(lambda s: s.position_slider(s.length if s.text else 18, drawn=False))
    mask: bool = setting(MASK)
    title = "Shaded text"
    plot = staticmethod(figures.attended_text)

    def figure(self, *runs: Any) -> Chart:
        text, chosen = self.characters, (self.layer, self.head, self.position)
        maps = remembered(
            ("attention", self.model.key, text, self.mask),
            lambda: attention_maps(self.model.masked(self.mask), self.ids),
            4 * self.model.layers * self.model.heads * len(text) ** 2 + 10_000,
        )
        shades = relative_weights(maps, *chosen)
        strip = Strip(text, self.position, shades=shades, dims_future=self.mask)
        return replace(self.plot(maps, text, *chosen), strip=strip)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        x, y, part = round(point["x"]), round(point["y"]), point.get("part")
        if part == "overview":
            return {"layer": y, "head": x}
        return {"position": y * part + x if isinstance(part, int) else y}  # part: a line's length

    @property
    def caption(self) -> str:
        return self.masked_caption(self.mask)

    @property
    def notes(self) -> Sequence[str]:
        noise = "Untrained weights give noise. Choose trained ones under Weights."
        return [*super().notes, *[noise] * (not self.model.is_trained)]


class AllHeads(ShadedText):
    title = "All heads"
    plot = staticmethod(figures.self_attention)
    window_length = 24  # short enough to label every row and column
