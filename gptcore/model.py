"""A decoder-only Transformer, whole.

    ids → token embedding + position embedding → blocks → layer norm → head → logits

Shapes are written with one letter per axis:

    B  batch      T  time (position)      C  width      V  vocabulary
    H  heads      S  source positions (S = T in self-attention)

`record(name, tensor)` marks the points that the dashboard draws. By default it does nothing.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore.config import GPTConfig
from gptcore.seeding import Seeded

Record = Callable[[str, Tensor], None]


def ignore(name: str, tensor: Tensor) -> None:
    """The recorder of an ordinary forward pass."""


def causal_mask(length: int) -> Tensor:
    """Added to the scores: -inf above the diagonal, so the softmax gives the future exactly 0."""
    return torch.full((length, length), -torch.inf).triu(1)


def open_mask(length: int) -> Tensor:
    """Hides nothing. With this mask the same blocks make an encoder."""
    return torch.zeros(length, length)


def next_token_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean of -log(probability given to the true next token)."""
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


class Attention(nn.Module):
    """Each position asks a question (q), finds matches (k) and averages what they offer (v)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_size = heads, width // heads
        self.qkv = nn.Linear(width, 3 * width)
        self.project = nn.Linear(width, width)

    def split(self, x: Tensor) -> list[Tensor]:
        """Make q, k and v with one layer, then cut each into heads."""
        B, T, _ = x.shape
        return [
            part.view(B, T, self.heads, self.head_size).transpose(1, 2)  # (B, H, T, C/H)
            for part in self.qkv(x).chunk(3, dim=-1)
        ]

    def forward(
        self, x: Tensor, mask: Tensor, source: Tensor | None = None, record: Record = ignore
    ) -> Tensor:
        q, k, v = self.split(x)
        if source is not None:  # cross-attention: keys and values come from another sequence
            _, k, v = self.split(source)
        record("queries", q)
        record("keys", k)
        record("values", v)

        scores = q @ k.transpose(-2, -1) / math.sqrt(self.head_size) + mask  # (B, H, T, S)
        record("scores", scores)
        weights = scores.softmax(dim=-1)  # each row sums to 1
        record("weights", weights)

        joined = (weights @ v).transpose(1, 2).flatten(2)  # (B, T, C)
        record("joined heads", joined)
        return self.project(joined)


class FeedForward(nn.Module):
    """The same small network at every position: widen, bend, narrow."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = nn.Linear(width, 4 * width)
        self.activation = nn.GELU()
        self.down = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, record: Record = ignore) -> Tensor:
        wide = self.activation(self.up(x))
        record("widened", wide)
        return self.down(wide)  # (B, T, C)


class Block(nn.Module):
    """Two additions to the residual stream. Its shape never changes, so blocks stack."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)
        self.feed_forward_norm = nn.LayerNorm(width)
        self.feed_forward = FeedForward(width)

    def forward(self, x: Tensor, mask: Tensor, record: Record = ignore) -> Tensor:
        record("input", x)
        x = x + self.attention(self.attention_norm(x), mask, record=record)
        record("after attention", x)
        x = x + self.feed_forward(self.feed_forward_norm(x), record=record)
        record("output", x)
        return x


class GPT(nn.Module):
    """Scores every possible next token, at every position at once."""

    def __init__(self, config: GPTConfig, seed: int = 0) -> None:
        super().__init__()
        self.config = config
        self.mask: Callable[[int], Tensor] = causal_mask
        width = config.d_model

        with Seeded(seed):
            self.tokens = nn.Embedding(config.vocab_size, width)
            self.positions = nn.Embedding(config.context, width)
            self.blocks = nn.ModuleList(
                Block(width, config.n_heads) for _ in range(config.n_layers)
            )
            self.norm = nn.LayerNorm(width)
            self.head = nn.Linear(width, config.vocab_size)

        if config.tie_weights:
            # Share the head's small matrix: the N(0, 1) table would make huge logits.
            self.tokens.weight = self.head.weight
            # Shrink the positions to the same scale, or they would drown the tokens.
            self.positions.weight.detach().mul_((3 * width) ** -0.5)

    def forward(
        self, ids: Tensor, targets: Tensor | None = None, *, record: Record = ignore
    ) -> tuple[Tensor, Tensor | None]:
        """Return the logits and, given targets, the loss."""
        if ids.ndim != 2 or ids.size(1) == 0:
            raise ValueError(f"Expected ids of shape (batch, length), not {tuple(ids.shape)}.")
        T = ids.size(1)
        if self.config.context < T:
            raise ValueError(f"The input has {T} tokens but the context is {self.config.context}.")
        record("ids", ids)  # (B, T)

        tokens = self.tokens(ids)  # (B, T, C)
        record("tokens", tokens)
        positions = self.positions(torch.arange(T, device=ids.device))  # (T, C)
        record("positions", positions)
        x = tokens + positions  # broadcast: every sequence gets the same positions
        record("sum", x)

        mask = self.mask(T).to(x)  # (T, T)
        for block in self.blocks:
            x = block(x, mask, record)  # (B, T, C)

        x = self.norm(x)
        record("final norm", x)
        logits = self.head(x)  # (B, T, V)
        record("logits", logits)
        return logits, None if targets is None else next_token_loss(logits, targets)

    def with_mask(self, mask: Callable[[int], Tensor]) -> "GPT":
        """The same weights behind another mask."""
        twin = copy.copy(self)
        twin.mask = mask
        return twin
