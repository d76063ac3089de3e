"""Three checks for any module that maps ids (batch, length) to logits (batch, length, vocabulary).

None of them changes the model's weights, gradients or mode, or the global random state.
"""

from gptcore.checks.leaks import Causality, Influence, causality, influence, influence_steps
from gptcore.checks.memorising import Overfit, overfit, overfit_steps
from gptcore.checks.result import CheckResult, Verdict
from gptcore.checks.start import InitialLoss, initial_loss

__all__ = [
    "Causality", "CheckResult", "Influence", "InitialLoss", "Overfit", "Verdict",
    "causality", "influence", "influence_steps", "initial_loss", "overfit", "overfit_steps",
]  # fmt: skip
