"""The settings that every view shares: which model, reading which text."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gptcore.config import GPTConfig
from gptcore.corpus import Corpus, Vocabulary
from gptcore.describe import describe
from gptcore.model import GPT
from gptcore.text import shortened
from gptcore.views.cache import remembered
from gptcore.views.controls import Control, Number, NumberMenu, Slider, Switch, as_text
from gptcore.views.settings import Settings, setting
from gptcore.views.weights import Weights

UNTRAINED = "untrained"
MAX_HEADS = 16
_CONFIG_NAMES = {
    "width": "d_model",
    "layers": "n_layers",
    "context": "context",
    "heads": "n_heads",
    "tied": "tie_weights",
}


def settings_of(config: GPTConfig) -> dict[str, Any]:
    return {name: getattr(config, attribute) for name, attribute in _CONFIG_NAMES.items()}


_REFERENCE = settings_of(GPTConfig()) | {"seed": 0}


def _start(settings: "ModelSettings", name: str) -> dict[str, Any]:
    """A control starts at the reference model's value, or is locked to the trained weights'."""
    if not (weights := settings.weights):
        return {"default": _REFERENCE[name]}
    own = settings_of(weights.model.config) | {"seed": weights.seed or 0}
    return {"default": own[name], "locked": True}


def _heads(settings: "ModelSettings") -> Control:
    divisors = [heads for heads in range(1, MAX_HEADS + 1) if settings.width % heads == 0]
    why = f"width {settings.width} must be divisible by the heads"
    return NumberMenu("Heads", divisors, why, **_start(settings, "heads"))


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    corpus: Corpus = field(default_factory=Corpus.tiny_shakespeare)
    weights: Weights | None = None
    width: int = setting(lambda s: Slider("Width", range(16, 257, 16), **_start(s, "width")))
    layers: int = setting(lambda s: Slider("Layers", range(1, 9), **_start(s, "layers")))
    context: int = setting(lambda s: Slider("Context", range(8, 129), **_start(s, "context")))
    heads: int = setting(_heads)
    seed: int = setting(lambda s: Number("Seed", range(2**31), **_start(s, "seed")))
    tied: bool = setting(lambda s: Switch("Tie weights", **_start(s, "tied")))

    @cached_property
    def config(self) -> GPTConfig:
        sizes = {attribute: getattr(self, name) for name, attribute in _CONFIG_NAMES.items()}
        return GPTConfig(len(self.vocabulary), **sizes)

    @property
    def n_parameters(self) -> int:
        return describe(self.config).n_parameters

    @property
    def gpt(self) -> GPT:
        """Shared between viewers: read it, never train it."""
        if self.weights:
            return self.weights.model
        config, size = self.config, 4 * self.n_parameters + 200_000
        return remembered((config, self.seed), lambda: GPT(config, self.seed).eval(), size)

    @property
    def vocabulary(self) -> Vocabulary:
        return (self.weights or self.corpus).vocabulary

    @cached_property
    def text(self) -> Corpus:
        """The corpus in the model's own vocabulary."""
        corpus, vocabulary = self.corpus, self.vocabulary
        if vocabulary == corpus.vocabulary:
            return corpus

        def convert() -> Corpus:
            known = corpus.in_vocabulary(vocabulary)
            if len(known) >= max(len(corpus) // 2, 10 * (self.context + 2)):
                return known
            # The file holds no text of its own, and typed text must still work.
            alphabet = vocabulary.lookup(vocabulary.characters * (2000 // len(vocabulary) + 1))
            return Corpus(alphabet, vocabulary, "the model's alphabet")

        key = (corpus.fingerprint, corpus.name, vocabulary, self.context)
        return remembered(key, convert, corpus.ids.nbytes + 200_000)

    @property
    def key(self) -> Hashable:
        """Equal for settings that give equal numbers. It keeps no text or model in memory."""
        return self.config, self.weights.key if self.weights else self.seed, self.text.fingerprint

    @property
    def has_own_text(self) -> bool:
        return self.corpus is not Corpus.tiny_shakespeare()

    def untrained(self) -> "ModelSettings":
        """The same architecture and seed, before training."""
        return replace(self, weights=None)

    @property
    def weights_label(self) -> str:
        return self.weights.label if self.weights else "Untrained"

    @property
    def caption(self) -> str:
        return " · ".join((
            self.weights_label,
            f"width {self.width}, layers {self.layers}, heads {self.heads}, "
            f"context {self.context}, {'tied' if self.tied else 'untied'}",
            "seed unknown" if self.weights and self.weights.seed is None else f"seed {self.seed}",
            shortened(self.text.name, 40),
        ))  # fmt: skip

    @property
    def notes(self) -> Sequence[str]:
        if not (left_out := len(self.corpus) - len(self.text)):
            return []
        detail = f"{left_out:,} characters that they do not know are left out"
        if self.text.name != self.corpus.name:
            detail = "their alphabet stands in; choose their text under Corpus or Files"
        return [f"These weights come from another text than {self.corpus.name}: {detail}."]

    def differences(self, now: "ModelSettings") -> list[str]:
        pairs = zip(self.controls(), now.controls(), strict=True)
        values = [(name, as_text(a), as_text(b)) for (name, _, a), (_, _, b) in pairs]
        values.append(("weights", self.weights_label, now.weights_label))
        return [f"{name} {was} (now {value})" for name, was, value in values if was != value]

    def link(self) -> dict[str, str]:
        chosen = {"weights": self.weights.name} if self.weights else {}
        return super().link() | chosen | ({"corpus": "own"} if self.has_own_text else {})

    def arguments(self) -> list[str]:
        encoding = f", encoding={self.corpus.encoding!r}" * bool(self.corpus.encoding)
        corpus = [f"corpus=Corpus.from_file({self.corpus.name!r}{encoding})"] * self.has_own_text
        weights = [f"weights={self.weights.code}"] if self.weights else []
        return [*corpus, *weights, *super().arguments()]


def require_offered(config: GPTConfig) -> None:
    """The controls must be able to show any model that the dashboard opens."""
    try:
        ModelSettings(**settings_of(config))
    except ValueError as error:
        raise ValueError(
            f"The dashboard cannot show this model: {error} "
            "It still opens in Python, with load_model."
        ) from None
