"""An encoder-decoder made from the same blocks, and cross-attention on its own."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gptcore.config import GPTConfig, require_whole
from gptcore.model import Attention, Block, FeedForward, causal_mask
from gptcore.recording import Record, ignore
from gptcore.seeding import Seeded

PAD = 0


def padding_mask(is_padding: Tensor) -> Tensor:
    """From (B, S) flags to a mask that hides those source positions from every head and query."""
    return torch.where(is_padding, -torch.inf, 0.0)[:, None, None, :]  # (B, 1, 1, S)


class DecoderBlock(nn.Module):
    """A block with one more addition, which reads the encoder's output."""

    def __init__(self, config: GPTConfig) -> None:
        super().__init__()
        width = config.d_model
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.self_attention = Attention(config)
        self.cross_attention = Attention(config)
        self.feed_forward = FeedForward(width, 4 * width)

    def forward(self, x: Tensor, source: Tensor, source_mask: Tensor, record: Record) -> Tensor:
        def record_own(point: str, tensor: Tensor) -> None:
            record(f"own {point}", tensor)

        x = x + self.self_attention(self.norms[0](x), causal_mask(x.size(1)), None, record_own)
        # Queries come from the target; keys and values come from the source.
        x = x + self.cross_attention(self.norms[1](x), source_mask, source, record)
        return x + self.feed_forward(self.norms[2](x), record)


class ClassifierHead(nn.Module):
    """What an encoder-only model ends in: one answer for the whole text."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, classes)

    def forward(self, memory: Tensor, record: Record = ignore) -> Tensor:
        pooled = memory.mean(dim=1)  # (B, S, D) → (B, D)
        record("pooled", pooled)
        return self.linear(pooled)  # (B, classes)


class EncoderDecoder(nn.Module):
    """One encoder block and one decoder block."""

    def __init__(
        self, source_vocab: int, target_vocab: int, length: int, width: int, heads: int, seed: int
    ) -> None:
        super().__init__()
        config = GPTConfig(d_model=width, n_heads=heads)
        with Seeded(seed):
            self.source_tokens = nn.Embedding(source_vocab, width)
            self.source_positions = nn.Embedding(length, width)
            self.target_tokens = nn.Embedding(target_vocab, width)
            self.target_positions = nn.Embedding(length, width)
            self.encoder = Block(config)
            self.encoder_norm = nn.LayerNorm(width)
            self.decoder = DecoderBlock(config)
            self.decoder_norm = nn.LayerNorm(width)
            self.head = nn.Linear(width, target_vocab)

    def forward(self, source: Tensor, target: Tensor, record: Record = ignore) -> Tensor:
        mask = padding_mask(source == PAD)  # no causal mask: the encoder reads both ways
        memory = self.source_tokens(source) + self.source_positions.weight[: source.size(1)]
        memory = self.encoder_norm(self.encoder(memory, mask))  # (B, S, D)
        record("memory", memory)

        x = self.target_tokens(target) + self.target_positions.weight[: target.size(1)]
        x = self.decoder(x, memory, mask, record)  # (B, T, D)
        return self.head(self.decoder_norm(x))  # (B, T, V)


@dataclass(frozen=True, eq=False)
class RandomCrossAttention:
    weights: NDArray[np.float32]  # (heads, target, source)
    padding: int
    shapes: dict[str, tuple[int, ...]]


@torch.inference_mode()
def random_cross_attention(
    width: int = 64,
    heads: int = 4,
    source_length: int = 10,
    target_length: int = 7,
    padding: int = 0,
    seed: int = 0,
) -> RandomCrossAttention:
    """Untrained attention from random target vectors to random source vectors."""
    config = GPTConfig(d_model=width, n_heads=heads)
    require_whole("The source length", source_length, 1)
    require_whole("The target length", target_length, 1)
    require_whole("Padding, which must leave one source position,", padding, 0, source_length - 1)
    with Seeded(seed) as stream:
        attention = Attention(config)
    source = torch.randn(1, source_length, width, generator=stream.rng)
    target = torch.randn(1, target_length, width, generator=stream.rng)
    mask = padding_mask(torch.arange(source_length)[None] >= source_length - padding)

    seen: dict[str, Tensor] = {}
    output = attention(target, mask, source, seen.__setitem__)
    weights = seen["weights"]
    tensors = {"source": source, "target": target, "weights": weights}
    tensors |= {"averaged": weights.mean(dim=1), "output": output}
    shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    return RandomCrossAttention(weights[0].numpy(), padding, shapes)
