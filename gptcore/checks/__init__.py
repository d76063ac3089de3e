"""Checks for any module that maps ids (batch, length) to logits (batch, length, vocabulary).

None of them changes the model's weights, gradients or mode, or the global random state.
"""

from gptcore.checks.diagnosis import diagnose
from gptcore.checks.drawn import Causality, Influence, InitialLoss, Overfit, Report
from gptcore.checks.leaks import causality, influence, influence_steps
from gptcore.checks.memorising import overfit, overfit_steps
from gptcore.checks.start import initial_loss
from gptcore.results import CheckResult, Finding, Verdict

__all__ = [
    "Causality", "CheckResult", "Finding", "Influence", "InitialLoss", "Overfit", "Report",
    "Verdict", "causality", "diagnose", "influence", "influence_steps", "initial_loss", "overfit",
    "overfit_steps",
]  # fmt: skip
