"""The training loop. The overfit check, real training and the translator all run this one."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn

from gptcore.adapter import logits_of
from gptcore.model import next_token_loss


def adamw(model: nn.Module, lr: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(model.parameters(), lr=lr)


@torch.enable_grad()
def train_on(
    model: nn.Module,
    batches: Iterable[tuple[Tensor, ...]],
    optimizer: torch.optim.Optimizer,
    loss_of: Callable[[Tensor, Tensor], Tensor] = next_token_loss,
) -> Iterator[float]:
    """Update the weights once for each batch, and yield the loss from before the update."""
    for *inputs, targets in batches:
        optimizer.zero_grad()  # or this step's gradients would be added to the last step's
        loss = loss_of(logits_of(model, *inputs), targets)
        loss.backward()  # how the loss changes with each weight
        optimizer.step()  # move each weight a little, the way that lowers the loss
        yield loss.item()
