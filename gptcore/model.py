"""A decoder-only Transformer, whole.

    ids → token embedding + position embedding → pre-norm blocks → final layer norm
        → output head → logits

Shapes are written with one letter per axis:

    B  batch      T  time (position)      D  width      V  vocabulary
    H  heads      S  source positions (S = T in self-attention)

`record(name, tensor)` marks the points that the dashboard draws. By default it does nothing.
Lines that mention `variants` are for the config's switches, and change nothing by default.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gptcore import variants
from gptcore.config import GPTConfig
from gptcore.recording import Record, ignore
from gptcore.seeding import Seeded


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

    def __init__(self, config: GPTConfig) -> None:
        super().__init__()
        self.config, width = config, config.d_model
        self.heads, self.head_size = config.n_heads, width // config.n_heads
        self.scale = math.sqrt(self.head_size) if config.scaling else 1.0
        kv_width = config.kv_heads * self.head_size  # the whole width, unless heads share
        self.widths = (width, kv_width, kv_width)
        self.qkv = nn.Linear(width, sum(self.widths), config.biases)
        self.project = nn.Linear(width, width, config.biases)

    def split(self, x: Tensor) -> list[Tensor]:
        """Make q, k and v with one layer, then cut each into heads."""
        return [
            part.unflatten(-1, (-1, self.head_size)).transpose(1, 2)  # (B, H, T, D/H)
            for part in self.qkv(x).split(self.widths, dim=-1)
        ]

    def forward(
        self, x: Tensor, mask: Tensor, source: Tensor | None = None, record: Record = ignore
    ) -> Tensor:
        q, k, v = self.split(x)
        if source is not None:  # cross-attention: keys and values come from another sequence
            _, k, v = self.split(source)
        q, k, v = variants.vary_heads(self.config, q, k, v)
        record("queries", q)
        record("keys", k)
        record("values", v)

        scores = q @ k.transpose(-2, -1) / self.scale + mask  # (B, H, T, S)
        record("scores", scores)
        weights = scores.softmax(dim=-1)  # each row sums to 1
        record("weights", weights)

        joined = (weights @ v).transpose(1, 2).flatten(2)  # (B, T, D)
        record("joined heads", joined)
        return self.project(joined)


class FeedForward(nn.Module):
    """The same small network at every position: widen, bend, narrow."""

    def __init__(self, width: int, hidden: int, bias: bool = True) -> None:
        super().__init__()
        self.up = nn.Linear(width, hidden, bias)
        self.activation = nn.GELU()
        self.down = nn.Linear(hidden, width, bias)

    def forward(self, x: Tensor, record: Record = ignore) -> Tensor:
        wide = self.activation(self.up(x))
        record("widened", wide)
        return self.down(wide)  # (B, T, D)


def make_norm(config: GPTConfig) -> nn.Module:
    return variants.other_norm(config) or nn.LayerNorm(
        config.d_model, config.norm_epsilon, bias=config.biases
    )


class Block(nn.Module):
    """Two additions to the residual stream. Its shape never changes, so blocks stack."""

    def __init__(self, config: GPTConfig) -> None:
        super().__init__()
        width = config.d_model
        kind = variants.GatedFeedForward if config.feed_forward == "gated" else FeedForward
        self.attention_norm = make_norm(config)
        self.attention = Attention(config)
        self.feed_forward_norm = make_norm(config)
        self.feed_forward = kind(width, config.d_ff or 4 * width, config.biases)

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
        # Tied tokens are as small as the head. Positions shrink to match, or would drown them.
        shrink = (3 * width) ** -0.5 if config.tie_weights else 1.0

        with Seeded(seed):
            self.tokens = nn.Embedding(config.vocab_size, width)
            self.positions: nn.Module | None = None
            if config.positions == "learned":
                self.positions = nn.Embedding(config.context, width)
                self.positions.weight.detach().mul_(shrink)
            elif config.positions == "sinusoidal":
                self.positions = variants.Sinusoids(width, shrink)
            self.blocks = nn.ModuleList(
                variants.rewire(Block(config), config) for _ in range(config.n_layers)
            )
            # Pre-norm blocks never rescale the stream itself, so it needs one last norm.
            self.norm = make_norm(config) if config.norm == "pre" else None
            self.head = nn.Linear(width, config.vocab_size, config.has_head_bias)

        if config.tie_weights:
            # Share the head's small matrix: the N(0, 1) table would make huge logits.
            self.tokens.weight = self.head.weight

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

        x = self.tokens(ids)  # (B, T, D)
        record("tokens", x)
        if self.positions:
            positions = self.positions(torch.arange(T, device=ids.device))  # (T, D)
            record("positions", positions)
            x = x + positions  # broadcast: every sequence gets the same positions
            record("sum", x)

        mask = self.mask(T).to(x)  # (T, T)
        for block in self.blocks:
            x = block(x, mask, record)  # (B, T, D)

        if self.norm:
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
