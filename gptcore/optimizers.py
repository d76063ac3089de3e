"""The two update rules: AdamW for the overfit check, and Muon beside it for real training."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from gptcore.cores import cores_for, spread


class AdamW:
    """PyTorch's fused AdamW with its usual defaults.

    It calls the functional form because `torch.optim.AdamW` imports the compiler on first
    use, which delays the first curve by about a second.
    """

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, betas: tuple[float, float] = (0.9, 0.999)
    ) -> None:
        self.parameters, self.lr, self.betas = list(parameters), lr, betas
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.counts = [torch.zeros((), device=p.device) for p in self.parameters]

    @torch.no_grad()
    def step(self, scale: float = 1.0) -> None:
        rows = zip(self.parameters, self.means, self.squares, self.counts, strict=True)
        live = [(p, p.grad, *state) for p, *state in rows if p.grad is not None]
        if not live:
            return
        parameters, gradients, means, squares, counts = map(list, zip(*live, strict=True))
        adamw(
            parameters, gradients, means, squares, [], counts,
            fused=True, amsgrad=False, maximize=False, eps=1e-8, weight_decay=0.01,
            lr=self.lr * scale, beta1=self.betas[0], beta2=self.betas[1],
        )  # fmt: skip


class Muon:
    """Momentum, orthogonalised so that every direction of a matrix learns at the same pace.

    The method is Keller Jordan's. `torch.optim.Muon` works in bfloat16, which is slow on most
    laptops, and one matrix at a time. Here the matrices are cut into width × width tiles, so a
    whole model is one float32 batch.
    """

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, momentum: float, weight_decay: float
    ) -> None:
        self.matrices = list(matrices)
        self.lr, self.momentum, self.weight_decay = lr, momentum, weight_decay
        self.velocity = torch.cat([torch.zeros_like(_tiles(m)) for m in self.matrices])

    @torch.no_grad()
    def step(self, scale: float = 1.0) -> None:
        gradient = torch.cat([_tiles(m.grad) for m in self.matrices if m.grad is not None])
        self.velocity.lerp_(gradient, 1 - self.momentum)
        gradient.lerp_(self.velocity, self.momentum)
        cores = cores_for(12 * gradient.numel() * gradient.size(-1))
        update = torch.cat(list(spread(_orthogonalise, gradient.chunk(cores), cores)))
        lr, tiled = self.lr * scale, [_tiles(m) for m in self.matrices]
        for tiles, change in zip(tiled, update.split([len(t) for t in tiled]), strict=True):
            tiles.mul_(1 - lr * self.weight_decay).sub_(change, alpha=lr)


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
