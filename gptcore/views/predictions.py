"""Logits, probabilities, the loss to expect, and generated text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from gptcore import checks, figures
from gptcore.decoding import watch_cache
from gptcore.figures.chart import Chart, Fact, Strip
from gptcore.figures.guesses import Guesses
from gptcore.figures.scale import in_bytes
from gptcore.sampling import Prediction, Sampler, predict, prediction_from, require_prompt
from gptcore.text import magnitude
from gptcore.views.cache import remembered
from gptcore.views.controls import Lines, Number, Slider
from gptcore.views.model_settings import ModelSettings
from gptcore.views.passage import PassageView
from gptcore.views.settings import setting
from gptcore.views.tasks import Task, Write
from gptcore.views.view import View

TEMPERATURE = Slider("Temperature", [step / 10 for step in range(21)], default=1.0)
MAX_K = 100
DRAWS_SHOWN = 60


def _k(view: View, label: str, lowest: int, default: int) -> Slider:
    size = len(view.model.vocabulary)
    why = f"the vocabulary has {size:,} {view.model.vocabulary.unit}s"
    return Slider(label, range(lowest, min(size, MAX_K) + 1), why, default=min(size, default))


@dataclass(frozen=True)
class NextCharacter(PassageView):
    position: int = setting(lambda s: s.position_slider(s.length if s.text else 10))
    k: int = setting(lambda s: _k(s, "Top k", 1, 10))
    temperature: float = setting(TEMPERATURE)
    title, compares = "Next token", True

    @torch.inference_mode()
    def _logits(self, model: ModelSettings, ids: Tensor) -> Tensor:
        """One pass serves every position."""
        key, size = ("logits", model.key, tuple(ids.tolist())), 4 * len(ids) * len(model.vocabulary)
        return remembered(key, lambda: model.gpt(ids[None])[0][0], size + 5000)

    def _pinned_prediction(self, pinned: ModelSettings, sampler: Sampler) -> Prediction:
        ids = pinned.vocabulary.encode(self.text_up_to(self.position))[-pinned.context :]
        k = min(self.k, len(pinned.vocabulary))
        return prediction_from(self._logits(pinned, ids)[-1], ids, k, sampler, None)

    def figure(self, *runs: Any) -> Chart:
        model, pinned, sampler, at = (
            self.model,
            self.pinned,
            Sampler(self.temperature),
            self.position,
        )
        logits = self._logits(model, self.ids)[at]
        prediction = prediction_from(logits, self.ids[: at + 1], self.k, sampler, self.next_id(at))
        other = self._pinned_prediction(pinned, sampler) if pinned and self._is_legible else None
        if pinned and other and pinned.vocabulary != model.vocabulary:
            both = (_guesses(*each) for each in ((model, prediction), (pinned, other)))
            chart = figures.guesses_compared(self.text_up_to(at), *both)
        else:
            chart = figures.predictions(prediction, model.vocabulary, other)
        return replace(chart, strip=Strip(self.pieces, at))

    @property
    def _is_legible(self) -> bool:
        """To the pinned model."""
        if not self.pinned:
            return True
        try:
            return self.pinned.vocabulary.knows(self.typed or self.text_up_to(self.position))
        except ValueError:  # the text is too short for a window, which the figure reports
            return True

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · position {self.position}, temperature {self.temperature:g}"

    @property
    def notes(self) -> Sequence[str]:
        note = "The pinned model does not know all of this text's characters, so it is not drawn."
        return [*super().notes, *[note] * (not self._is_legible)]


def _guesses(model: ModelSettings, prediction: Prediction) -> Guesses:
    top = prediction.top[:12]
    pieces, shares = [model.vocabulary[i] for i in top], [prediction.probabilities[i] for i in top]
    return Guesses(model.weights_label, pieces, shares)


class InitialLoss(View):
    title = "Initial loss"

    def figure(self, *runs: Any) -> Chart:
        model = self.model
        result = remembered(
            ("start", model.key), lambda: checks.initial_loss(model.gpt, *model.first_batch)
        )
        return figures.initial_loss(result, trained=self.model.is_trained)


def _prompt(view: View) -> Lines:
    return Lines("Prompt", default=view.model.opening("ROMEO:\n", 8))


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
        vocabulary, context = self.model.vocabulary, self.model.config.context
        cut = f"The model sees the prompt's last {context} {vocabulary.unit}s."
        return [*super().notes, *[cut] * (len(vocabulary.cut(self.prompt)) > context)]


@dataclass(frozen=True)
class StepByStep(Generate):
    length: int = setting(Slider("Length", [], default=DRAWS_SHOWN, locked=True, drawn=False))
    draw: int = setting(Slider("Draw", range(DRAWS_SHOWN), default=0))
    title, main = "Step by step", "draw"

    def figure(self, *runs: Any) -> Chart:
        drawn, vocabulary = runs[0], self.model.vocabulary
        step = min(self.draw, len(drawn) - 1)  # until the writing gets that far
        prompt = vocabulary.encode(self.prompt)
        seen = prompt.new_tensor([*prompt.tolist(), *drawn[:step]])[-self.model.config.context :]
        k = min(10, len(vocabulary))
        prediction = predict(self.model.gpt, seen, k, self.sampler, drawn[step])
        chart = figures.predictions(prediction, vocabulary, marked="drawn")
        return replace(chart, strip=Strip(vocabulary.pieces(drawn), step, "draw"))


def _draws(view: View) -> Slider:
    return Slider("Draws", range(2, 17 if view.model.is_published else 97), default=12)


@dataclass(frozen=True)
class Cache(View):
    prompt: str = setting(_prompt)
    draws: int = setting(_draws)
    title, is_slow = "Cache", True

    def figure(self, *runs: Any) -> Chart:
        model = self.model
        require_prompt(ids := model.vocabulary.encode(self.prompt)[-model.context :])
        key = ("cache", model.key, self.prompt, self.draws)
        run = remembered(key, lambda: watch_cache(model.gpt, ids, self.draws), 10_000)
        facts = (
            Fact(
                "Kept at the end", f"{run.numbers_kept:,} numbers, {in_bytes(4 * run.numbers_kept)}"
            ),
            Fact(
                "The last logits, against a pass with no cache",
                f"differ by {magnitude(run.difference)}",
            ),
        )
        return replace(figures.key_value_cache(run), facts=facts)
