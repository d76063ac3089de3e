"""The three checks and the further probes, on one planted fault."""

from dataclasses import dataclass

from gptcore.results.leaks import Causality
from gptcore.results.memorising import Overfit
from gptcore.results.report import Finding, Report
from gptcore.results.start import InitialLoss
from gptcore.results.verdict import CheckResult, Verdict

NO_FAULT = "none"
CHECKS = (InitialLoss.name, Causality.name, Overfit.name)


@dataclass(frozen=True)
class Examination:
    key: str  # of the planted fault
    title: str
    initial_loss: InitialLoss
    causality: Causality
    overfit: Overfit | None = None
    probes: Report | None = None

    @property
    def results(self) -> dict[str, CheckResult]:
        begun = filter(None, (self.initial_loss, self.causality, self.overfit))
        return {result.name: result for result in begun}

    @property
    def failed(self) -> list[str]:
        return [name for name, result in self.results.items() if result.verdict is Verdict.FAIL]

    @property
    def is_finished(self) -> bool:
        run = self.overfit
        return bool(run and self.probes and (len(run.losses) == run.steps or run.overflowed))

    def findings_beyond(self, healthy: "Examination") -> list[Finding]:
        """Less those that the settings cause, which the healthy model has too."""
        if not (self.probes and healthy.probes):
            return []
        usual = {f.problem for f in healthy.probes.findings if self.key != NO_FAULT}
        return [finding for finding in self.probes.findings if finding.problem not in usual]
