"""Real training: fresh batches, visible settings and honest validation."""

from gptcore.recipe import Recipe
from gptcore.training.plan import Curves, Plan
from gptcore.training.run import STEPS, Progress, Trainer, starting_point, train
from gptcore.training.validation import bigram_loss, validation_loss

__all__ = [
    "STEPS", "Curves", "Plan", "Progress", "Recipe", "Trainer",
    "bigram_loss", "starting_point", "train", "validation_loss",
]  # fmt: skip
