"""Logits, probabilities, the loss to expect, and generated text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import checks, figures
from gptcore.figures.chart import Chart, Strip
from gptcore.sampling import Sampler, predict
from gptcore.views.controls import Lines, Number, Slider
from gptcore.views.passage import PassageView
from gptcore.views.settings import setting
from gptcore.views.tasks import Task, Write
from gptcore.views.view import View

TEMPERATURE = Slider("Temperature", [step / 10 for step in range(21)], default=1.0)
MAX_K = 100
DRAWS_SHOWN = 60


def _k(view: View, label: str, lowest: int, default: int) -> Slider:
    size = len(view.model.vocabulary)
    why = f"the vocabulary has {size:,} characters"
    return Slider(label, range(lowest, min(size, MAX_K) + 1), why, default=min(size, default))


@dataclass(frozen=True)
class NextCharacter(PassageView):
    position: int = setting(lambda s: s.position_slider(s.length if s.text else 10))
    k: int = setting(lambda s: _k(s, "Top k", 1, 10))
    temperature: float = setting(TEMPERATURE)
    title, compares = "Next character", True

    def figure(self, *runs: Any) -> Chart:
        seen, sampler, other = self.ids[: self.position + 1], Sampler(self.temperature), None
        prediction = predict(self.model.gpt, seen, self.k, sampler, self.next_id(self.position))
        if self.pinned and self.pinned.vocabulary == self.model.vocabulary:
            other = predict(self.pinned.gpt, seen[-self.pinned.context :], self.k, sampler)
        chart = figures.predictions(prediction, self.model.vocabulary, other)
        return replace(chart, strip=Strip(self.characters, self.position))

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · position {self.position}, temperature {self.temperature:g}"

    @property
    def notes(self) -> Sequence[str]:
        foreign = self.pinned is not None and self.pinned.vocabulary != self.model.vocabulary
        note = "The pinned model has another vocabulary, so it is not drawn."
        return [*super().notes, *[note] * foreign]


class InitialLoss(View):
    title = "Initial loss"

    def figure(self, *runs: Any) -> Chart:
        batch = self.model.text.batch("train", 4, self.model.context, seed=0)
        result = checks.initial_loss(self.model.gpt, *batch)
        return figures.initial_loss(result, trained=self.model.is_trained)


def _prompt(view: View) -> Lines:
    vocabulary, opening = view.model.vocabulary, "ROMEO:\n"
    if not set(opening) <= set(vocabulary.characters):
        opening = vocabulary.decode(view.model.text.ids[:8])
    return Lines("Prompt", default=opening)


@dataclass(frozen=True)
class Generate(View):
    prompt: str = setting(_prompt)
    temperature: float = setting(TEMPERATURE)
    top_k: int = setting(lambda s: _k(s, "Top-k (0: all)", 0, 0))
    top_p: float = setting(Slider("Top-p", [step / 20 for step in range(1, 21)], default=1.0))
    length: int = setting(Slider("Length", range(20, 501, 20), default=120))
    sample: int = setting(Number("Sample", range(10_000), default=0))
    title = "Generate"

    @property
    def sampler(self) -> Sampler:
        return Sampler(self.temperature, self.top_k or None, self.top_p)

    def tasks(self) -> Sequence[Task]:
        return [Write(self.model, self.length, self.prompt, self.sampler, self.sample)]

    def figure(self, *runs: Any) -> Chart:
        return figures.generated_text(self.prompt, runs[0], self.model.vocabulary)

    @property
    def caption(self) -> str:
        drawing = f"sample {self.sample}, temperature {self.temperature:g}"
        drawing += f", top-k {self.top_k}" * bool(self.top_k)
        return f"{self.model.caption} · {drawing}" + f", top-p {self.top_p:g}" * (self.top_p < 1)

    @property
    def notes(self) -> Sequence[str]:
        cut = f"The model sees the prompt's last {self.model.context} characters."
        return [*super().notes, *[cut] * (len(self.prompt) > self.model.context)]


@dataclass(frozen=True)
class StepByStep(Generate):
    length: int = setting(Slider("Length", [], default=DRAWS_SHOWN, locked=True, drawn=False))
    draw: int = setting(Slider("Draw", range(DRAWS_SHOWN), default=0))
    title = "Step by step"

    def figure(self, *runs: Any) -> Chart:
        drawn, vocabulary = runs[0], self.model.vocabulary
        step = min(self.draw, len(drawn) - 1)  # until the writing gets that far
        prompt = vocabulary.encode(self.prompt)
        seen = prompt.new_tensor([*prompt.tolist(), *drawn[:step]])[-self.model.context :]
        k = min(10, len(vocabulary))
        prediction = predict(self.model.gpt, seen, k, self.sampler, drawn[step])
        chart = figures.predictions(prediction, vocabulary, marked="drawn")
        return replace(chart, strip=Strip(vocabulary.decode(drawn), step, "draw"))
