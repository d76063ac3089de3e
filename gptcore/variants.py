"""Other ways to build each part of model.py. With the default config, none of them is used."""

from collections.abc import Callable
from functools import lru_cache, partial

import torch
from torch import Tensor, nn

from gptcore.config import GPTConfig
from gptcore.recording import Record, ignore


def _angles(positions: Tensor, pairs: int, base: float = 10_000) -> Tensor:
    """(T, pairs): each pair of columns turns at its own speed, from 1 radian a step to 1/base."""
    speeds = base ** -(torch.arange(pairs, device=positions.device) / max(1, pairs))
    return positions[:, None] * speeds


class Sinusoids(nn.Module):
    """The original Transformer's position vectors: fixed waves, with nothing to learn."""

    def __init__(self, width: int, scale: float) -> None:
        super().__init__()
        self.width, self.scale = width, scale

    def forward(self, positions: Tensor) -> Tensor:
        angles = _angles(positions, (self.width + 1) // 2)
        waves = torch.stack((angles.sin(), angles.cos()), dim=-1).flatten(1)
        return self.scale * waves[:, : self.width]


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # so that training can use what generation left here
def _turns(end: int, pairs: int, base: float, device: torch.device) -> tuple[Tensor, Tensor]:
    angles = _angles(torch.arange(end, device=device), pairs, base)
    return angles.cos(), angles.sin()


def rotate(x: Tensor, base: float = 10_000, start: int = 0) -> Tensor:
    """Rotary positions: turn each pair of columns by an angle that grows with the position.

    Then q · k depends on how far apart two positions are. An odd last column stays as it is.
    """
    half = x.size(-1) // 2
    cos, sin = (t[start:].to(x.dtype) for t in _turns(start + x.size(-2), half, base, x.device))
    a, b, rest = x[..., :half], x[..., half : 2 * half], x[..., 2 * half :]
    return torch.cat((a * cos - b * sin, a * sin + b * cos, rest), dim=-1)


def vary_heads(config: GPTConfig, q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Rotary positions, and one key/value head serving several query heads."""
    if config.positions == "rotary":
        cached = max(0, k.size(2) - q.size(2))  # keys from before the first query
        q, k = rotate(q, config.rotary_base, cached), rotate(k, config.rotary_base)
    if (group := config.n_heads // config.kv_heads) > 1:
        k, v = k.repeat_interleave(group, dim=1), v.repeat_interleave(group, dim=1)
    return q, k, v


def other_norm(config: GPTConfig) -> nn.Module | None:
    if config.norm == "none":
        return nn.Identity()
    return nn.RMSNorm(config.d_model, config.norm_epsilon) if config.norm_kind == "rms" else None


class GatedFeedForward(nn.Module):
    """Two widenings, one of which decides how much of the other gets through."""

    def __init__(self, width: int, hidden: int, bias: bool) -> None:
        super().__init__()
        self.gate = nn.Linear(width, hidden, bias)
        self.up = nn.Linear(width, hidden, bias)
        self.activation = nn.SiLU()
        self.down = nn.Linear(hidden, width, bias)

    def forward(self, x: Tensor, record: Record = ignore) -> Tensor:
        wide = self.activation(self.gate(x)) * self.up(x)
        record("widened", wide)
        return self.down(wide)


class _Rewired(nn.Module):
    """A block's own parts, with the norms after the additions, or with no additions."""

    def __init__(self, block: nn.Module, config: GPTConfig) -> None:
        super().__init__()
        self.config = config
        for name, part in block.named_children():
            self.add_module(name, part)

    def _through(self, x: Tensor, name: str, layer: Callable[[Tensor], Tensor]) -> Tensor:
        norm, after = self.get_submodule(f"{name}_norm"), self.config.norm == "post"
        change = layer(x if after else norm(x))
        x = x + change if self.config.residuals else change
        return norm(x) if after else x

    def forward(self, x: Tensor, mask: Tensor, record: Record = ignore) -> Tensor:
        attention, feed_forward = map(self.get_submodule, ("attention", "feed_forward"))
        record("input", x)
        x = self._through(x, "attention", partial(attention, mask=mask, record=record))
        record("after attention", x)
        x = self._through(x, "feed_forward", partial(feed_forward, record=record))
        record("output", x)
        return x


def rewire(block: nn.Module, config: GPTConfig) -> nn.Module:
    if config.feed_forward == "gelu_tanh":  # GPT-2's and minGPT's approximation
        block.get_submodule("feed_forward").activation = nn.GELU("tanh")
    return block if config.residuals and config.norm != "post" else _Rewired(block, config)
