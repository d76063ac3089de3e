"""A decoder-only Transformer, whole.

    ids → token table + position table → blocks → layer norm → head → logits

Shapes are written with one letter per axis:

    B  batch      T  time (position)      C  width        V  vocabulary
    H  heads      D  head size, C / H     S  source positions (S = T in self-attention)

`record(name, tensor)` marks the points that the dashboard draws. By default it does nothing.
"""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore.config import GPTConfig
from gptcore.seeding import Embedding, Linear, generator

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

    def __init__(self, width: int, heads: int, rng: torch.Generator) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = Linear(width, 3 * width, rng)
        self.project = Linear(width, width, rng)

    def split(self, x: Tensor) -> tuple[Tensor, ...]:
        """Make q, k and v with one layer, then cut each into heads."""
        B, T, _ = x.shape
        qkv = self.qkv(x).view(B, T, 3, self.heads, -1)  # (B, T, 3, H, D)
        return qkv.permute(2, 0, 3, 1, 4).unbind()  # 3 × (B, H, T, D)

    def forward(
        self, x: Tensor, mask: Tensor, source: Tensor | None = None, record: Record = ignore
    ) -> Tensor:
        q, k, v = self.split(x)
        if source is not None:  # cross-attention: keys and values come from another sequence
            _, k, v = self.split(source)
        record("queries", q)
        record("keys", k)
        record("values", v)

        scores = mask.add(q @ k.mT, alpha=q.size(-1) ** -0.5)  # mask + q·k / √D: (B, H, T, S)
        record("scores", scores)
        weights = scores.softmax(dim=-1)  # each row sums to 1
        record("weights", weights)

        joined = (weights @ v).transpose(1, 2).flatten(2)  # (B, T, C)
        record("joined heads", joined)
        return self.project(joined)


class FeedForward(nn.Module):
    """The same small network at every position: widen, bend, narrow."""

    def __init__(self, width: int, rng: torch.Generator) -> None:
        super().__init__()
        self.up = Linear(width, 4 * width, rng)
        self.down = Linear(4 * width, width, rng)

    def forward(self, x: Tensor, record: Record = ignore) -> Tensor:
        wide = F.gelu(self.up(x))  # (B, T, 4C)
        record("widened", wide)
        return self.down(wide)  # (B, T, C)


class Block(nn.Module):
    """Two additions to the stream. Its shape never changes, so blocks stack."""

    def __init__(self, width: int, heads: int, rng: torch.Generator) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads, rng)
        self.feed_forward_norm = nn.LayerNorm(width)
        self.feed_forward = FeedForward(width, rng)

    def forward(
        self, x: Tensor, mask: Tensor, record: Record = ignore, last_only: bool = False
    ) -> Tensor:
        record("input", x)
        normed = self.attention_norm(x)
        if last_only:  # one query, which still reads every key
            x = x[:, -1:] + self.attention(normed[:, -1:], mask[-1:], normed, record)
        else:
            x = x + self.attention(normed, mask, record=record)
        record("after attention", x)
        x = x + self.feed_forward(self.feed_forward_norm(x), record)
        record("output", x)
        return x


class GPT(nn.Module):
    """Scores every possible next token, at every position at once."""

    def __init__(self, config: GPTConfig, seed: int = 0) -> None:
        super().__init__()
        self.config = config
        self.mask: Callable[[int], Tensor] = causal_mask
        width, rng = config.d_model, generator(seed)

        self.tokens = Embedding(config.vocab_size, width, rng)
        self.positions = Embedding(config.context, width, rng)
        self.blocks = nn.ModuleList(
            Block(width, config.n_heads, rng) for _ in range(config.n_layers)
        )
        self.norm = nn.LayerNorm(width)
        self.head = Linear(width, config.vocab_size, rng)

        if config.tie_weights:
            # Share the head's small matrix: the N(0, 1) table would make huge logits.
            self.tokens.weight = self.head.weight
            # Shrink the positions to the same scale, or they would drown the tokens.
            self.positions.weight.detach().mul_((3 * width) ** -0.5)

    def forward(
        self,
        ids: Tensor,
        targets: Tensor | None = None,
        *,
        record: Record = ignore,
        last_only: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Return the logits and, given targets, the loss.

        Generation reads only the last position: `last_only` skips the others where it can.
        """
        if ids.ndim != 2 or ids.numel() == 0:
            raise ValueError(f"Expected ids of shape (batch, length), not {tuple(ids.shape)}.")
        T = ids.size(1)
        if self.config.context < T:
            raise ValueError(f"The input has {T} tokens but the context is {self.config.context}.")
        record("ids", ids)  # (B, T)

        tokens = self.tokens(ids)  # (B, T, C)
        record("tokens", tokens)
        positions = self.positions.weight[:T]  # (T, C)
        record("positions", positions)
        x = tokens + positions  # broadcast: every sequence gets the same positions
        record("sum", x)

        mask = self.mask(T).to(x)  # (T, T)
        for number, block in enumerate(self.blocks, 1):
            x = block(x, mask, record, last_only and number == self.config.n_layers)  # (B, T, C)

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
