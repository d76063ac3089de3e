"""Real training: fresh batches, a recipe tuned for a laptop's CPU, and honest validation."""

from gptcore.training.run import STEPS, Progress, starting_point, train, train_steps
from gptcore.training.validation import bigram_loss, validation_loss

__all__ = [
    "STEPS", "Progress", "bigram_loss", "starting_point", "train", "train_steps", "validation_loss",
]  # fmt: skip
