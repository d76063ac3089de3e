"""Check 1: an untrained model should be about as unsure as a uniform guess."""

import math

from torch import Tensor, nn

from gptcore.adapter import logits_of, observing, require_batch, require_targets_fit
from gptcore.checks.drawn import InitialLoss
from gptcore.checks.procedure import STANDARD, Procedure


def initial_loss(
    model: nn.Module, x: Tensor, y: Tensor, *, procedure: Procedure = STANDARD
) -> InitialLoss:
    """Compare the loss on one batch with ln(vocabulary)."""
    require_batch(x, y)
    with observing(model):
        logits = logits_of(model, x).float()
        require_targets_fit(logits, y)
        loss = procedure.loss(logits, procedure.targets(x, y)).item()
    if not math.isfinite(loss):
        raise ValueError(f"The loss is {loss}: the model's logits are NaN or infinite.")
    flat = logits.flatten()
    sample = flat[:: len(flat) // 20_000 + 1].cpu().numpy().copy()
    return InitialLoss(loss, logits.size(-1), flat.std().item(), sample)
