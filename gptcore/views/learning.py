"""Memorising one batch, and real training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gptcore import faults, figures, training
from gptcore.figures import Chart
from gptcore.views.controls import Slider, Switch
from gptcore.views.settings import setting
from gptcore.views.tasks import Memorise, Task, Train
from gptcore.views.view import View

LEARNING_RATES = [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 10.0, 1000.0]
TRAINING_STEPS = [50, 100, 200, 350, 500, 1000, 2000, 5000, 10_000]


@dataclass(frozen=True)
class Overfit(View):
    batch: int = setting(Slider("Batch size", range(1, 33), default=8))
    lr: float = setting(Slider("Learning rate", LEARNING_RATES, default=3e-3))
    steps: int = setting(Slider("Steps", range(10, 1001, 10), default=faults.OVERFIT_STEPS))
    title, compares = "Loss curve", True

    def tasks(self) -> Sequence[Task]:
        models = filter(None, (self.model, self.pinned))
        return [Memorise(model, self.steps, self.batch, self.lr) for model in models]

    def figure(self, *runs: Any) -> Chart:
        return figures.overfit(*runs)

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · batch {self.batch}, learning rate {self.lr:g}"


class MemorisedText(Overfit):
    title, compares = "Memorised text", False

    def figure(self, *runs: Any) -> Chart:
        if not runs[0].memorised:  # the text is scored when the run ends
            return figures.overfit(runs[0])
        return figures.memorised_text(runs[0], self.model.vocabulary)


@dataclass(frozen=True)
class Training(View):
    steps: int = setting(Slider("Steps", TRAINING_STEPS, default=training.STEPS))
    started: bool = setting(Switch("Started", default=True, drawn=False, linked=False))
    title, reads = "Training", "architecture"

    def tasks(self) -> Sequence[Task]:
        return [Train(self.model, self.steps)] if self.started else []

    def figure(self, *runs: Any) -> Chart:
        if runs:
            return figures.training(runs[0])
        model = self.model
        start = training.starting_point(model.config, model.text, self.steps, model.seed)
        return figures.training(start)

    @property
    def caption(self) -> str:
        trained = f" · then {self.steps:,} training steps" * self.started
        return self.model.caption + trained

    def arguments(self) -> list[str]:
        return super().arguments() + ["started=False"] * (not self.started)
