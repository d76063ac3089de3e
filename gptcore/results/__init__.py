"""What the checks find: numbers, and the verdicts and sentences worked out from them."""

from gptcore.results.examination import CHECKS, NO_FAULT, Examination
from gptcore.results.leaks import Causality, Influence
from gptcore.results.memorising import Overfit, Scored, format_loss
from gptcore.results.report import Finding, Probe, Report
from gptcore.results.start import InitialLoss
from gptcore.results.verdict import CheckResult, Verdict

__all__ = [
    "CHECKS", "NO_FAULT", "Causality", "CheckResult", "Examination", "Finding", "Influence",
    "InitialLoss", "Overfit", "Probe", "Report", "Scored", "Verdict", "format_loss",
]  # fmt: skip
