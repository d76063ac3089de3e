"""The range of models the dashboard offers."""

from gptcore import GPTConfig

WIDTHS = range(16, 257, 16)
LAYERS = range(1, 9)
CONTEXTS = range(8, 129)
SEEDS = range(2**31)
MAX_HEADS = 16


def head_counts(width: int) -> list[int]:
    return [heads for heads in range(1, MAX_HEADS + 1) if width % heads == 0]


def require_offered(config: GPTConfig) -> None:
    """The controls must be able to show any model that is loaded."""
    for name, value, allowed in (
        ("width", config.d_model, WIDTHS),
        ("layers", config.n_layers, LAYERS),
        ("context", config.context, CONTEXTS),
        ("heads", config.n_heads, range(1, MAX_HEADS + 1)),
    ):
        if value not in allowed:
            raise ValueError(
                f"This model has {name} {value}; the dashboard shows {allowed[0]} to {allowed[-1]} "
                f"in steps of {allowed.step}. It still opens in Python, with load_model."
            )
