"""Check 1: an untrained model should be about as unsure as a uniform guess."""

import math

from torch import Tensor, nn

from gptcore.adapter import RULED_OUT, Adapted, allowed, as_batch, require_targets_fit
from gptcore.checks.drawn import InitialLoss
from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.isolation import observing


def initial_loss(
    model: nn.Module, x: Tensor, y: Tensor, *, procedure: Procedure = STANDARD
) -> InitialLoss:
    """Compare the loss on one batch with ln(vocabulary)."""
    run = Adapted(model)
    x, y = as_batch(x, y, run.device)
    with observing(run):
        logits = run(x).float()
        require_targets_fit(logits, y)
        loss = procedure.loss(logits, procedure.targets(x, y)).item()
    if not math.isfinite(loss):
        raise ValueError(f"The loss is {loss}: the model's logits are NaN or infinite.")
    flat = logits[logits > RULED_OUT]
    sample = flat[:: len(flat) // 20_000 + 1].cpu().numpy().copy()
    return InitialLoss(loss, allowed(logits).size(-1), flat.std().item(), sample)
