"""What the checks find: numbers, and the verdicts and sentences worked out from them."""

from gptcore.results.examination import NO_FAULT, Examination
from gptcore.results.leaks import Causality, Influence
from gptcore.results.memorising import Overfit, Scored, format_loss
from gptcore.results.start import InitialLoss
from gptcore.results.verdict import CheckResult, Verdict

__all__ = [
    "NO_FAULT", "Causality", "CheckResult", "Examination", "Influence", "InitialLoss",
    "Overfit", "Scored", "Verdict", "format_loss",
]  # fmt: skip
