"""One training step, shared by the overfit check, real training and the translator."""

from collections.abc import Iterable, Sequence
from math import ceil

import torch
from torch import Tensor, nn

from gptcore.adapter import logits_of
from gptcore.cores import cores_for, spread
from gptcore.model import GPT, next_token_loss
from gptcore.optimizers import AdamW, Muon

ACTIVATIONS_AT_ONCE = 16_000_000

Gradients = Sequence[Tensor | None]


class Procedure:
    """The decisions in a training step, one line each. A planted fault changes one of them."""

    def targets(self, inputs: Tensor, next_tokens: Tensor) -> Tensor:
        return next_tokens

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return next_token_loss(logits, targets)

    def trainable(self, model: nn.Module) -> Iterable[nn.Parameter]:
        return model.parameters()

    def learning_rate(self, requested: float) -> float:
        return requested

    def clear_gradients(self, model: nn.Module) -> None:
        model.zero_grad()


STANDARD = Procedure()


class Trainer:
    def __init__(
        self, model: nn.Module, optimizers: Sequence[AdamW | Muon], procedure: Procedure = STANDARD
    ) -> None:
        self.model, self.optimizers, self.procedure = model, optimizers, procedure
        self.parameters = [p for p in model.parameters() if p.requires_grad]

    def step(self, *inputs: Tensor, targets: Tensor, lr_scale: float = 1.0) -> float:
        """Update the weights once, and return the loss from before the update."""
        self.procedure.clear_gradients(self.model)
        loss = self._backpropagate(inputs, targets)
        for optimizer in self.optimizers:
            optimizer.step(lr_scale)
        return loss

    def _backpropagate(self, inputs: Sequence[Tensor], targets: Tensor) -> float:
        """`loss.backward()`, in pieces: that bounds memory and lets two cores share the batch.

        The pieces depend on the settings alone and are summed in order, so a busy server
        gives the same numbers as an idle one.
        """

        @torch.enable_grad()
        def differentiate(rows: slice) -> tuple[float, Gradients]:
            logits = logits_of(self.model, *(tensor[rows] for tensor in inputs))
            loss = self.procedure.loss(logits, targets[rows]) * (len(logits) / len(targets))
            return loss.item(), torch.autograd.grad(loss, self.parameters, allow_unused=True)

        size, cores = self._plan(targets)
        pieces = [slice(start, start + size) for start in range(0, len(targets), size)]
        total = 0.0
        for loss, gradients in spread(differentiate, pieces, cores):
            total += loss
            self._accumulate(gradients)
        return total

    def _plan(self, targets: Tensor) -> tuple[int, int]:
        """Rows per piece, and how many pieces run at once."""
        if not isinstance(self.model, GPT):  # other models may not be safe to share
            return len(targets), 1
        config = self.model.config
        cores = cores_for(targets.numel() * config.n_parameters)
        rounds = ceil(targets.numel() * config.activations_per_token / ACTIVATIONS_AT_ONCE / 2)
        return ceil(len(targets) / (rounds * cores)), cores

    def _accumulate(self, gradients: Gradients) -> None:
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            if gradient is not None:
                held = parameter.grad
                parameter.grad = gradient.contiguous() if held is None else held.add_(gradient)
