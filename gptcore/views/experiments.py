"""Runs beside each other, and why the model's parts matter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gptcore import figures, signals
from gptcore.figures import Chart
from gptcore.views.controls import Text
from gptcore.views.learning import Training
from gptcore.views.model_settings import SWITCHES, ModelSettings
from gptcore.views.settings import setting
from gptcore.views.tasks import Task
from gptcore.views.view import View

MOST_TICKED = 8


@dataclass(frozen=True)
class Runs(View):
    runs: tuple[tuple[str, Training], ...] = field(default=(), kw_only=True)  # with their names
    ticked: str = setting(Text("Ticked runs", default="", drawn=False))
    title, reads, needs = "Runs", "nothing", 0

    def tasks(self) -> Sequence[Task]:
        return [task for _, training in self.runs for task in training.tasks()]

    def figure(self, *runs: Any) -> Chart:
        if not (
            begun := [(*named, run) for named, run in zip(self.runs, runs, strict=True) if run]
        ):
            raise ValueError("Nothing to draw yet. Tick a run below, or start one on Train.")
        texts = [training.model.corpus.name for _, training, _ in begun]
        return figures.experiments.runs([(name, run) for name, _, run in begun], texts)

    @property
    def caption(self) -> str:
        """The settings that the runs share."""
        each = [training.plan.settings for _, training in self.runs]
        shared = {n: v for n, v in each[0].items() if all(s[n] == v for s in each)} if each else {}
        texts = {training.model.text_label for _, training in self.runs}
        return " · ".join([figures.experiments.listed(shared), *sorted(texts)])

    def arguments(self) -> list[str]:
        made = (
            f"({name!r}, views.Training(views.ModelSettings({', '.join(run.model.arguments())}), "
            f"{', '.join(run.arguments())})),\n    "
            for name, run in self.runs
        )
        return [f"runs=(\n    {''.join(made)})"]


class Signals(View):
    title, compares, keeps_small = "Signal by layer", True, True

    def figure(self, *runs: Any) -> Chart:
        models = {"this model": self.model}
        if self.pinned:
            models["pinned"] = self.pinned
        elif self.model.changed_parts and not self.model.weights:
            kept = {name: v for name, v in self.model.by_name().items() if name not in SWITCHES}
            models["with the usual parts"] = ModelSettings(corpus=self.model.corpus, **kept)
        return figures.signals({
            name: signals.signals(model.gpt, *model.text.batch("train", 4, model.context, seed=0))
            for name, model in models.items()
        })  # fmt: skip

    @property
    def notes(self) -> Sequence[str]:
        hint = "Under “Take the model apart”, switch off the residuals or the norms to compare."
        return [*super().notes, *[hint] * (not self.model.changed_parts and not self.pinned)]


class Sharpness(View):
    title, reads, main = "Why scale?", "architecture", "context"

    def figure(self, *runs: Any) -> Chart:
        keys, seed, sizes = self.model.context, self.model.seed, signals.HEAD_SIZES
        scaled, unscaled = (
            [signals.largest_weight(size, scaling, keys, seed) for size in sizes]
            for scaling in (True, False)
        )
        return figures.sharpness(sizes, scaled, unscaled, keys)

    @property
    def caption(self) -> str:
        drawn = f"{self.model.context} keys · seed {self.model.seed}"
        return f"One untrained head on N(0, 1) vectors · {drawn}"
