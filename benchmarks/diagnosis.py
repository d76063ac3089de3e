"""What each tool says of the tests' zoo of models."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
import torchtest2
from torch import nn

from benchmarks.report import note
from gptcore import Corpus, checks
from gptcore.adapter import Adapted
from gptcore.model import next_token_loss

X, Y = Corpus.tiny_shakespeare().batch("train", 4, 64, seed=0)


def _diagnose(model: nn.Module) -> bool:
    return bool(checks.diagnose(model, X, Y).findings)


def _three_checks(model: nn.Module) -> bool:
    try:
        start, leak = checks.initial_loss(model, X, Y), checks.causality(model, X[0], 40)
        results = (start, leak, checks.overfit(model, X, Y, until_verdict=True))
    except ValueError:
        return True
    return any(result.verdict is checks.Verdict.FAIL for result in results)


def _torchtest2(model: nn.Module) -> bool:
    """It is given the loss, and a way to get logits that leaves the model's dropout alone."""
    takes_targets = Adapted(model).targets is not None

    def forward(model: nn.Module, x: torch.Tensor, *_: Any) -> torch.Tensor:
        output = model(x, x) if takes_targets and not hasattr(model, "generate") else model(x)
        return output if isinstance(output, torch.Tensor) else output[0]

    report = torchtest2.check_model(
        model, X, Y, loss_fn=next_token_loss, forward_fn=forward, eval_forward_fn=forward
    )
    return bool(report.failures or report.warnings)


def zoo() -> None:
    """diagnose, the three checks and torchtest2, on models with and without a bug."""
    models = import_module("tests.zoo")
    groups: dict[str, list[Callable[[], nn.Module]]] = {
        "buggy": [make for make, *_ in models.BUGGY.values()],
        "correct": list(models.CORRECT.values()),
    }
    for tool in (_diagnose, _three_checks, _torchtest2):
        for kind, makers in groups.items():
            flagged, seconds = 0, []
            for make in makers:
                torch.manual_seed(0)
                model, began = make(), time.perf_counter()
                flagged += tool(model)
                seconds.append(time.perf_counter() - began)
            times = f"mean {sum(seconds) / len(seconds):.1f} s, longest {max(seconds):.1f} s"
            note(f"{tool.__name__[1:]:<13} flags {flagged} of {len(makers)} {kind}; {times}")
