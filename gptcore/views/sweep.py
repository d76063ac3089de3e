"""One or two settings, swept over several seeds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

from gptcore import figures, sweeps
from gptcore.figures import Chart
from gptcore.figures.experiments import in_words, listed
from gptcore.figures.sweeps import Point
from gptcore.recipe import USUAL
from gptcore.training import Plan
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Slider, Text, as_text
from gptcore.views.learning import RecipeView, Training
from gptcore.views.model_settings import ModelSettings
from gptcore.views.settings import setting
from gptcore.views.tasks import Task, Train

MAX_RUNS = 100
# What can be swept, with the values to try unless the viewer types others.
_VALUES = {
    "width": "16, 32, 64, 128",
    "layers": "1, 2, 3, 4, 6",
    "heads": "1, 2, 4, 8",
    "context": "16, 32, 64, 128",
    "tied": "false, true",
    "lr": "0.003, 0.01, 0.03, 0.06, 0.1, 0.3, 1",
    "optimizer": "fast, adamw",
    "schedule": "linear, cosine, constant",
    "batch": "4, 8, 16, 32",
    "steps": "100, 200, 420, 1000",
    "weight_decay": "0, 0.05, 0.3",
    "dropout": "0, 0.3",
    "characters": "3000, 10000, 100000",
    "positions": "learned, sinusoidal, rotary, none",
    "norm": "pre, post, none",
    "norm_kind": "layer, rms",
    "residuals": "true, false",
    "scaling": "true, false",
    "feed_forward": "gelu, gated",
    "expansion": "1, 2, 4, 8",
    "kv_heads": "1, 2, 4",
    "biases": "true, false",
    "without": "nothing, scaling, residuals, norms, positions",
}
_WITHOUT = {
    "nothing": {},
    "scaling": {"scaling": "false"},
    "residuals": {"residuals": "false"},
    "norms": {"norm": "none"},
    "positions": {"positions": "none"},
}
_PLOTS = {
    "loss": "Loss by setting",
    "curves": "Loss by step",
    "parameters": "Loss by parameters",
    "compute": "Loss by compute",
}


@lru_cache(maxsize=1)
def _labels() -> dict[str, str]:
    controls = (*ModelSettings().controls(), *Training().controls())
    named = {name: control.label for name, control, _ in controls} | {"without": "Part removed"}
    return {name: named[name] for name in _VALUES}


def _in_words(name: str, text: str, plan: Plan) -> str:
    if name == "without":
        return "nothing removed" if text == "nothing" else f"no {text}"
    if name in ("layers", "heads"):
        return f"{text} {name.removesuffix('s' * (text == '1'))}"
    return in_words(name, plan.settings[name]) + " weights" * (name == "tied")


def _second(view: "Sweep") -> Menu:
    options = {"": "Nothing"} | {
        name: text for name, text in _labels().items() if name != view.vary
    }
    return Menu("And", options, default="", resets=("by_values",))


@dataclass(frozen=True)
class Sweep(RecipeView):
    vary: str = setting(lambda s: Menu("Vary", _labels(), default="width", resets=("values",)))
    values: str = setting(lambda s: Text("Try", default=_VALUES[s.vary]))
    by: str = setting(_second)
    by_values: str = setting(
        lambda s: Text("And try", default=_VALUES.get(s.by, ""), locked=not s.by, drawn=bool(s.by))
    )
    seeds: int = setting(Slider("Seeds", range(1, 6), default=3))
    plot: str = setting(Menu("Plot", _PLOTS, default="loss"))
    title, needs, main = "Sweep", 0, "plot"
    folded = {"Training": RecipeView.recipe_names}

    def _typed(self, name: str, text: str) -> list[str]:
        if not (values := list(dict.fromkeys(text.lower().replace(",", " ").split()))):
            raise ValueError(f"List what to try for {_labels()[name]}, such as {_VALUES[name]}.")
        if name == "without" and (unknown := [v for v in values if v not in _WITHOUT]):
            raise ValueError(f"“{unknown[0]}” is not a part; there are {_VALUES[name]}.")
        return values

    @cached_property
    def points(self) -> list[tuple[tuple[str, ...], Plan]]:
        """Each run's values of the swept settings, and its plan. Every first seed comes first."""
        return remembered(("points", self.model.key, *self.link().items()), self._points, 100_000)

    def _points(self) -> list[tuple[tuple[str, ...], Plan]]:
        swept = {self.vary: self.values} | ({self.by: self.by_values} if self.by else {})
        if "without" in swept and (clash := set(swept) & {n for c in _WITHOUT.values() for n in c}):
            raise ValueError(
                f"Part removed already changes {_labels()[clash.pop()]}. Vary something else."
            )
        grid = list(product(*(self._typed(*each) for each in swept.items())))
        if len(grid) * self.seeds > MAX_RUNS:
            raise ValueError(f"That is {len(grid) * self.seeds} runs; the limit is {MAX_RUNS}.")
        plans = {}
        for values in grid:
            link = self.model.link() | self.link() | dict(zip(swept, values, strict=True))
            link |= _WITHOUT[link.pop("without", "nothing")]
            model, notes = ModelSettings.from_link(link, corpus=self.model.corpus)
            training, more = Training.from_link(link, model=model)
            if problems := notes + more:
                raise ValueError(problems[0].split(" Using ")[0])
            read = model.by_name() | training.by_name()
            tidied = (as_text(read.get(*each)) for each in zip(swept, values, strict=True))
            plans[tuple(tidied)] = training.plan
        seeds = range(self.model.seed, self.model.seed + self.seeds)
        return [(values, replace(p, seed=seed)) for seed in seeds for values, p in plans.items()]

    def tasks(self) -> Sequence[Task]:
        return [Train.of(plan, self.model.corpus) for _, plan in self.points]

    def results(self) -> Sequence[Any]:
        return sweeps.run_all([plan for _, plan in self.points], self.model.corpus)

    def figure(self, *runs: Any) -> Chart:
        swept, points = (self.vary, self.by), []
        for (values, plan), run in zip(self.points, runs, strict=True):
            words = [_in_words(name, text, plan) for name, text in zip(swept, values, strict=False)]
            short = [
                t if t[0].isdigit() or t in _WITHOUT else w
                for t, w in zip(values, words, strict=True)
            ]
            points.append(Point(tuple(short), run, " and ".join(words)))
        return figures.sweep(points, self.labels, self.plot)

    @property
    def labels(self) -> list[str]:
        return [_labels()[name] for name in (self.vary, self.by) if name]

    @property
    def caption(self) -> str:
        """The settings that all the runs share."""
        try:
            shared = set.intersection(*(set(p.settings.items()) for _, p in self.points))
        except ValueError:
            return ""
        fixed = {
            name: value for name, value in self.plan.settings.items() if (name, value) in shared
        }
        seeds = f"seeds {self.model.seed} to {self.model.seed + self.seeds - 1}"
        parts = [
            listed(fixed),
            seeds * (self.seeds > 1),
            self.model.text_label,
            *self._side_effects(fixed),
        ]
        return " · ".join(filter(None, parts))

    def _side_effects(self, fixed: Mapping[str, Any]) -> Iterator[str]:
        """What changes along with a swept setting."""
        swept = (self.vary, self.by)
        recipes = {plan.recipe.optimizer: plan.recipe for _, plan in self.points}
        if following := [name for name in USUAL["fast"] if name not in (*fixed, *swept)]:
            for optimizer, recipe in recipes.items():
                own = ", ".join(in_words(name, getattr(recipe, name)) for name in following)
                yield f"{in_words('optimizer', optimizer)}: {own}"
        if "tied" in swept and (fast := recipes.get("fast")):
            untied, tied = (fast.rates(tie)["embeddings"] / fast.lr for tie in (False, True))
            yield f"the fast recipe gives embeddings {untied:g} × the rate, or {tied:g} × if tied"
