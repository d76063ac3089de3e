"""The architecture again, sharing no code with gptcore, to check its numbers against."""

import math

import torch
from torch import nn
from torch.nn import functional as F

TORCH_NAMES = {
    "attention_norm.": "norm1.",
    "attention.qkv.": "self_attn.in_proj_",
    "attention.project.": "self_attn.out_proj.",
    "feed_forward_norm.": "norm2.",
    "feed_forward.up.": "linear1.",
    "feed_forward.down.": "linear2.",
}


class TorchGPT(nn.Module):
    """The same architecture from PyTorch's own layers."""

    def __init__(self, config):
        super().__init__()
        width = config.d_model
        self.tokens = nn.Embedding(config.vocab_size, width)
        self.positions = nn.Embedding(config.context, width)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, config.n_heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(config.n_layers)
        )
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, config.vocab_size)
        if config.tie_weights:
            self.head.weight = self.tokens.weight

    def forward(self, ids):
        x = self.tokens(ids) + self.positions(torch.arange(ids.size(1)))
        for block in self.blocks:
            x = block(x, nn.Transformer.generate_square_subsequent_mask(ids.size(1)))
        return self.head(self.norm(x))

    def attention(self, ids, layer):
        """One layer's weights as (head, query, key)."""
        mask = nn.Transformer.generate_square_subsequent_mask(ids.size(1))
        x = self.tokens(ids) + self.positions(torch.arange(ids.size(1)))
        for block in self.blocks[:layer]:
            x = block(x, mask)
        x = self.blocks[layer].norm1(x)
        attend = self.blocks[layer].self_attn
        return attend(x, x, x, attn_mask=mask, average_attn_weights=False)[1][0]


def torch_name(name):
    for ours, theirs in TORCH_NAMES.items():
        name = name.replace(ours, theirs)
    return name


def twin_of(model):
    twin = TorchGPT(model.config)
    twin.load_state_dict({torch_name(name): w for name, w in model.state_dict().items()})
    return twin


def parameter_formula(config):
    width, vocab = config.d_model, config.vocab_size
    blocks = config.n_layers * (12 * width**2 + 13 * width)
    head = vocab + (0 if config.tie_weights else vocab * width)
    return (vocab + config.context) * width + blocks + 2 * width + head


def logits_by_formula(config, weights, ids, seen=None, silenced=("", 0)):
    """Any combination of the switches, from the weights alone, with PyTorch's fused attention.

    `seen` receives what goes into and comes out of each layer.
    """
    seen = {} if seen is None else seen
    width, size, length = config.d_model, config.d_model // config.n_heads, ids.size(1)

    def linear(name, x):
        seen[name] = x, F.linear(x, weights[f"{name}.weight"], weights.get(f"{name}.bias"))
        return seen[name][1]

    def norm(name, x):
        seen[name] = x, normed(name, x)
        return seen[name][1]

    def normed(name, x):
        if config.norm_kind == "rms":
            return x / (x.square().mean(-1, keepdim=True) + 1e-5).sqrt() * weights[f"{name}.weight"]
        return F.layer_norm(x, (width,), weights[f"{name}.weight"], weights.get(f"{name}.bias"))

    def rotated(x):
        half = size // 2
        angles = [[t / 10_000 ** (i / half) for i in range(half)] for t in range(length)]
        turn = torch.polar(torch.ones(length, half), torch.tensor(angles).view(length, half))
        pairs = torch.complex(x[..., :half], x[..., half : 2 * half]) * turn
        return torch.cat((pairs.real, pairs.imag, x[..., 2 * half :]), -1)

    def attention(name, x):
        heads = linear(f"{name}.qkv", x).view(*ids.shape, -1, size).transpose(1, 2)
        q, k, v = heads.split([config.n_heads, config.kv_heads, config.kv_heads], dim=1)
        q, k = (rotated(q), rotated(k)) if config.positions == "rotary" else (q, k)
        options = {"is_causal": True, "enable_gqa": True, "scale": None if config.scaling else 1.0}
        mixed = F.scaled_dot_product_attention(q, k, v, **options)
        one_hot = torch.eye(length).expand(*k.shape[:2], -1, -1)
        shared = [t.repeat_interleave(config.n_heads // config.kv_heads, 1) for t in (k, v)]
        seen[name] = q, *shared, F.scaled_dot_product_attention(q, k, one_hot, **options)
        if name == silenced[0]:
            mixed[:, silenced[1]] = 0
        return linear(f"{name}.project", mixed.transpose(1, 2).flatten(2))

    def feed_forward(name, x):
        up = linear(f"{name}.up", x)
        gated = config.feed_forward == "gated"
        how = "tanh" if config.feed_forward == "gelu_tanh" else "none"
        return linear(
            f"{name}.down",
            F.silu(linear(f"{name}.gate", x)) * up if gated else F.gelu(up, approximate=how),
        )

    x = weights["tokens.weight"][ids]
    if config.positions == "learned":
        x = x + weights["positions.weight"][:length]
    if config.positions == "sinusoidal":
        waves = [
            [
                (math.cos if i % 2 else math.sin)(t / 10_000 ** (i // 2 * 2 / width))
                for i in range(width)
            ]
            for t in range(length)
        ]
        x = x + torch.tensor(waves) / (math.sqrt(3 * width) if config.tie_weights else 1)
    seen["stream"] = [x]
    for block in range(config.n_layers):
        for layer in (attention, feed_forward):
            name = f"blocks.{block}.{layer.__name__}"
            change = layer(name, norm(f"{name}_norm", x) if config.norm == "pre" else x)
            x = change + x * config.residuals
            x = norm(f"{name}_norm", x) if config.norm == "post" else x
            seen["stream"].append(x)
    return linear("head", norm("norm", x) if config.norm == "pre" else x)
