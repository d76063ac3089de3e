"""The three checks and the further probes, in one report."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from gptcore.checks.drawn import Report
from gptcore.checks.probes import (
    attention,
    gradients,
    learning,
    modes,
    norms,
    outputs,
    reach,
    wiring,
)
from gptcore.checks.probes.subject import CannotTell, Subject
from gptcore.isolation import keeping_random_state
from gptcore.results import Finding, Probe, Verdict

RUNS = "Runs"
PROBES: dict[str, Callable[[Subject], Iterator[Finding]]] = {
    RUNS: outputs.runs,
    "Targets": learning.targets,
    "Initial loss": learning.initial_loss,
    "Causality": reach.future,
    "Batch": reach.other_sequences,
    "Context": reach.past,
    "Lengths": reach.other_lengths,
    "Positions": attention.positions,
    "Scaling": attention.scaling,
    "Attention": attention.weights,
    "Gradients": gradients.reach_every_weight,
    "Residuals": wiring.residuals,
    "Feed-forward": wiring.activations,
    "Norms": norms.norms,
    "Sharing": wiring.sharing,
    "Eval mode": modes.eval_is_repeatable,
    "Dropout": modes.dropout,
    "Logits": outputs.logits,
    "Loss": outputs.own_loss,
    "Overfit": learning.overfit,
}


def diagnose(model: nn.Module, x: Tensor, y: Tensor, *, skip: Collection[str] = ()) -> Report:
    """Look for bugs in copies of the model, given a batch of inputs and their next tokens."""
    if unknown := set(skip) - (set(PROBES) - {RUNS}):
        raise ValueError(f"skip takes {', '.join(list(PROBES)[1:])}; not {min(unknown)!r}.")
    with torch.inference_mode(False), torch.enable_grad():
        subject = Subject(model, x, y)
        exact = torch.autocast(subject.run.device.type, enabled=False)
        with keeping_random_state(subject.given), exact:
            torch.default_generator.manual_seed(0)
            if (first := _ask(RUNS, subject)).verdict is not Verdict.PASS:
                return Report((first,))
            subject.wake()
            rest = [_ask(name, subject) for name in PROBES if name not in (RUNS, *skip)]
    return Report((first, *rest))


def _ask(name: str, subject: Subject) -> Probe:
    found, why_not = list[Finding](), ""
    try:
        for finding in PROBES[name](subject):
            found.append(replace(finding, probe=name, module=finding.module or subject.name))
    except CannotTell as reason:
        why_not = str(reason)
    except Exception as error:  # somebody else's code, on an input that it may not expect
        why_not = f"the probe was stopped by {type(error).__name__}: {error}"
    return Probe(name, _merged(found), why_not)


def _merged(findings: list[Finding]) -> tuple[Finding, ...]:
    """One line of code is one bug, however many layers run it."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.problem, finding.line), []).append(finding)
    merged = []
    for group in groups.values():
        modules = list(dict.fromkeys(finding.module for finding in group))
        more = f" and {len(modules) - 3} more" * (len(modules) > 3)
        merged.append(replace(group[0], module=", ".join(modules[:3]) + more))
    return tuple(merged)
