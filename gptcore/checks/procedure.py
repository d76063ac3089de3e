"""The decisions around the training loop, one line each. A planted fault changes one of them."""

import torch
from torch import Tensor, nn

from gptcore.model import next_token_loss
from gptcore.training.loop import adamw


class Procedure:
    def targets(self, inputs: Tensor, next_tokens: Tensor) -> Tensor:
        return next_tokens

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return next_token_loss(logits, targets)

    def optimizer(self, model: nn.Module, lr: float) -> torch.optim.Optimizer:
        return adamw(model, lr)


STANDARD = Procedure()
