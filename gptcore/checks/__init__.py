"""Three checks for any module that maps ids (batch, length) to logits (batch, length, vocabulary).

None of them changes the model's weights, gradients or mode, or the global random state.
"""

from gptcore.checks.drawn import Causality, Influence, InitialLoss, Overfit
from gptcore.checks.leaks import causality, influence, influence_steps
from gptcore.checks.memorising import overfit, overfit_steps
from gptcore.checks.start import initial_loss
from gptcore.results import CheckResult, Verdict

__all__ = [
    "Causality", "CheckResult", "Influence", "InitialLoss", "Overfit", "Verdict",
    "causality", "influence", "influence_steps", "initial_loss", "overfit", "overfit_steps",
]  # fmt: skip
