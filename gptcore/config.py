"""The handful of numbers that define a model."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args, get_origin


def require_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Raise a ValueError that names the setting unless it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return
    limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}.")


def choices_of(kind: Any) -> dict[str, tuple[Any, ...]]:
    """What each of a dataclass's Literal and bool fields allows."""
    listed = {f.name: get_args(f.type) for f in fields(kind) if get_origin(f.type) is Literal}
    return listed | {f.name: (True, False) for f in fields(kind) if f.type is bool}


def require_choices(settings: Any) -> None:
    for name, allowed in choices_of(settings).items():
        value = getattr(settings, name)
        if value not in allowed or type(value) is not type(allowed[0]):
            raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}.")


@dataclass(frozen=True)
class GPTConfig:
    """An architecture. The defaults are the reference model."""

    vocab_size: int = 65
    d_model: int = 64
    n_heads: int = 4
    n_layers: int = 3
    context: int = 64
    tie_weights: bool = False
    _: KW_ONLY
    positions: Literal["learned", "sinusoidal", "rotary", "none"] = "learned"
    norm: Literal["pre", "post", "none"] = "pre"
    norm_kind: Literal["layer", "rms"] = "layer"
    residuals: bool = True
    scaling: bool = True  # of the attention scores, by 1/√(head size)
    feed_forward: Literal["gelu", "gated", "gelu_tanh"] = "gelu"
    d_ff: int | None = None  # the feed-forward's width, if not the usual multiple of d_model
    n_kv_heads: int | None = None  # if fewer than n_heads
    biases: bool = True
    # Published models differ in these too. They have no controls.
    head_bias: bool | None = None  # if not as `biases`
    norm_epsilon: float = 1e-5
    rotary_base: float = 10_000

    def __post_init__(self) -> None:
        for name in ("vocab_size", "d_model", "n_heads", "n_layers", "context"):
            require_whole(name, getattr(self, name), 1)
        for name in ("d_ff", "n_kv_heads"):
            if (value := getattr(self, name)) is not None:
                require_whole(name, value, 1)
        require_choices(self)
        if not (0 < self.norm_epsilon < 1 < self.rotary_base < math.inf):
            raise ValueError("norm_epsilon must be between 0 and 1, and rotary_base above 1.")
        if self.n_heads % self.kv_heads:
            raise ValueError(
                f"{self.n_heads} heads cannot share {self.kv_heads} key/value heads equally."
            )
        if self.d_model % self.n_heads:
            raise ValueError(
                f"Width {self.d_model} is not divisible by {self.n_heads} heads: "
                "each head takes an equal share of the width."
            )

    @property
    def has_head_bias(self) -> bool:
        return self.biases if self.head_bias is None else self.head_bias

    @property
    def kv_heads(self) -> int:
        return self.n_kv_heads or self.n_heads


# A link, the command line and a sweep's table have their own names for some fields.
_FIELDS = {"width": "d_model", "layers": "n_layers", "context": "context", "heads": "n_heads"}
_FIELDS |= {"tied": "tie_weights"} | {name: name for name in choices_of(GPTConfig)}
del _FIELDS["tie_weights"]
USUAL_EXPANSION = 4


def settings_of(config: GPTConfig) -> dict[str, Any]:
    """`expansion` is the feed-forward's width over the model's; `kv_heads` 0 is one per head."""
    ratio = config.d_ff / config.d_model if config.d_ff else USUAL_EXPANSION
    return {name: getattr(config, field) for name, field in _FIELDS.items()} | {
        "expansion": int(ratio) if ratio % 1 == 0 else ratio,
        "kv_heads": 0 if config.kv_heads == config.n_heads else config.kv_heads,
    }


def config_from(settings: Mapping[str, Any], vocab_size: int) -> GPTConfig:
    given = {field: settings[name] for name, field in _FIELDS.items() if name in settings}
    if (expansion := settings.get("expansion", USUAL_EXPANSION)) != USUAL_EXPANSION:
        given["d_ff"] = round(expansion * given.get("d_model", GPTConfig.d_model))
    if settings.get("kv_heads", 0) not in (0, given.get("n_heads", GPTConfig.n_heads)):
        given["n_kv_heads"] = settings["kv_heads"]
    return GPTConfig(vocab_size, **given)


PRESETS = {
    "Reference": GPTConfig(),
    "Tiny": GPTConfig(d_model=16, n_heads=2, n_layers=1, context=16),
    "Large": GPTConfig(d_model=256, n_heads=8, n_layers=8, context=128),
    # With a batch of 4, no two axes share a size: 96, 6, 16, 48, 384 and 65.
    "All sizes different": GPTConfig(d_model=96, n_heads=6, n_layers=2, context=48),
    "GPT-2 style": GPTConfig(tie_weights=True),
    "Llama style": GPTConfig(
        positions="rotary",
        norm_kind="rms",
        feed_forward="gated",
        d_ff=192,
        n_kv_heads=2,
        biases=False,
    ),
}
