"""Check 3: a working model and training step can learn one batch by heart."""

import copy
import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore.adapter import keeping_random_state, logits_of, require_batch, require_targets_fit
from gptcore.checks.drawn import Overfit
from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.config import require_whole
from gptcore.corpus import Batch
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
) -> Overfit:
    """Train a copy of the model on one batch with AdamW. A NaN loss raises ValueError."""
    run = overfit_steps(model, x, y, steps, lr, unseen=unseen, procedure=procedure)
    with keeping_random_state(model):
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
) -> Iterator[Overfit]:
    """The same run, yielding the result so far after every step. It ends early on NaN."""
    require_whole("The number of steps", steps, 1)
    if not 0 < lr < math.inf:
        raise ValueError(f"The learning rate must be a positive number, not {lr!r}.")
    model = copy.deepcopy(model).eval()  # dropout would keep the loss off its floor
    if not any(p.requires_grad for p in model.parameters()):
        raise ValueError("The model has no trainable parameters.")
    model.zero_grad()
    optimizer = procedure.optimizer(model, lr)

    def with_scores(result: Overfit, step: int) -> Overfit:
        if unseen is None:
            return result
        scored = _score(model, *unseen, procedure)
        return replace(
            result,
            unseen=scored,
            unseen_steps=(*result.unseen_steps, step),
            unseen_losses=(*result.unseen_losses, scored.loss),
        )

    start = _score(model, x, y, procedure)
    targets = procedure.targets(x, y)
    result = with_scores(Overfit(steps, entropy_floor(x, targets), start.vocab_size), 1)
    losses = train_on(model, repeat((x, targets), steps), optimizer, procedure.loss)
    for step, loss in enumerate(losses, 1):
        result = replace(result, losses=(*result.losses, loss))
        if result.overflowed:
            yield result
            return
        if step == steps or step % max(10, steps // 20) == 0 or step == 5:
            result = with_scores(result, step)
        if step == steps:
            result = replace(
                result,
                memorised=_score(model, x, y, procedure),
                frozen_share=_frozen_share(model, optimizer),
            )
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
            pairs[prefix, target] += 1
            totals[prefix] += 1
    return sum(n * math.log(totals[prefix] / n) for (prefix, _), n in pairs.items()) / x.numel()


@torch.no_grad()
def _score(model: nn.Module, x: Tensor, y: Tensor, procedure: Procedure) -> Scored:
    require_batch(x, y)
    targets = procedure.targets(x, y)
    logits = logits_of(model, x).float()
    require_targets_fit(logits, targets)
    each = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
    loss = procedure.loss(logits, targets).item()
    return Scored(loss, logits.size(-1), targets.cpu().numpy(), each.view(y.shape).cpu().numpy())


def _frozen_share(model: nn.Module, optimizer: torch.optim.Optimizer) -> float:
    """Weights stay put if the optimiser lacks them or no gradient ever reached them."""
    moved = sum(p.numel() for p, state in optimizer.state.items() if state["exp_avg_sq"].any())
    return 1 - moved / sum(p.numel() for p in model.parameters() if p.requires_grad)
