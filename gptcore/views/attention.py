"""Where each character looks, in every layer and head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import figures
from gptcore.figures.attention import relative_weights
from gptcore.figures.chart import Chart, Fact, Strip
from gptcore.flow import Numbers
from gptcore.heads import CLEAR, HABITS, Habits, habits, silencing, without_head
from gptcore.recording import ignore
from gptcore.sampling import PLAIN
from gptcore.text import visible
from gptcore.trace import attention_maps
from gptcore.views.cache import remembered
from gptcore.views.controls import Slider, Switch
from gptcore.views.passage import MASK, PassageView, PhraseView
from gptcore.views.settings import setting
from gptcore.views.tasks import Task, Write


@dataclass(frozen=True)
class OneHead(PassageView):
    layer: int = setting(lambda s: Slider("Layer", range(1, s.model.layers + 1), default=1))
    head: int = setting(lambda s: Slider("Head", range(1, s.model.heads + 1), default=1))
    silence: bool = setting(Switch("Silence it", default=False))

    def maps(self, text: str, causal: bool = True) -> Numbers:
        model, silenced = self.model, (self.layer, self.head) * self.silence

        def measure() -> Numbers:
            meddle = silencing(model.gpt, self.layer, self.head) if silenced else ignore
            return attention_maps(model.masked(causal), model.vocabulary.encode(text), meddle)

        size = 4 * model.layers * model.heads * len(text) ** 2 + 10_000
        return remembered(("attention", model.key, text, causal, silenced), measure, size)

    @property
    def habits(self) -> Habits:
        model = self.model
        return remembered(
            ("habits", model.key),
            lambda: habits(model.gpt, model.text.batch("val", 1, model.context, seed=0)[0][0]),
        )

    def effects(self, text: str, position: int, causal: bool = True) -> list[Fact]:
        """Of silencing the head."""
        model, vocabulary, chosen = self.model, self.model.vocabulary, (self.layer, self.head)

        def measure() -> list[Fact]:
            unseen = model.text.batch("val", 4, model.context, seed=0)
            ids = vocabulary.encode(text)
            found = without_head(model.masked(causal), *chosen, ids, position, *unseen)
            (before, after), losses = found.probabilities, found.losses
            best, now = int(before.argmax()), int(after.argmax())
            change = f"“{visible(vocabulary[best])}” {before[best]:.3f} → {after[best]:.3f}"
            change += f"; “{visible(vocabulary[now])}” now leads" * (now != best)
            return [
                Fact(f"Without this head, the prediction at {position}", change),
                Fact("and the loss on 4 unseen windows", f"{losses[0]:.3f} → {losses[1]:.3f}"),
            ]

        return remembered(("silenced", model.key, text, position, causal, chosen), measure, 2000)

    @property
    def notes(self) -> Sequence[str]:
        return [*super().notes, *["Untrained weights give noise."] * (not self.model.is_trained)]

    @property
    def silenced(self) -> str:
        return f" · layer {self.layer}, head {self.head} silenced" * self.silence


def _named(habit: str, layer: int, head: int, score: float) -> Fact:
    which = f"layer {layer}, head {head}: {score:.2f}"
    return Fact(
        f"{habit.capitalize()} head", which if score >= CLEAR else f"none: at most {score:.2f}"
    )


@dataclass(frozen=True)
class ShadedText(OneHead):
    position: int = setting(lambda s: s.position_slider(s.length if s.text else 18, drawn=False))
    mask: bool = setting(MASK)
    title = "Shaded text"
    plot = staticmethod(figures.attended_text)

    def figure(self, *runs: Any) -> Chart:
        text, chosen = self.characters, (self.layer, self.head, self.position)
        maps, facts = self.maps(text, self.mask), list[Fact]()
        if self.silence:
            facts = self.effects(text, self.position, self.mask)
        elif self.model.is_trained and self.mask:
            facts = [_named(habit, *self.habits.strongest(habit)) for habit in HABITS]
        shades = relative_weights(maps, *chosen)
        strip = Strip(text, self.position, shades=shades, dims_future=self.mask)
        return replace(self.plot(maps, text, *chosen), strip=strip, facts=facts)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        x, y, part = round(point["x"]), round(point["y"]), point.get("part")
        if part == "overview":
            return {"layer": y, "head": x}
        return {"position": y * part + x if isinstance(part, int) else y}  # part: a line's length

    @property
    def caption(self) -> str:
        return self.masked_caption(self.mask) + self.silenced


class AllHeads(ShadedText):
    title = "All heads"
    plot = staticmethod(figures.self_attention)
    window_length = 24  # short enough to label every row and column


def _any_position(view: "AttentionLines") -> Slider:
    length = min(view.length + view.write, view.model.context)
    return Slider("Position", range(length), f"there are {length} characters", default=length - 1)


@dataclass(frozen=True)
class AttentionLines(OneHead, PhraseView):
    write: int = setting(Slider("Write on", range(0, 65, 4), default=16))
    position: int = setting(_any_position)
    title, opening = "Lines", "ROMEO:\nO my lord"

    def tasks(self) -> Sequence[Task]:
        return [Write(self.model, self.write, self.typed, PLAIN, 0)] if self.write else []

    def figure(self, *runs: Any) -> Chart:
        written = self.model.vocabulary.decode(runs[0]) if runs else ""
        text = (self.characters + written)[-self.model.context :]
        position = min(self.position, len(text) - 1)  # until the writing gets that far
        chosen = (self.layer, self.head, position)
        chart = figures.attention_lines(self.maps(text), text, *chosen, self.habits, len(written))
        return replace(chart, facts=self.effects(text, position) if self.silence else ())

    @property
    def caption(self) -> str:
        return self.model.caption + self.silenced
