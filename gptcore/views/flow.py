"""A text through the model, and the arithmetic behind each part of that picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from gptcore import figures
from gptcore.arithmetic import Dot, Lens, Normed, Unit
from gptcore.describe import describe
from gptcore.figures import Chart
from gptcore.flow import Pass, follow
from gptcore.sampling import generate
from gptcore.text import shortened, visible
from gptcore.views.cache import remembered
from gptcore.views.controls import MAX_TYPED, Control, Menu, Slider
from gptcore.views.passage import PhraseView
from gptcore.views.settings import setting


class Following(PhraseView):
    says_untrained: ClassVar[bool] = False

    @cached_property
    def flow(self) -> Pass:
        model = self.model
        return remembered(
            ("pass", self.passage),
            lambda: follow(model.gpt, model.vocabulary, self.ids),
            lambda flow: flow.traced.nbytes + 4 * model.n_parameters * (not model.is_published),
        )

    @property
    def notes(self) -> Sequence[str]:
        note = "These weights are untrained, so the guesses are random."
        return [*super().notes, *[note] * (self.says_untrained and not self.model.is_trained)]

    def token_id(self, token: str, position: int) -> int:
        return self.model.vocabulary.id_of(token) if token else self.flow.ranked(position, 1)[0][0]


def _position(view: Following) -> Control:
    return view.position_slider(view.length)


def _block(view: Following) -> Control:
    return Slider("Block", range(1, view.model.layers + 1), default=1)


def _index(label: str, size: int) -> Control:
    return Slider(f"{label} (0: largest)", range(size + 1), default=0)


@dataclass(frozen=True)
class Flow(Following):
    block: int = setting(_block)
    head: int = setting(
        lambda s: Menu("Head", {h: str(h or "All") for h in range(s.model.heads + 1)}, default=0)
    )
    position: int = setting(_position)
    title, says_untrained, main = "Whole pass", True, "block"

    def figure(self, *runs: Any) -> Chart:
        return figures.whole_pass(self.flow, self.block, self.head, self.position)

    def continued(self, seed: int) -> str:
        """The text, and one more token drawn from the model's probabilities."""
        vocabulary, drawn = self.model.vocabulary, list[int]()
        for token in generate(self.model.gpt, self.ids, 4, seed=seed):
            drawn.append(token)
            if "‹" not in vocabulary.decode(drawn):  # or a character still lacks some bytes
                break
        return (self.typed + vocabulary.decode(drawn))[-MAX_TYPED:]


@dataclass(frozen=True)
class OneWeight(Following):
    block: int = setting(_block)
    head: int = setting(lambda s: Slider("Head", range(1, s.model.heads + 1), default=1))
    # Short of the end, so that the mask has something to hide.
    position: int = setting(lambda s: s.position_slider(max(s.length - 2, min(1, s.length))))
    key: int = setting(lambda s: Slider("Key", range(s.length), default=max(0, s.position - 1)))
    title, main = "Attention", "key"

    def figure(self, *runs: Any) -> Chart:
        return figures.one_weight(self.flow, self.block, self.head, self.position, self.key)

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · block {self.block}, head {self.head}"


def _which(view: Following) -> Control:
    side = "After" if view.model.norm == "post" else "Before"
    options = {"attention": f"{side} attention", "feed_forward": f"{side} the feed-forward"}
    options |= {"final": "Final layer norm"} if view.model.norm == "pre" else {}
    return Menu("Which", options, default="attention")


@dataclass(frozen=True)
class OneNorm(Following):
    which: str = setting(_which)
    block: int = setting(
        lambda s: Slider(
            "Block", range(1, s.model.layers + 1), default=1, locked=s.which == "final"
        )
    )
    position: int = setting(_position)
    column: int = setting(lambda s: _index("Number", s.model.width))
    title = "Norm"

    def figure(self, *runs: Any) -> Chart:
        model, flow = self.model, self.flow
        if model.norm == "none":
            raise ValueError("This model has no norms. Choose some under Take the model apart.")
        index, symbol = self.column - 1 if self.column else None, visible(flow.text[self.position])
        if self.which != "final":
            module = model.gpt.get_submodule(f"blocks.{self.block - 1}.{self.which}_norm")
            norm = Normed.of(module, flow.unnormed(self.which, self.block)[self.position])
            return figures.layer_norm(
                norm, f"For “{symbol}”, this norm of block {self.block}", index
            )
        module, (first, *_, last) = model.gpt.get_submodule("norm"), flow.stream.values()
        began = Normed.of(module, first[self.position]).spread * model.residuals
        norm = Normed.of(module, last[self.position])
        return figures.layer_norm(norm, f"For “{symbol}”, the final layer norm", index, began)


@dataclass(frozen=True)
class OneUnit(Following):
    block: int = setting(_block)
    position: int = setting(_position)
    unit: int = setting(lambda s: _index("Unit", describe(s.model.config).hidden))
    title = "Feed-forward"

    def figure(self, *runs: Any) -> Chart:
        index = self.unit - 1 if self.unit else None
        unit = Unit.of(self.model.gpt, self.flow, self.block, self.position, index)
        symbol = visible(self.flow.text[self.position])
        return figures.feed_forward(unit, f"For “{symbol}”, block {self.block}")


@dataclass(frozen=True)
class OneLogit(Following):
    position: int = setting(_position)
    token: str = setting(lambda s: s.token_control("Token", "likeliest"))
    title = "Output head"

    def figure(self, *runs: Any) -> Chart:
        given, model = self.flow.last[self.position], self.model
        dot = Dot.of(model.gpt.head, given, self.token_id(self.token, self.position))
        return figures.output_head(dot, model.vocabulary, model.tied)

    @property
    def caption(self) -> str:
        seen = shortened(visible(self.text_up_to(self.position)), 16)
        return f"{self.model.caption} · after “{seen}”"


class LogitLens(OneLogit):
    title, says_untrained = "Lens", True

    def figure(self, *runs: Any) -> Chart:
        token = self.token_id(self.token, self.position)
        lens = Lens.of(self.model.gpt, self.flow, self.position, token)
        return figures.logit_lens(lens, self.model.vocabulary)


class TokenLosses(Following):
    title = "Loss"

    def figure(self, *runs: Any) -> Chart:
        return figures.token_losses(self.flow)

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        position = min(round(point["x"]), self.length - 2)
        return {
            "view": "logit",
            "position": position,
            "token": self.model.vocabulary[int(self.ids[position + 1])],
        }
