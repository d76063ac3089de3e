"""Call anybody's model as it was written, and get one row of logits for each position."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from gptcore.corpus import Batch
from gptcore.isolation import Steady, copy_of

PADDING = -100  # a target that does not count, as in F.cross_entropy
RULED_OUT = -1e4  # a logit this low is a mask, not an opinion
_TARGETS = ("targets", "target", "labels", "y", "yb", "target_ids")


def _logits_in(output: Any) -> Tensor:
    logits = output.get("logits", output) if isinstance(output, Mapping) else output
    logits = getattr(logits, "logits", logits)
    if isinstance(logits, tuple | list):
        logits = next((each for each in logits if getattr(each, "ndim", 0)), logits)
    if not isinstance(logits, Tensor) or not logits.is_floating_point():
        found = logits.dtype if isinstance(logits, Tensor) else type(logits).__name__
        raise ValueError(
            f"The model returned {found}. Expected logits: a float tensor, alone, "
            'in a tuple, under the key "logits" or as `.logits`.'
        )
    return logits


def loss_in(output: Any) -> Tensor | None:
    """The loss that a model returned beside its logits, if it did."""
    loss = output.get("loss") if isinstance(output, Mapping) else getattr(output, "loss", None)
    listed = output if isinstance(output, tuple | list) else [loss]
    return next((each for each in listed if isinstance(each, Tensor) and not each.ndim), None)


def _per_position(logits: Tensor, ids: Tensor) -> Tensor:
    batch, length = ids.shape
    if logits.ndim == 2 and len(logits) == batch * length:  # flattened for the loss
        return logits.unflatten(0, (batch, length))
    if logits.ndim != 3 or logits.shape[:2] != (batch, length):
        raise ValueError(
            f"The model returned shape {tuple(logits.shape)} for ids of shape {(batch, length)}. "
            f"Expected (batch, length, vocabulary) = ({batch}, {length}, V): "
            "one row of logits for every position."
        )
    return logits


def logits_of(model: nn.Module, *inputs: Tensor) -> Tensor:
    return _per_position(_logits_in(model(*inputs)), inputs[-1])


class Adapted(nn.Module):
    """The model as a function from ids to logits: on its own device, with dropout off."""

    def __init__(self, model: nn.Module, copied: bool = False) -> None:
        super().__init__()
        if not isinstance(model, nn.Module):
            raise ValueError(f"Expected a torch.nn.Module, not {type(model).__name__}.")
        weights = list(model.parameters())
        # In half precision AdamW's small numbers round to zero, and rounding looks like a leak.
        if any(w.is_floating_point() and w.itemsize < 4 for w in weights):
            model = copy_of(model).float()
        elif copied:
            model = copy_of(model)
        self.model, self.training = model, model.training
        self.device = weights[0].device if weights else torch.device("cpu")
        self.on_dropout: Callable[[float], None] = lambda rate: None
        arguments = list(inspect.signature(model.forward).parameters.values())[1:]
        self.targets = next((each for each in arguments if each.name in _TARGETS), None)
        self.needs_targets = bool(self.targets and self.targets.default is self.targets.empty)

    def output(self, ids: Tensor, targets: Tensor | None = None) -> Any:
        given = {self.targets.name: targets} if self.targets and targets is not None else {}
        with Steady(self.device.type, self.on_dropout):
            return self.model(ids, **given)

    def backward(self, loss: Tensor) -> None:
        self.zero_grad()
        if loss.requires_grad:
            with Steady(self.device.type):
                loss.backward()

    def forward(self, ids: Tensor) -> Tensor:
        ids = ids.to(self.device, torch.long).contiguous()
        logits = _logits_in(self.output(ids, torch.zeros_like(ids) if self.needs_targets else None))
        only_last = logits.shape[:-1].numel() == len(ids) < ids.numel()
        if only_last and self.targets and not self.needs_targets:
            self.needs_targets = True  # nanoGPT scores every position only when given targets
            return self.forward(ids)
        return _per_position(logits, ids)


def as_batch(x: Tensor, y: Tensor, device: torch.device) -> Batch:
    """Long ids on the device. Any negative target is padding."""
    if not all(isinstance(ids, Tensor) and not ids.is_floating_point() for ids in (x, y)):
        raise ValueError("Inputs and targets must be tensors of integer ids.")
    if x.ndim != 2 or x.shape != y.shape or not x.numel():
        raise ValueError(
            "Inputs and targets must share one shape, (batch, length); "
            f"these are {tuple(x.shape)} and {tuple(y.shape)}."
        )
    x, y = (ids.to(device, torch.long).clone() for ids in (x, y))
    if (y < 0).all():
        raise ValueError("Every target is padding, so there is nothing to predict.")
    return x, y.masked_fill(y < 0, PADDING)


def allowed(logits: Tensor) -> Tensor:
    """The logits of the tokens that the model does not rule out everywhere."""
    ruled_out = (logits <= RULED_OUT).flatten(0, -2).all(0)
    return logits if ruled_out.all() or not ruled_out.any() else logits[..., ~ruled_out]


def require_targets_fit(logits: Tensor, targets: Tensor) -> None:
    if (target := int(targets.max())) >= logits.size(-1):
        raise ValueError(
            f"The model returned shape {tuple(logits.shape)}, so it scores ids 0 to "
            f"{logits.size(-1) - 1}, but the targets include {target}. "
            "The last axis must hold one logit for each token in the vocabulary."
        )


def rounding(logits: Tensor) -> float:
    """The most that adding the same float32 numbers in another order should change them."""
    return max(1e-6, 200 * 2**-23 * float(logits.where(logits > RULED_OUT, 0).abs().max()))
