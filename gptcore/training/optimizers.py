"""Plain AdamW, or the fast recipe: Muon for the blocks' matrices and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from gptcore.model import GPT
from gptcore.recipe import MATRICES, Recipe

MOMENTUM, BETAS = 0.83, (0.8, 0.95)


def optimizer_for(recipe: Recipe, model: GPT) -> torch.optim.Optimizer:
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(
            model.parameters(), recipe.lr, weight_decay=recipe.weight_decay, fused=True
        )
    rates = recipe.rates(model.config.tie_weights)
    groups: dict[str, Any] = {group: {"params": [], "lr": lr} for group, lr in rates.items()}
    for name, weights in model.named_parameters():
        group = {"blocks": MATRICES, "head": "output head"}.get(name.split(".")[0], "embeddings")
        groups[group if weights.ndim == 2 else "norms and biases"]["params"].append(weights)
    return Muon(list(groups.values()), recipe.weight_decay, model.config.d_model)


class Muon(torch.optim.AdamW):
    """Momentum, orthogonalised so that every direction of a matrix learns at the same pace.

    The first parameter group gets that update, and the others get AdamW's. The method is Keller
    Jordan's. `torch.optim.Muon` always works in bfloat16, which is slow on most laptops, and one
    matrix at a time. Here the matrices are cut into width × width tiles, so a model is one batch.
    """

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float, width: int) -> None:
        super().__init__(groups, betas=BETAS, weight_decay=weight_decay, fused=True)
        self.width = width

    def _tall(self, matrix: Tensor) -> Tensor:
        return matrix if matrix.size(1) == self.width else matrix.T

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group, width = self.param_groups[0], self.width
        matrices = group["params"]
        gradients = (self._tall(matrix.grad) for matrix in matrices)
        padded = [F.pad(g, (0, 0, 0, -len(g) % width)) if len(g) % width else g for g in gradients]
        gradient = torch.cat(padded).view(-1, width, width)
        if not (state := self.state[matrices[0]]):
            state.update(velocity=torch.zeros_like(gradient), step=torch.zeros(()))
        velocity = state["velocity"].lerp_(gradient, 1 - MOMENTUM)
        update = _orthogonalise(gradient.lerp_(velocity, MOMENTUM)).float().view(-1, width)
        for matrix, change in zip(matrices, update.split([len(g) for g in padded]), strict=True):
            tall = self._tall(matrix).mul_(1 - group["lr"] * group["weight_decay"])
            tall.sub_(change[: len(tall)], alpha=group["lr"])
            matrix.grad = None  # so that AdamW passes over it
        return super().step(closure)


def _orthogonalise(x: Tensor) -> Tensor:
    """Newton–Schulz iterations that push every singular value towards 1."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x
