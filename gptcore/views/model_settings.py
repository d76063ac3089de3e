"""The settings that every view shares: which model, reading which text."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gptcore.checkpoint import Origin
from gptcore.config import GPTConfig, config_from, settings_of
from gptcore.corpus import Batch, Corpus
from gptcore.describe import describe
from gptcore.figures.experiments import in_words
from gptcore.model import GPT, open_mask
from gptcore.pretrained import STAGES
from gptcore.text import shortened
from gptcore.tokens import Tokens, Vocabulary
from gptcore.views.cache import remembered
from gptcore.views.controls import Control, Menu, Number, NumberMenu, Slider, Switch, as_text
from gptcore.views.settings import Settings, setting
from gptcore.views.weights import Weights

UNTRAINED = "untrained"
MAX_HEADS, MAX_CONTEXT = 16, 128
SWITCHES = (
    "positions", "norm", "norm_kind", "feed_forward", "expansion", "kv_heads", "residuals",
    "scaling", "biases",
)  # fmt: skip
_REFERENCE = settings_of(GPTConfig()) | {"seed": 0}


def _start(settings: "ModelSettings", name: str) -> dict[str, Any]:
    """A control starts at the reference model's value, or is locked to the trained weights'."""
    if not (weights := settings.weights):
        return {"default": _REFERENCE[name]}
    own = settings_of(weights.model.config) | {"seed": weights.origin.seed or 0}
    own["context"] = min(own["context"], MAX_CONTEXT)
    return {"default": own[name], "locked": True}


def _heads(settings: "ModelSettings") -> Control:
    divisors = [heads for heads in range(1, MAX_HEADS + 1) if settings.width % heads == 0]
    why = f"width {settings.width} must be divisible by the heads"
    return NumberMenu("Heads", divisors, why, **_start(settings, "heads"))


def _kv_heads(settings: "ModelSettings") -> Control:
    heads = settings.heads
    divisors = [count for count in range(1, heads + 1) if heads % count == 0]
    start, why = (
        _start(settings, "kv_heads"),
        f"they are shared among {heads} head{'s' * (heads > 1)}",
    )
    start["default"] = start["default"] or heads
    return NumberMenu("Key/value heads", divisors, why, **start)


def _menu(name: str, label: str, **options: str) -> Any:
    return setting(lambda s: Menu(label, options, **_start(s, name)))


def _switch(name: str, label: str) -> Any:
    return setting(lambda s: Switch(label, **_start(s, name)))


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    corpus: Corpus = field(default_factory=Corpus.tiny_shakespeare)
    weights: Weights | None = None
    width: int = setting(lambda s: Slider("Width", range(16, 257, 16), **_start(s, "width")))
    layers: int = setting(lambda s: Slider("Layers", range(1, 9), **_start(s, "layers")))
    context: int = setting(
        lambda s: Slider("Context", range(8, MAX_CONTEXT + 1), **_start(s, "context"))
    )
    heads: int = setting(_heads)
    seed: int = setting(lambda s: Number("Seed", range(2**31), **_start(s, "seed")))
    tied: bool = _switch("tied", "Tie weights")
    positions: str = _menu(
        "positions", "Positions",
        learned="Learned", sinusoidal="Sinusoidal", rotary="Rotary", none="None",
    )  # fmt: skip
    norm: str = _menu("norm", "Norm", pre="Pre-norm", post="Post-norm", none="None")
    norm_kind: str = _menu("norm_kind", "Kind of norm", layer="Layer", rms="RMS")
    feed_forward: str = _menu(
        "feed_forward", "Feed-forward", gelu="GELU", gated="Gated", gelu_tanh="GELU, by tanh"
    )
    expansion: int = setting(
        lambda s: Slider("Feed-forward × width", range(1, 9), **_start(s, "expansion"))
    )
    kv_heads: int = setting(_kv_heads)
    residuals: bool = _switch("residuals", "Residuals")
    scaling: bool = _switch("scaling", "Scale scores by 1/√(head size)")
    biases: bool = _switch("biases", "Biases")
    folded = {"Take the model apart": SWITCHES}

    @classmethod
    def of(cls, config: GPTConfig, seed: int = 0, **given: Any) -> "ModelSettings":
        given |= settings_of(config) | {"kv_heads": config.kv_heads}
        return cls(seed=seed, **given)

    @cached_property
    def config(self) -> GPTConfig:
        if self.weights:
            return self.weights.model.config
        return config_from(self.by_name(), len(self.vocabulary))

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

    def masked(self, causal: bool) -> GPT:
        return self.gpt if causal else self.gpt.with_mask(open_mask)

    @property
    def vocabulary(self) -> Tokens:
        return (self.weights or self.corpus).vocabulary

    @cached_property
    def text(self) -> Corpus:
        """The corpus in the model's own vocabulary."""
        corpus, vocabulary = self.corpus, self.vocabulary
        if vocabulary == corpus.vocabulary:
            return corpus

        def convert() -> Corpus:
            known = corpus.in_vocabulary(vocabulary)
            if not isinstance(vocabulary, Vocabulary):
                is_enough = len(known) > 10 * (self.context + 2)
                return known if is_enough else Corpus.tiny_shakespeare().in_vocabulary(vocabulary)
            if len(known) >= 10 * (self.context + 2) and known.characters >= corpus.characters // 2:
                return known
            # The file holds no text of its own, and typed text must still work.
            alphabet = vocabulary.lookup(
                vocabulary.characters * (2000 // len(vocabulary.characters) + 1)
            )
            return Corpus(alphabet, vocabulary, "the model's alphabet")

        key = (corpus.fingerprint, corpus.name, vocabulary, self.context)
        return remembered(key, convert, corpus.ids.nbytes + 200_000)

    def opening(self, usual: str, length: int) -> str:
        """A text to start from: `usual` suits Shakespeare, and any other text gives its own."""
        is_usual = self.text.name.startswith(Corpus.tiny_shakespeare().name) or self.is_published
        if is_usual and self.vocabulary.knows(usual):
            return usual
        return self.vocabulary.decode(self.text.ids[:length])

    @property
    def first_batch(self) -> Batch:
        """The class notes' batch, or for a published model one short window."""
        return self.text.batch(
            "train", *((1, 32) if self.is_published else (4, self.context)), seed=0
        )

    @property
    def key(self) -> Hashable:
        """Equal for settings that give equal numbers. It keeps no text or model in memory."""
        return self.config, self.weights.key if self.weights else self.seed, self.text.fingerprint

    @property
    def has_own_text(self) -> bool:
        return self.corpus is not Corpus.tiny_shakespeare()

    @property
    def is_published(self) -> bool:
        return bool(self.weights and self.weights.is_published)

    def untrained(self) -> "ModelSettings":
        """The same architecture and seed, before training. For a published one, the reference."""
        if self.is_published:
            return ModelSettings(corpus=self.corpus)
        return replace(self, weights=None)

    @property
    def origin(self) -> Origin:
        return self.weights.origin if self.weights else Origin(0, self.seed)

    @property
    def is_trained(self) -> bool:
        return self.origin.steps != 0

    @property
    def weights_label(self) -> str:
        return self.weights.label if self.weights else "Untrained"

    @property
    def text_label(self) -> str:
        return shortened(self.text.name, 40)

    @property
    def changed_parts(self) -> list[str]:
        now = settings_of(self.config)
        return [in_words(name, now[name]) for name in SWITCHES if now[name] != _REFERENCE[name]]

    @property
    def caption(self) -> str:
        if self.is_published:
            sizes = f"width {self.width}, layers {self.layers}, heads {self.heads}"
            sizes += f", context {self.config.context:,}"
            return f"{self.weights_label}, in our GPT · {sizes} · windows of {self.text_label}"
        is_elsewhere = self.has_own_text and self.weights and self.weights.name in STAGES
        return " · ".join((
            self.weights_label + " on Shakespeare" * bool(is_elsewhere),
            f"width {self.width}, layers {self.layers}, heads {self.heads}, "
            f"context {self.context}, {'tied' if self.tied else 'untied'}"
            + "".join(f", {words}" for words in self.changed_parts),
            "seed unknown" if self.origin.seed is None else f"seed {self.seed}",
            self.text_label,
        ))  # fmt: skip

    @property
    def notes(self) -> Sequence[str]:
        if self.positions == "rotary" and self.width == self.heads:
            return ["Rotary positions turn pairs of numbers, so heads of size 1 get no positions."]
        if self.is_published or not (left_out := self.corpus.characters - self.text.characters):
            return []
        detail = f"{left_out:,} characters that they do not know are left out"
        if self.text.name != self.corpus.name:
            detail = "their alphabet stands in; choose their text under Corpus or Files"
        return [f"These weights come from another text than {self.corpus.name}: {detail}."]

    def differences(self, now: "ModelSettings") -> list[str]:
        pairs = zip(self.controls(), now.controls(), strict=True)
        values = [(name, as_text(a), as_text(b)) for (name, _, a), (_, _, b) in pairs]
        if not (self.config.n_kv_heads or now.config.n_kv_heads):
            values = [value for value in values if value[0] != "kv_heads"]
        values *= not (self.is_published or now.is_published)  # nearly everything differs
        values.append(("weights", self.weights_label, now.weights_label))
        values.append(("text", self.corpus.name, now.corpus.name))
        return [
            f"{name.replace('_', ' ')} {was} (now {value})"
            for name, was, value in values
            if was != value
        ]

    def link(self) -> dict[str, str]:
        chosen = {"weights": self.weights.name} if self.weights else {}
        return super().link() | chosen | ({"corpus": self.corpus.link} if self.has_own_text else {})

    def arguments(self) -> list[str]:
        encoding = f", encoding={self.corpus.encoding!r}" * bool(self.corpus.encoding)
        name, merges = self.corpus.file_name, len(self.corpus.own_vocabulary.merges)
        read = f"from_file({name!r}{encoding})"
        read = "tiny_shakespeare()" if name == Corpus.tiny_shakespeare().name else read
        corpus = [
            f"corpus=Corpus.{read}" + f".in_pieces({merges})" * bool(merges)
        ] * self.has_own_text
        weights = [f"weights={self.weights.code}"] if self.weights else []
        changed = self.link()
        usual = tuple(f"{name}=" for name in SWITCHES if name not in changed)
        return [*corpus, *weights, *(a for a in super().arguments() if not a.startswith(usual))]


def require_offered(config: GPTConfig) -> None:
    """The controls must be able to show any model that the dashboard opens."""
    try:
        ModelSettings.of(config)
    except ValueError as error:
        raise ValueError(
            f"The dashboard cannot show this model: {error} "
            "It still opens in Python, with load_model."
        ) from None
