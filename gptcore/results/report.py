"""What `diagnose` found: each probe's answer, and each fault with its evidence."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from gptcore.results.verdict import CheckResult, Verdict


@dataclass(frozen=True)
class Finding:
    problem: str
    evidence: str
    fix: str
    module: str = ""  # as in `named_modules`, or the model's class for the whole
    line: str = ""  # "file.py:12", where it first shows
    deliberate: str = ""  # when it is a choice and not a bug; this makes it a warning
    probe: str = ""

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.deliberate else "error"

    @property
    def mark(self) -> str:
        return "⚠" if self.deliberate else "✗"

    @property
    def details(self) -> dict[str, str]:
        where = ", ".join(filter(None, (self.module, self.line)))
        details = {"Where": where, "Evidence": self.evidence, "Usual fix": self.fix}
        details["Can be deliberate"] = self.deliberate
        return {label: text for label, text in details.items() if text}

    def __str__(self) -> str:
        lines = (f"{label}: {text}" for label, text in self.details.items())
        indents: dict[str, Any] = {"initial_indent": " " * 4, "subsequent_indent": " " * 6}
        wrapped = (textwrap.fill(line, 100, break_long_words=False, **indents) for line in lines)
        return "\n".join((f"{self.mark} {self.problem}", *wrapped))


@dataclass(frozen=True)
class Probe:
    name: str
    findings: tuple[Finding, ...] = ()
    could_not_tell: str = ""  # why not

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return Verdict.FAIL
        if self.findings:
            return Verdict.WARNING
        return Verdict.INCONCLUSIVE if self.could_not_tell else Verdict.PASS


def _counted(things: Sequence[object], noun: str) -> str:
    return f"{len(things) or 'no'} {noun}{'s' * (len(things) != 1)}"


@dataclass(frozen=True, repr=False)
class Report(CheckResult):
    name = "Diagnosis"
    probes: tuple[Probe, ...]

    def __getitem__(self, name: str) -> Probe:
        return {probe.name: probe for probe in self.probes}[name]

    @property
    def findings(self) -> list[Finding]:
        """Errors first."""
        found = (finding for probe in self.probes for finding in probe.findings)
        return sorted(found, key=lambda finding: finding.severity)

    @property
    def undecided(self) -> list[Probe]:
        return [probe for probe in self.probes if probe.could_not_tell]

    @property
    def verdict(self) -> Verdict:
        """A warning does not fail a model. Without the test for leaks, nothing passes."""
        if any(probe.verdict is Verdict.FAIL for probe in self.probes):
            return Verdict.FAIL
        vital = (probe for probe in self.undecided if probe.name in ("Runs", "Causality"))
        return Verdict.INCONCLUSIVE if any(vital) else Verdict.PASS

    @property
    def summary(self) -> str:
        warnings = [finding for finding in self.findings if finding.deliberate]
        errors = [finding for finding in self.findings if not finding.deliberate]
        found = f"{_counted(errors, 'error')} and {_counted(warnings, 'warning')}"
        unsure = f"; {len(self.undecided)} could not tell" * bool(self.undecided)
        return f"{_counted(self.probes, 'probe')} found {found}{unsure}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "summary": self.summary,
            "findings": [asdict(each) | {"severity": each.severity} for each in self.findings],
            "probes": {probe.name: probe.verdict.name.lower() for probe in self.probes},
            "could_not_tell": {probe.name: probe.could_not_tell for probe in self.undecided},
        }

    def __repr__(self) -> str:
        parts = [super().__repr__(), *map(str, self.findings)]
        parts += [f"? {each.name} could not tell: {each.could_not_tell}" for each in self.undecided]
        if passed := [probe.name for probe in self.probes if probe.verdict is Verdict.PASS]:
            parts.append(textwrap.fill(f"✓ {', '.join(passed)}", 100, subsequent_indent="  "))
        return "\n\n".join(parts)
