"""Bugs to plant in the real model and training step, to see which check catches each."""

from gptcore.faults.examining import (
    OVERFIT_STEPS,
    edit_position,
    examine,
    fair_overfit,
    further_probes,
    overfit_run,
    quick_checks,
)
from gptcore.faults.planted import CASES, FAULTS, FULL_CASES, HEALTHY, Fault, mystery

__all__ = [
    "CASES", "FAULTS", "FULL_CASES", "HEALTHY", "OVERFIT_STEPS", "Fault", "edit_position",
    "examine", "fair_overfit", "further_probes", "mystery", "overfit_run", "quick_checks",
]  # fmt: skip
