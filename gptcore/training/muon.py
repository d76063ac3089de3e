"""The fast recipe's optimiser: Muon for the blocks' matrices, and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.AdamW):
    """Momentum, orthogonalised so that every direction of a matrix learns at the same pace.

    The first parameter group gets that update, and the others get AdamW's. The method is Keller
    Jordan's. `torch.optim.Muon` works in bfloat16, which is slow on most laptops, and one matrix
    at a time. Here the matrices are cut into width × width tiles, so a model is one float32 batch.
    """

    def __init__(self, groups: list[dict[str, Any]], betas: tuple[float, float]) -> None:
        super().__init__(groups, betas=betas, fused=True)
        self.velocity = torch.cat([torch.zeros_like(_tiles(m)) for m in groups[0]["params"]])

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        gradient = torch.cat([_tiles(matrix.grad) for matrix in group["params"]])
        self.velocity.lerp_(gradient, 1 - group["momentum"])
        update = _orthogonalise(gradient.lerp_(self.velocity, group["momentum"]))
        tiled = [_tiles(matrix) for matrix in group["params"]]
        for tiles, change in zip(tiled, update.split([len(t) for t in tiled]), strict=True):
            tiles.mul_(1 - group["lr"] * group["weight_decay"]).sub_(change, alpha=group["lr"])
        for matrix in group["params"]:
            matrix.grad = None  # so that AdamW passes over it
        return super().step(closure)


def _tiles(matrix: Tensor) -> Tensor:
    """A view of a tall or wide matrix as a stack of squares."""
    side = min(matrix.shape)
    if matrix.size(1) == side:
        return matrix.view(-1, side, side)
    return matrix.view(side, -1, side).transpose(0, 1)


def _orthogonalise(x: Tensor) -> Tensor:
    """Newton–Schulz iterations that push every singular value towards 1."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x
