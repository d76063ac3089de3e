"""An ordinary PyTorch GPT, sharing no code with gptcore."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TEXT = Path(__file__).parents[2] / "assets" / "tinyshakespeare.txt"


def load_text() -> tuple[list[str], Tensor, Tensor]:
    text = TEXT.read_text()
    characters = sorted(set(text))
    index = {c: i for i, c in enumerate(characters)}
    ids = torch.tensor([index[c] for c in text])
    cut = int(0.9 * len(ids))
    return characters, ids[:cut], ids[cut:]


def batch(ids: Tensor, size: int, context: int, seed: int) -> tuple[Tensor, Tensor]:
    starts = torch.randint(
        len(ids) - context - 1, (size,), generator=torch.Generator().manual_seed(seed)
    )
    windows = torch.stack([ids[start : start + context + 1] for start in starts.tolist()])
    return windows[:, :-1], windows[:, 1:]


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, bias: bool) -> None:
        super().__init__()
        self.heads = heads
        self.ln1, self.ln2 = nn.LayerNorm(width, bias=bias), nn.LayerNorm(width, bias=bias)
        self.qkv, self.out = nn.Linear(width, 3 * width, bias), nn.Linear(width, width, bias)
        self.up, self.down = nn.Linear(width, 4 * width, bias), nn.Linear(4 * width, width, bias)

    def heads_of(self, x: Tensor) -> list[Tensor]:
        parts = self.qkv(self.ln1(x)).chunk(3, dim=-1)
        return [part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts]

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.heads_of(x)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.ln2(x))))


class PlainGPT(nn.Module):
    def __init__(
        self, width: int = 64, heads: int = 4, layers: int = 3, context: int = 64, bias: bool = True
    ) -> None:
        super().__init__()
        self.context = context
        self.tokens, self.positions = nn.Embedding(65, width), nn.Embedding(context, width)
        self.layers = nn.ModuleList(Layer(width, heads, bias) for _ in range(layers))
        self.ln, self.head = nn.LayerNorm(width, bias=bias), nn.Linear(width, 65, bias)

    def embed(self, ids: Tensor) -> Tensor:
        return self.tokens(ids) + self.positions(torch.arange(ids.size(1)))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.embed(ids)
        for layer in self.layers:
            x = layer(x)
        return self.head(self.ln(x))

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(self(x).flatten(0, 1), y.flatten())


def overfit(model: PlainGPT, x: Tensor, y: Tensor, steps: int = 300) -> list[float]:
    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=3e-3), []
    for _ in range(steps):
        loss = model.loss(x, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


@torch.no_grad()
def generate(model: PlainGPT, ids: Tensor, length: int) -> Iterator[int]:
    rng = torch.Generator().manual_seed(0)
    for _ in range(length):
        probabilities = model(ids[None, -model.context :])[0, -1].softmax(dim=-1)
        ids = torch.cat((ids, torch.multinomial(probabilities, 1, generator=rng)))
        yield int(ids[-1])
