"""Memorising one batch, and real training."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, ClassVar

from gptcore import faults, figures
from gptcore.corpus import Corpus
from gptcore.figures.chart import Chart, Fact
from gptcore.recipe import USUAL
from gptcore.training import Curves, Plan, Recipe
from gptcore.training.run import start_of
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Slider, Switch
from gptcore.views.model_settings import ModelSettings
from gptcore.views.settings import setting
from gptcore.views.tasks import Memorise, Task, Train
from gptcore.views.view import View

_PINNED = {"steps": "steps", "batch": "batch size", "lr": "learning rate"}
LEARNING_RATES = [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 10.0, 1000.0]
TRAINING_RATES = [
    1e-4,
    3e-4,
    1e-3,
    2e-3,
    3e-3,
    5e-3,
    0.01,
    0.02,
    0.03,
    0.06,
    0.1,
    0.2,
    0.3,
    1.0,
    10.0,
]
TRAINING_STEPS = [20, 50, 100, 200, 300, 350, 420, 500, 1000, 2000, 5000, 10_000]


@dataclass(frozen=True)
class Overfit(View):
    batch: int = setting(Slider("Batch size", range(1, 33), default=8))
    lr: float = setting(Slider("Learning rate", LEARNING_RATES, default=3e-3))
    steps: int = setting(Slider("Steps", range(10, 1001, 10), default=faults.OVERFIT_STEPS))
    # What the three were when the other model was pinned; 0 is the same as now.
    pin_batch: int = setting(Slider("Pinned batch size", range(33), default=0, drawn=False))
    pin_lr: float = setting(Slider("Pinned rate", [0, *LEARNING_RATES], default=0, drawn=False))
    pin_steps: int = setting(Slider("Pinned steps", range(0, 1001, 10), default=0, drawn=False))
    title, compares, keeps_small, main = "Loss curve", True, True, "lr"

    def _then(self, name: str) -> Any:
        return getattr(self, f"pin_{name}") or getattr(self, name)

    def pinning(self) -> Mapping[str, object]:
        return {f"pin_{name}": getattr(self, name) for name in _PINNED}

    def differences(self, pinned: ModelSettings) -> list[str]:
        values = [(label, self._then(name), getattr(self, name)) for name, label in _PINNED.items()]
        own = [f"{label} {then:g} (now {now:g})" for label, then, now in values if then != now]
        return super().differences(pinned) + own

    def tasks(self) -> Sequence[Task]:
        then = [Memorise(self.pinned, *map(self._then, _PINNED))] if self.pinned else []
        return [Memorise(self.model, self.steps, self.batch, self.lr), *then]

    def figure(self, *runs: Any) -> Chart:
        return figures.overfit(*runs)

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · batch {self.batch}, learning rate {self.lr:g}"


class MemorisedText(Overfit):
    title, compares = "Memorisation", False

    def figure(self, *runs: Any) -> Chart:
        if not runs[0].memorised:  # the text is scored when the run ends
            return figures.overfit(runs[0])
        return figures.memorised_text(runs[0], self.model.vocabulary)


def _usual(view: "RecipeView", name: str) -> Any:
    return USUAL[view.optimizer][name]


_OPTIMIZERS = {"fast": "Fast recipe", "adamw": "Plain AdamW"}
_SCHEDULES = {"linear": "Hold, then linear", "cosine": "Cosine", "constant": "Constant"}
_CHARACTERS = {n: f"First {n:,}" if n else "All" for n in (0, 1000, 3000, 10_000, 30_000, 100_000)}
_PRECISIONS = {"auto": "bfloat16 where quicker", "float32": "float32"}
_DECAYS = [0.0, 0.01, 0.05, 0.1, 0.3, 1.0]


@dataclass(frozen=True)
class RecipeView(View):
    optimizer: str = setting(
        Menu("Optimiser", _OPTIMIZERS, default="fast", resets=tuple(USUAL["fast"]))
    )
    lr: float = setting(lambda s: Slider("Learning rate", TRAINING_RATES, default=_usual(s, "lr")))
    steps: int = setting(Slider("Steps", TRAINING_STEPS, default=Recipe.steps))
    batch: int = setting(Slider("Batch size", range(1, 33), default=Recipe.batch))
    schedule: str = setting(lambda s: Menu("Schedule", _SCHEDULES, default=_usual(s, "schedule")))
    weight_decay: float = setting(
        lambda s: Slider("Weight decay", _DECAYS, default=_usual(s, "weight_decay"))
    )
    dropout: float = setting(Slider("Dropout", [n / 20 for n in range(11)], default=0.0))
    characters: int = setting(Menu("Training characters", _CHARACTERS, default=0))
    precision: str = setting(Menu("Precision", _PRECISIONS, default="auto"))
    recipe_names: ClassVar = [each.name for each in fields(Recipe)]
    reads, main = "architecture", "lr"

    @property
    def plan(self) -> Plan:
        recipe = Recipe(**{name: getattr(self, name) for name in self.recipe_names})
        return Plan(self.model.config, recipe, self.model.seed)


@dataclass(frozen=True)
class Training(RecipeView):
    started: bool = setting(Switch("Started", default=True, drawn=False, linked=False))
    title = "Training"
    folded = {"More": ("batch", "schedule", "weight_decay", "dropout", "characters", "precision")}

    @classmethod
    def of(cls, plan: Plan, corpus: Corpus) -> "Training":
        return cls(ModelSettings.of(plan.config, plan.seed, corpus=corpus), **asdict(plan.recipe))

    def tasks(self) -> Sequence[Task]:
        return [Train(self.model, self.steps, self.plan)] if self.started else []

    @property
    def start(self) -> Curves:
        plan, model = self.plan, self.model
        return remembered((plan, model.key), lambda: start_of(plan, model.gpt, model.corpus), 5000)

    def figure(self, *runs: Any) -> Chart:
        plan, run = self.plan, runs[0] if runs else self.start
        facts = [
            Fact(
                f"Rate: {group}",
                f"{rate:.3g}" + f" = {rate / self.lr:g} × {self.lr:g}" * (rate != self.lr),
            )
            for group, rate in plan.recipe.rates(plan.config.tie_weights).items()
        ]
        facts.append(Fact("Steps multiply in", run.number_format))
        if run.final_loss:
            bits = self.model.corpus.bits_per_character(run.final_loss)
            facts.append(Fact("Bits per character", f"{bits:.3f}"))
        return replace(figures.training(run), facts=facts)

    @property
    def caption(self) -> str:
        recipe = figures.experiments.listed(asdict(self.plan.recipe))
        return f"{self.model.caption.removeprefix('Untrained · ' * self.started)} · {recipe}"

    def arguments(self) -> list[str]:
        return super().arguments() + ["started=False"] * (not self.started)
