"""Where each character looks, in every layer and head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from gptcore import figures
from gptcore.figures.attention import owners_of, relative_weights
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
    main = "head"

    def maps(self, ids: Tensor, causal: bool = True) -> Numbers:
        model, silenced = self.model, (self.layer, self.head) * self.silence

        def measure() -> Numbers:
            meddle = silencing(model.gpt, self.layer, self.head) if silenced else ignore
            return attention_maps(model.masked(causal), ids, meddle)

        size = 4 * model.layers * model.heads * len(ids) ** 2 + 10_000
        return remembered(
            ("attention", model.key, tuple(ids.tolist()), causal, silenced), measure, size
        )

    @property
    def habits(self) -> Habits:
        model = self.model
        return remembered(
            ("habits", model.key),
            lambda: habits(model.gpt, model.text.batch("val", 1, model.context, seed=0)[0][0]),
        )

    def effects(self, ids: Tensor, position: int, causal: bool = True) -> list[Fact]:
        """Of silencing the head."""
        model, vocabulary, chosen = self.model, self.model.vocabulary, (self.layer, self.head)

        def measure() -> list[Fact]:
            windows, length = model.first_batch[0].shape
            unseen = model.text.batch("val", windows, length, seed=0)
            found = without_head(model.masked(causal), *chosen, ids, position, *unseen)
            (before, after), losses = found.probabilities, found.losses
            best, now = int(before.argmax()), int(after.argmax())
            change = f"“{visible(vocabulary[best])}” {before[best]:.3f} → {after[best]:.3f}"
            change += f"; “{visible(vocabulary[now])}” now leads" * (now != best)
            return [
                Fact(f"Without this head, the prediction at {position}", change),
                Fact(
                    f"and the loss on {unseen[0].numel()} tokens from the end of the corpus",
                    f"{losses[0]:.3f} → {losses[1]:.3f}",
                ),
            ]

        return remembered(
            ("silenced", model.key, tuple(ids.tolist()), position, causal, chosen), measure, 2000
        )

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
    title, main = "Shaded text", "position"
    plot = staticmethod(figures.attended_text)

    def figure(self, *runs: Any) -> Chart:
        text, chosen = self.pieces, (self.layer, self.head, self.position)
        maps, facts = self.maps(self.ids, self.mask), list[Fact]()
        if self.silence:
            facts = self.effects(self.ids, self.position, self.mask)
        elif self.model.is_trained and self.mask:
            facts = [_named(habit, *self.habits.strongest(habit)) for habit in HABITS]
        shades = relative_weights(maps, *chosen)
        strip = Strip(text, self.position, shades=shades, dims_future=self.mask)
        return replace(self.plot(maps, text, *chosen), strip=strip, facts=facts)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        x, y, part = round(point["x"]), round(point["y"]), point.get("part")
        if part == "overview":
            return {"layer": y, "head": x}
        if isinstance(part, int):  # a line's length, in characters
            y = max(owners_of(self.pieces, part)[: y * part + x + 1])
        return {"position": y}

    @property
    def caption(self) -> str:
        return self.masked_caption(self.mask) + self.silenced


class AllHeads(ShadedText):
    title, main = "All heads", "head"
    plot = staticmethod(figures.self_attention)
    window_length = 24  # short enough to label every row and column


def _any_position(view: "AttentionLines") -> Slider:
    length = min(view.length + view.write, view.model.context)
    return Slider("Position", range(length), f"there are {length} tokens", default=length - 1)


@dataclass(frozen=True)
class AttentionLines(OneHead, PhraseView):
    write: int = setting(Slider("Write on", range(0, 65, 4), default=16))
    position: int = setting(_any_position)
    title, opening = "Lines", "ROMEO:\nO my lord"

    def tasks(self) -> Sequence[Task]:
        return [Write(self.model, self.write, self.typed, PLAIN, 0)] if self.write else []

    def figure(self, *runs: Any) -> Chart:
        written = runs[0] if runs else ()
        ids = self.ids.new_tensor([*self.ids.tolist(), *written])[-self.model.context :]
        position = min(self.position, len(ids) - 1)  # until the writing gets that far
        pieces, chosen = self.model.vocabulary.pieces(ids), (self.layer, self.head, position)
        chart = figures.attention_lines(self.maps(ids), pieces, *chosen, self.habits, len(written))
        return replace(chart, facts=self.effects(ids, position) if self.silence else ())

    @property
    def caption(self) -> str:
        return self.model.caption + self.silenced
