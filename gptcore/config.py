"""The handful of numbers that define a model."""

from dataclasses import dataclass
from numbers import Integral


def require_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Raise a ValueError that names the setting unless it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return
    limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}.")


@dataclass(frozen=True)
class GPTConfig:
    """An architecture. The defaults are the reference model."""

    vocab_size: int = 65
    d_model: int = 64
    n_heads: int = 4
    n_layers: int = 3
    context: int = 64
    tie_weights: bool = False

    def __post_init__(self) -> None:
        for name in ("vocab_size", "d_model", "n_heads", "n_layers", "context"):
            require_whole(name, getattr(self, name), 1)
        if not isinstance(self.tie_weights, bool):
            raise ValueError(f"tie_weights must be True or False, not {self.tie_weights!r}.")
        if self.d_model % self.n_heads:
            raise ValueError(
                f"Width {self.d_model} is not divisible by {self.n_heads} heads: "
                "each head takes an equal share of the width."
            )


PRESETS = {
    "Reference": GPTConfig(),
    "Tiny": GPTConfig(d_model=16, n_heads=2, n_layers=1, context=16),
    "Large": GPTConfig(d_model=256, n_heads=8, n_layers=8, context=128),
    # With a batch of 4, no two axes share a size: 96, 6, 16, 48, 384 and 65.
    "All sizes different": GPTConfig(d_model=96, n_heads=6, n_layers=2, context=48),
}
