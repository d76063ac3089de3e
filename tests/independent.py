"""The architecture again, sharing no code with gptcore, to check its numbers against."""

import torch
from torch import nn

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
