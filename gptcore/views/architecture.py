"""How the parts fit together, and the three checks at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import checks, faults, figures
from gptcore.config import GPTConfig
from gptcore.describe import describe
from gptcore.figures.chart import Chart, Fact
from gptcore.published.catalogue import SHAPES
from gptcore.results import CheckResult, Verdict, format_loss
from gptcore.text import name_characters
from gptcore.views.cache import remembered
from gptcore.views.controls import Switch
from gptcore.views.flow import Following
from gptcore.views.settings import setting
from gptcore.views.tasks import Memorise, Task
from gptcore.views.view import View

RUN = "Run"


def _verdict(result: CheckResult, detail: str) -> Fact:
    tone = {Verdict.PASS: "pass", Verdict.FAIL: "fail"}.get(result.verdict, "")
    return Fact(result.name, f"{result.verdict.value}: {detail}", tone)


@dataclass(frozen=True)
class Diagram(Following):
    overfit: bool = setting(
        Switch("Run the overfit check", default=False, drawn=False, linked=False)
    )
    title, compares, needs = "Diagram", True, 0

    def tasks(self) -> Sequence[Task]:
        return [Memorise.fair(self.model)] if self.overfit and not self.model.is_published else []

    def figure(self, *runs: Any) -> Chart:
        model = self.model
        quick = remembered(
            ("glance", model.key),
            lambda: faults.quick_checks(faults.HEALTHY, model.gpt, model.text, model.first_batch),
        )
        start, leak = quick.initial_loss, quick.causality
        against = f"{start.loss:.3f}, ln {start.vocab_size:,} = {start.expected:.3f}"
        overfit = Fact("Overfit", "…") if runs else Fact("Overfit", "Not run yet", action=RUN)
        overfit = Fact("Overfit", "Only for small models") if model.is_published else overfit
        if runs and (run := runs[0]):
            overfit = _verdict(run, f"{format_loss(run.losses[-1])} at step {len(run.losses)}")
        source = model.text_label if model.is_published else "the training split"
        scored = f"Loss on {model.first_batch[0].numel()} tokens of {source}"
        facts = (
            Fact(scored, against) if model.is_trained else _verdict(start, against),
            _verdict(leak, f"earlier logits move by {leak.leak:.2g}"),
            overfit,
        )
        flow = self.flow if model.vocabulary.knows(self.typed) else None
        chart = figures.architecture(
            model.config, self.pinned.config if self.pinned else None, flow, model.is_trained
        )
        return replace(chart, facts=facts)

    @property
    def notes(self) -> Sequence[str]:
        unknown = [c for c in dict.fromkeys(self.typed) if not self.model.vocabulary.knows(c)]
        note = f"Not in the vocabulary, so nothing is predicted: {name_characters(unknown)}."
        return [*super().notes, *[note] * bool(unknown)]


class Scale(View):
    title, is_slow = "Scale", True

    def figure(self, *runs: Any) -> Chart:
        return figures.scale({"This model": self.model.config} | SHAPES)


class Parameters(View):
    title, compares = "Parameters", True

    def figure(self, *runs: Any) -> Chart:
        return figures.parameters(self.model.config, self.pinned.config if self.pinned else None)


def _saving(config: GPTConfig, vocab_size: int) -> Fact:
    sized = (replace(config, vocab_size=vocab_size, tie_weights=tie) for tie in (False, True))
    untied, tied = (describe(each).n_parameters for each in sized)
    saved = f"{untied - tied:,} of {untied:,} parameters ({1 - tied / untied:.1%})"
    return Fact(f"With a vocabulary of {vocab_size:,}, tying saves", saved)


class Tying(View):
    title, reads = "Weight tying", "architecture"

    def figure(self, *runs: Any) -> Chart:
        untied, tied = (replace(self.model, tied=tie) for tie in (False, True))

        def measure() -> list[checks.InitialLoss]:
            x, y = untied.text.batch("train", 4, untied.context, seed=0)
            trap = faults.FAULTS["bad-tie"].plant(untied.config, untied.seed)
            return [checks.initial_loss(gpt, x, y) for gpt in (untied.gpt, tied.gpt, trap)]

        chart = figures.tying(untied.config, *remembered(("tying", untied.key), measure, 300_000))
        return replace(
            chart, facts=[_saving(untied.config, size) for size in (len(untied.vocabulary), 50_000)]
        )
