"""The tensors of a forward pass."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor

from gptcore import figures
from gptcore.describe import trace_shapes
from gptcore.figures import Chart
from gptcore.trace import Stage, Trace, trace
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Slider
from gptcore.views.settings import setting
from gptcore.views.view import View


def _length(view: View) -> Slider:
    context = view.model.context
    return Slider(
        "Length",
        range(1, context + 1),
        f"the context is {context}",
        default=32 if view.model.is_published else context,
    )


@dataclass(frozen=True)
class Shapes(View):
    batch: int = setting(Slider("Batch size", range(1, 33), default=4))
    length: int = setting(_length)
    title = "Whole model"

    @property
    def shapes(self) -> Trace:
        return trace_shapes(self.model.config, self.batch, self.length)

    @property
    def ids(self) -> Tensor:
        x, _ = self.model.text.batch("train", self.batch, self.model.context, seed=0)
        return x[:, : self.length]

    @property
    def filled(self) -> Trace:
        """Sequences never mix, so only the one that is drawn has to be computed."""
        return self.traced(0).with_batch(self.batch)

    def traced(self, sequence: int) -> Trace:
        ids = self.ids[None, sequence]
        return remembered(
            ("trace", self.model.key, tuple(ids[0].tolist())),
            lambda: trace(self.model.gpt, ids, "all"),
            lambda traced: traced.nbytes + 20_000,
        )

    @property
    def stages(self) -> list[Stage]:
        return self.shapes.overview()

    def figure(self, *runs: Any) -> Chart:
        return figures.shapes(self.filled)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {"view": "values", "stage": point["pick"]} if point.get("pick") else {}


@dataclass(frozen=True)
class BlockShapes(Shapes):
    block: int = setting(lambda s: Slider("Block", range(1, s.model.layers + 1), default=1))
    title, main = "Inside a block", "length"

    @property
    def stages(self) -> list[Stage]:
        return self.shapes.inside(self.block)

    def figure(self, *runs: Any) -> Chart:
        return figures.shapes(self.filled, self.block)


def _stage(view: Shapes) -> Menu:
    names = {stage.name: stage.label for stage in view.shapes.stages}
    return Menu("Stage", names, default="sum" if "sum" in names else "tokens")


def _index(view: "Values", label: str, axis: str, values: range) -> Slider:
    """Picks one sheet along an axis, where the stage has that axis and more than one sheet."""
    axes = view.shapes[view.stage].axes
    absent = axis not in axes or len(axes) == 2
    return Slider(label, values, default=values[0], locked=absent, drawn=not absent)


@dataclass(frozen=True)
class Values(Shapes):
    stage: str = setting(_stage)
    sequence: int = setting(lambda s: _index(s, "Sequence", "B", range(s.batch)))
    head: int = setting(lambda s: _index(s, "Head", "H", range(1, s.model.heads + 1)))
    title, main = "Numbers", "stage"

    def figure(self, *runs: Any) -> Chart:
        values = self.ids.float().numpy()
        if self.stage != "ids":
            one = self.traced(self.sequence)
            values = np.broadcast_to(one.kept[self.stage], self.shapes[self.stage].shape)
        traced = replace(self.shapes, kept={self.stage: values})
        return figures.values(traced, self.stage, self.sequence, self.head)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {}
