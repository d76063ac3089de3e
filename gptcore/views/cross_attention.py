"""A real translator, the bare mechanism, and the three model families."""

from dataclasses import dataclass, replace
from typing import Any

from gptcore import figures, grammar, translator
from gptcore.figures.chart import Chart, Fact
from gptcore.published import t5
from gptcore.published.catalogue import TRANSLATOR
from gptcore.seq2seq import random_cross_attention
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Slider, Switch, Text
from gptcore.views.settings import setting
from gptcore.views.view import View


def _head(count: int) -> Menu:
    return Menu("Head", {h: f"Head {h}" if h else "Average" for h in range(count + 1)}, default=0)


@dataclass(frozen=True)
class SubLayers(View):
    sentence: str = setting(Text("Sentence", default="the black cat sat"))
    title, reads, own_model = "Sub-layers", "nothing", "the toy translator"

    def figure(self, *runs: Any) -> Chart:
        return figures.sub_layers(translator.look_inside(translator.shipped(), self.sentence))

    @property
    def caption(self) -> str:
        return (
            f"Trained {translator.STEPS} steps on a toy grammar · its own encoder-decoder: width "
            f"{translator.WIDTH}, layers 1 + 1, heads {translator.HEADS} · seed {translator.SEED}, "
            f"picked from {translator.SEEDS_TRIED} for the clearest attention"
        )


@dataclass(frozen=True)
class Translate(SubLayers):
    head: int = setting(_head(translator.HEADS))
    before: bool = setting(Switch("Before training too", default=False))
    title = "Translator"

    def figure(self, *runs: Any) -> Chart:
        model, untrained = translator.shipped(), translator.shipped(trained=False)
        before = translator.translate(untrained, self.sentence) if self.before else None
        after = translator.translate(model, self.sentence)
        score = remembered("translator score", lambda: translator.score(model, 200))
        facts = (
            Fact("A toy grammar", f"{len(grammar.ENGLISH)} English words"),
            Fact(f"On {score.sentences} held-out sentences", f"{score.exact:.1%} exact"),
            Fact("Content words that look at their source", f"{score.aligned:.1%}"),
        )
        return replace(figures.translation(after, self.head or None, before), facts=facts)


@dataclass(frozen=True)
class RealTranslator(View):
    english: str = setting(Text("Any sentence", default="The black cat sat on the mat."))
    language: str = setting(Menu("Into", {name: name for name in t5.LANGUAGES}, default="French"))
    layer: int = setting(Slider("Decoder layer", range(1, t5.LAYERS + 1), default=4))
    head: int = setting(_head(t5.HEADS))
    title, reads, is_slow, needs_download = "T5", "nothing", True, "t5"
    own_model, main = "T5", "layer"

    def figure(self, *runs: Any) -> Chart:
        asked = (self.english, self.language)
        result = remembered(("t5", asked), lambda: t5.translate(*asked), 400_000)
        return figures.real_translation(result, self.layer, self.head or None)

    @property
    def caption(self) -> str:
        which = f"head {self.head}" if self.head else "heads averaged"
        return f"{TRANSLATOR.repository}, run by transformers · decoder layer {self.layer}, {which}"


@dataclass(frozen=True)
class RandomVectors(View):
    source: int = setting(Slider("Source length", range(1, 21), default=10))
    target: int = setting(Slider("Target length", range(1, 21), default=7))
    padding: int = setting(
        lambda s: Slider(
            "Source padding", range(s.source), "one source position must stay unmasked", default=0
        )
    )
    head: int = setting(lambda s: _head(s.model.heads))
    title, reads = "Random vectors", "architecture"

    def figure(self, *runs: Any) -> Chart:
        model, lengths = self.model, (self.source, self.target, self.padding)
        result = random_cross_attention(model.width, model.heads, *lengths, model.seed)
        facts = [
            Fact(name.replace("weights", "attention weights").capitalize(), str(shape))
            for name, shape in result.shapes.items()
        ]
        return replace(figures.cross_attention(result, self.head or None), facts=facts)

    @property
    def caption(self) -> str:
        sizes = f"width {self.model.width}, heads {self.model.heads}"
        return f"Untrained, on random vectors · {sizes} · seed {self.model.seed}"


class Families(View):
    title, reads, own_model = "Three families", "nothing", "no model"

    def figure(self, *runs: Any) -> Chart:
        return figures.families()

    @property
    def caption(self) -> str:
        return "Masks as the code builds them, for 5 source and 4 target tokens"
