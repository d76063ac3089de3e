"""Run any module that maps ids to logits, and leave it as it was found."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import Tensor, nn


def logits_of(model: nn.Module, *inputs: Tensor) -> Tensor:
    """Call the model, which may return a tensor, a tuple that starts with one, or `.logits`."""
    output = model(*inputs)
    logits = getattr(output, "logits", output)
    if isinstance(logits, tuple | list) and logits:
        logits = logits[0]
    if not isinstance(logits, Tensor) or not logits.is_floating_point():
        found = logits.dtype if isinstance(logits, Tensor) else type(logits).__name__
        raise ValueError(
            f"The model returned {found}. Expected logits: a float tensor, "
            "a tuple that starts with one, or an object with `.logits`."
        )
    batch, length = inputs[-1].shape
    if logits.ndim != 3 or logits.shape[:2] != (batch, length):
        raise ValueError(
            f"The model returned shape {tuple(logits.shape)} for ids of shape {(batch, length)}. "
            f"Expected (batch, length, vocabulary) = ({batch}, {length}, V): "
            "one row of logits for every position."
        )
    return logits


def keeping_random_state(model: nn.Module) -> AbstractContextManager[None]:
    devices = {p.device for p in model.parameters()} - {torch.device("cpu")}
    kind = next(iter(devices)).type if devices else "cpu"
    return torch.random.fork_rng(devices=list(devices), device_type=kind)


@contextmanager
def observing(model: nn.Module) -> Iterator[None]:
    """Dropout off and no gradients; each layer's mode and the random state are put back."""
    training = [module for module in model.modules() if module.training]
    try:
        if training:
            model.eval()
        with torch.no_grad(), keeping_random_state(model):
            yield
    finally:
        for module in training:
            module.training = True


def require_batch(x: Tensor, y: Tensor) -> None:
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)) or x.is_floating_point():
        raise ValueError("Inputs and targets must be tensors of integer ids.")
    if x.ndim != 2 or x.shape != y.shape or not x.numel():
        raise ValueError(
            "Inputs and targets must share one shape, (batch, length); "
            f"these are {tuple(x.shape)} and {tuple(y.shape)}."
        )


def require_targets_fit(logits: Tensor, targets: Tensor) -> None:
    for target in map(int, targets.aminmax()):
        if not 0 <= target < logits.size(-1):
            raise ValueError(
                f"The model returned shape {tuple(logits.shape)}, so it scores ids 0 to "
                f"{logits.size(-1) - 1}, but the targets include {target}. "
                "The last axis must hold one logit for each token in the vocabulary."
            )
