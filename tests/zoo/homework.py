"""A GPT as a student might write it, in steps small enough to get wrong one at a time."""

import math

import torch
from torch import nn
from torch.nn import functional as F

V, C, H, T = 65, 64, 4, 64


def future(length, offset=1):
    return torch.ones(length, length, dtype=torch.bool).triu(offset)


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.wq, self.wk, self.wv, self.wo = (nn.Linear(C, C) for _ in range(4))

    def split(self, x):
        return x.view(*x.shape[:2], H, -1).transpose(1, 2)

    def score(self, q, k):
        return q @ k.transpose(-1, -2) / math.sqrt(C // H)

    def hide(self, scores):
        return scores.masked_fill(future(scores.size(-1)), -math.inf)

    def weigh(self, scores):
        return self.hide(scores).softmax(-1)

    def attend(self, q, k, v):
        return self.weigh(self.score(q, k)) @ v

    def join(self, x):
        return x.transpose(1, 2).flatten(2)

    def forward(self, x):
        return self.wo(
            self.join(self.attend(*(self.split(w(x)) for w in (self.wq, self.wk, self.wv))))
        )


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(C, 4 * C), nn.Linear(4 * C, C)

    def forward(self, x):
        return self.b(F.gelu(self.a(x)))


class Layer(nn.Module):
    mixer, network = Mixer, Net

    def __init__(self):
        super().__init__()
        self.n1, self.mix, self.n2, self.net = (
            self.norm(),
            self.mixer(),
            self.norm(),
            self.network(),
        )

    def norm(self):
        return nn.LayerNorm(C)

    def forward(self, x):
        x = x + self.mix(self.n1(x))
        return x + self.net(self.n2(x))


class Homework(nn.Module):
    layer = Layer

    def __init__(self):
        super().__init__()
        self.tok, self.pos, self.stack = nn.Embedding(V, C), nn.Embedding(T, C), self.layers()
        self.last, self.out = nn.LayerNorm(C), nn.Linear(C, V)
        self.finish()

    def layers(self):
        return nn.ModuleList(self.layer() for _ in range(2))

    def finish(self):
        pass

    def embed(self, ids):
        return self.tok(ids) + self.pos.weight[: ids.size(1)]

    def body(self, x):
        for layer in self.stack:
            x = layer(x)
        return x

    def head(self, x):
        return self.out(self.last(x))

    def loss(self, logits, targets):
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def forward(self, ids, targets=None):
        logits = self.head(self.body(self.embed(ids)))
        return logits, None if targets is None else self.loss(logits, targets)


def rewritten(mixer=None, net=None, layer=None, **model):
    """Homework with some methods replaced."""
    parts = {
        "mixer": type("Mixer", (Mixer,), mixer or {}),
        "network": type("Net", (Net,), net or {}),
    }
    return type(
        "Homework", (Homework,), model | {"layer": type("Layer", (Layer,), parts | (layer or {}))}
    )


NO_TABLE = {"finish": lambda self: delattr(self, "pos"), "embed": lambda self, ids: self.tok(ids)}


def turned(x):
    """Rotary positions, on neighbouring columns."""
    angles = torch.arange(x.size(-2))[:, None] * 100 ** -torch.linspace(0, 1, x.size(-1) // 2)
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)).contiguous())
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(-2)


class FromTorch(nn.Module):
    def __init__(self, batch_first=True, masked=True):
        super().__init__()
        self.tok, self.pos, self.out = nn.Embedding(V, C), nn.Embedding(T, C), nn.Linear(C, V)
        self.layer = nn.TransformerEncoderLayer(C, H, 2 * C, batch_first=batch_first)
        self.stack = nn.TransformerEncoder(self.layer, 2, enable_nested_tensor=False)
        self.masked, self.axis = masked, int(batch_first)

    def forward(self, ids):
        x = self.tok(ids) + self.pos(torch.arange(ids.size(1)))
        return self.out(self.stack(x, future(x.size(self.axis)) if self.masked else None))


class NanoStyle(nn.Module):
    """nanoGPT's habits: fused attention, small tied weights, and the last logits alone."""

    class Block(nn.Module):
        def __init__(self, bias):
            super().__init__()
            self.ln_1, self.ln_2 = nn.LayerNorm(C, bias=bias), nn.LayerNorm(C, bias=bias)
            self.c_attn, self.c_proj = nn.Linear(C, 3 * C, bias), nn.Linear(C, C, bias)
            self.mlp = nn.Sequential(
                nn.Linear(C, 4 * C, bias), nn.GELU(), nn.Linear(4 * C, C, bias), nn.Dropout(0.2)
            )

        def forward(self, x):
            qkv = self.c_attn(self.ln_1(x)).unflatten(-1, (3, H, -1)).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(*qkv, None, 0.2 * self.training, is_causal=True)
            x = x + self.c_proj(mixed.transpose(1, 2).flatten(2))
            return x + self.mlp(self.ln_2(x))

    def __init__(self, bias=True):
        super().__init__()
        self.wte, self.wpe = nn.Embedding(V, C), nn.Embedding(T, C)
        self.h = nn.Sequential(self.Block(bias), self.Block(bias), nn.LayerNorm(C, bias=bias))
        self.lm_head = nn.Linear(C, V, bias=False)
        self.wte.weight = self.lm_head.weight
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02)

    def forward(self, idx, targets=None):
        x = self.h(self.wte(idx) + self.wpe(torch.arange(idx.size(1))))
        if targets is None:
            return self.lm_head(x[:, [-1]]), None
        logits = self.lm_head(x)
        return logits, F.cross_entropy(logits.flatten(0, 1), targets.view(-1), ignore_index=-1)


class MinStyle(Layer):
    """minGPT's habits: a lambda that holds its layers, and GELU by tanh, written out."""

    def __init__(self):
        super().__init__()
        net = self.net

        def bend(x):
            return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))

        self.call = lambda x: net.b(bend(net.a(x)))

    def forward(self, x):
        x = x + self.mix(self.n1(x))
        return x + self.call(self.n2(x))


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.key, self.query, self.value = (nn.Linear(C, C // H, bias=False) for _ in range(3))

    def forward(self, x):
        k, q = self.key(x), self.query(x)
        scores = (q @ k.mT * k.size(-1) ** -0.5).masked_fill(future(x.size(1)), -math.inf)
        self.latest = scores.softmax(-1)
        return self.latest @ self.value(x)


class HeadByHead(nn.Module):
    def __init__(self, heads=lambda: nn.ModuleList(Head() for _ in range(H))):
        super().__init__()
        self.heads, self.out = heads(), nn.Linear(C, C)

    def forward(self, x):
        return self.out(torch.cat([head(x) for head in self.heads], -1))


class OwnNorm(nn.Module):
    def __init__(self, power=0.5, axis=-1):
        super().__init__()
        self.gain, self.shift = nn.Parameter(torch.ones(C)), nn.Parameter(torch.zeros(C))
        self.power, self.axis = power, axis

    def forward(self, x):
        spread = (x.var(self.axis, correction=0, keepdim=True) + 1e-5) ** self.power
        return (x - x.mean(self.axis, keepdim=True)) / spread * self.gain + self.shift
