"""What decides a run, apart from its text, and how far one has got."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from gptcore.config import GPTConfig, config_from, settings_of
from gptcore.describe import activations, describe
from gptcore.recipe import Recipe

_RECIPE = [each.name for each in fields(Recipe)]


@dataclass(frozen=True)
class Plan:
    config: GPTConfig
    recipe: Recipe = Recipe()
    seed: int = 0
    causal: bool = True

    @classmethod
    def of(cls, settings: Mapping[str, Any], vocab_size: int) -> "Plan":
        """From settings by their names in a link. Those left out have their defaults."""
        if unknown := [name for name in settings if name not in DEFAULTS]:
            raise ValueError(
                f"There is no setting {unknown[0]!r}; there are {', '.join(DEFAULTS)}."
            )
        recipe = Recipe(**{name: settings[name] for name in _RECIPE if name in settings})
        return cls(config_from(settings, vocab_size), recipe, settings.get("seed", 0))

    @property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.config) | {"seed": self.seed} | asdict(self.recipe)

    def key(self, text_fingerprint: str) -> str:
        """Equal for equal runs."""
        described = json.dumps([self.settings, text_fingerprint], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:24]

    @property
    def n_parameters(self) -> int:
        return describe(self.config).n_parameters

    @property
    def operations(self) -> int:
        """The usual estimate of a run's compute: 6 × parameters × characters read."""
        characters = self.recipe.steps * self.recipe.batch * self.config.context
        return 6 * self.n_parameters * characters

    @property
    def seconds(self) -> float:
        """A guess. Validating takes about as long as 50 steps."""
        validating = 50 * step_seconds(self.config, 1024 // self.config.context + 1)
        return self.recipe.steps * step_seconds(self.config, self.recipe.batch) + validating


def step_seconds(config: GPTConfig, windows: int) -> float:
    """A guess at one training step on one core, which the queue corrects as it goes."""
    multiplications = windows * config.context * describe(config).n_parameters
    return (
        5e-4 * config.n_layers + 2e-11 * multiplications + 2e-9 * windows * activations(config, 1)
    )


DEFAULTS = Plan(GPTConfig()).settings


@dataclass(frozen=True, repr=False)
class Curves:
    """A run so far, without its weights."""

    plan: Plan
    bigram_loss: float
    number_format: str
    val_steps: tuple[int, ...]
    val_losses: tuple[float, ...]  # on a fixed sample of the validation split
    losses: tuple[float, ...] = ()  # on each step's batch, before the update
    final_loss: float | None = None  # on the whole split, once it has ended; NaN if it overflowed
    sample: str = ""
    sample_step: int = 0

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def steps(self) -> int:
        return self.plan.recipe.steps

    @property
    def overflowed(self) -> bool:
        return self.final_loss is not None and not math.isfinite(self.final_loss)

    @property
    def diverged(self) -> bool:
        """It overflowed, or its training loss ended above where it began."""
        if self.final_loss is None:
            return False
        recent = self.losses[-10:]
        return self.overflowed or sum(recent) / len(recent) > self.losses[0] + 0.1

    def row(self) -> dict[str, Any]:
        """For a table of runs."""
        return self.plan.settings | {
            "parameters": self.plan.n_parameters,
            "operations": self.plan.operations,
            "number_format": self.number_format,
            "diverged": self.diverged,
            "val_loss": self.final_loss,
        }

    def numbers(self) -> dict[str, Any]:
        """For JSON: everything but the plan."""
        return {each.name: getattr(self, each.name) for each in fields(Curves)[1:]}

    @classmethod
    def from_numbers(cls, plan: Plan, numbers: Mapping[str, Any]) -> "Curves":
        frozen: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in numbers.items()}
        return cls(plan, **frozen)

    def __repr__(self) -> str:
        loss = self.val_losses[-1] if self.final_loss is None else self.final_loss
        return f"Progress(step {self.step} of {self.steps}, validation loss {loss:.3f})"
