"""Check 3: a working model and training step can learn one batch by heart."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore.adapter import PADDING, Adapted, allowed, as_batch, require_targets_fit
from gptcore.checks.drawn import Overfit
from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.config import require_whole
from gptcore.corpus import Batch
from gptcore.isolation import keeping_random_state
from gptcore.results import Scored
from gptcore.training.loop import train_on


def overfit(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    steps: int = 300,
    lr: float = 3e-3,
    *,
    unseen: Batch | None = None,
    procedure: Procedure = STANDARD,
    until_verdict: bool = False,
) -> Overfit:
    """Train a copy of the model on one batch with AdamW. A NaN loss raises ValueError."""
    run = overfit_steps(
        model, x, y, steps, lr, unseen=unseen, procedure=procedure, until_verdict=until_verdict
    )
    with torch.inference_mode(False), keeping_random_state(model):
        result = deque(run, maxlen=1)[0]
    if result.overflowed:
        raise ValueError(result.summary)
    return result


def overfit_steps(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    steps: int = 300,
    lr: float = 3e-3,
    *,
    unseen: Batch | None = None,
    procedure: Procedure = STANDARD,
    until_verdict: bool = False,
) -> Iterator[Overfit]:
    """The same run, yielding the result so far after every step.

    It ends early on NaN and, with `until_verdict`, once it has passed or is hopeless.
    """
    require_whole("The number of steps", steps, 1)
    if not 0 < lr < math.inf:
        raise ValueError(f"The learning rate must be a positive number, not {lr!r}.")
    run = Adapted(model, copied=True).eval()
    for layer in run.modules():
        if isinstance(layer, nn.RNNBase):  # cuDNN's have no backward pass in eval mode
            layer.training, layer.dropout = True, 0.0
    if not any(p.requires_grad for p in run.parameters()):
        raise ValueError("The model has no trainable parameters.")
    x, y = as_batch(x, y, run.device)
    optimizer = procedure.optimizer(run.model, lr)

    def with_scores(result: Overfit, step: int) -> Overfit:
        if unseen is None:
            return result
        scored = _score(run, *as_batch(*unseen, run.device), procedure)
        return replace(
            result,
            unseen=scored,
            unseen_steps=(*result.unseen_steps, step),
            unseen_losses=(*result.unseen_losses, scored.loss),
        )

    start = _score(run, x, y, procedure)
    targets, rate = procedure.targets(x, y), optimizer.param_groups[0]["lr"]
    result = with_scores(Overfit(steps, entropy_floor(x, targets), start.vocab_size, lr=rate), 1)
    losses = train_on(run, repeat((x, targets), steps), optimizer, procedure.loss)
    for step in range(1, steps + 1):
        with torch.autocast(run.device.type, enabled=False):  # for the backward pass too
            result = replace(result, losses=(*result.losses, next(losses)))
        if result.overflowed:
            yield result
            return
        if step == steps or step % 10 == 0:
            result = replace(result, frozen_share=_frozen_share(run, optimizer))
        ends = step == steps or until_verdict and (result.passed or result.hopeless)
        if ends or step % max(10, steps // 20) == 0 or step == 5:
            result = with_scores(result, step)
        if ends:
            yield replace(result, steps=step, memorised=_score(run, x, y, procedure))
            return
        yield result


def entropy_floor(x: Tensor, y: Tensor) -> float:
    """The lowest loss a causal model can reach: equal prefixes may have different next tokens."""
    prefixes: dict[tuple[int, int], int] = {}
    pairs: Counter[tuple[int, int]] = Counter()
    totals: Counter[int] = Counter()
    for tokens, targets in zip(x.tolist(), y.tolist(), strict=True):
        prefix = -1
        for token, target in zip(tokens, targets, strict=True):
            prefix = prefixes.setdefault((prefix, token), len(prefixes))
            if target != PADDING:
                pairs[prefix, target] += 1
                totals[prefix] += 1
    surprise = sum(n * math.log(totals[prefix] / n) for (prefix, _), n in pairs.items())
    return surprise / totals.total()


@torch.no_grad()
def _score(run: Adapted, x: Tensor, y: Tensor, procedure: Procedure) -> Scored:
    targets = procedure.targets(x, y)
    logits = run(x).float()
    require_targets_fit(logits, targets)
    each = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
    loss = procedure.loss(logits, targets).item()
    size = allowed(logits).size(-1)
    return Scored(loss, size, targets.cpu().numpy(), each.view(y.shape).cpu().numpy())


def _frozen_share(model: nn.Module, optimizer: torch.optim.Optimizer) -> float:
    """Weights stay put if the optimiser lacks them or no gradient ever reached them."""
    moved = sum(p.numel() for p, state in optimizer.state.items() if state["exp_avg_sq"].any())
    return 1 - moved / sum(p.numel() for p in model.parameters() if p.requires_grad)
