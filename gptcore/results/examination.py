"""All three checks on one model."""

from dataclasses import dataclass

from gptcore.results.leaks import Causality
from gptcore.results.memorising import Overfit
from gptcore.results.start import InitialLoss

NO_FAULT = "none"


@dataclass(frozen=True)
class Examination:
    key: str  # of the planted fault
    title: str
    initial_loss: InitialLoss
    causality: Causality
    overfit: Overfit | None = None
