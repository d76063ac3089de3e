"""Every choice in a training run. Nothing else varies with the model or the text."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from gptcore.config import require_choices, require_whole

# What each optimiser uses unless told otherwise. Plain AdamW's are those of the class notes.
USUAL: dict[str, dict[str, Any]] = {
    "fast": {"lr": 0.06, "schedule": "linear", "weight_decay": 0.05},
    "adamw": {"lr": 3e-3, "schedule": "constant", "weight_decay": 0.01},
}
_USUAL: Any = None
MATRICES = "block matrices"
# The fast recipe suits each rate to the scale that those weights start at.
_SHARES = {MATRICES: 1.0, "embeddings": 1.25, "output head": 0.25, "norms and biases": 0.3}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimizer: Literal["fast", "adamw"] = "fast"
    lr: float = _USUAL
    schedule: Literal["linear", "cosine", "constant"] = _USUAL
    batch: int = 16
    steps: int = 420
    weight_decay: float = _USUAL
    dropout: float = 0.0
    characters: int = 0  # train on only this many, from the start of the text; 0 is all
    precision: Literal["auto", "float32"] = "auto"

    def __post_init__(self) -> None:
        for name, value in USUAL.get(self.optimizer, {}).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        require_choices(self)
        for name, low in (("batch", 1), ("steps", 1), ("characters", 0)):
            require_whole(name, getattr(self, name), low)
        for name, limit in (("lr", math.inf), ("weight_decay", math.inf), ("dropout", 1)):
            if not 0 <= (value := getattr(self, name)) < limit:
                raise ValueError(f"{name} must be at least 0 and under {limit}, not {value!r}.")
            object.__setattr__(self, name, float(value))

    def share_of_rate(self, step: int) -> float:
        """Linear and cosine warm up for 8 steps and end at 0. Linear holds for the first third."""
        if self.schedule == "constant":
            return 1.0
        left = 1 - step / self.steps
        decay = left / 0.68 if self.schedule == "linear" else math.sin(left * math.pi / 2) ** 2
        return min((step + 1) / 8, 1.0, decay)

    def rates(self, tied: bool) -> dict[str, float]:
        """The peak rate of each group of weights. Tied embeddings start as small as the head."""
        if self.optimizer == "adamw":
            return {"all weights": self.lr}
        shares = _SHARES | ({"embeddings": _SHARES["output head"]} if tied else {})
        return {group: share * self.lr for group, share in shares.items()}
