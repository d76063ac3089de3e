from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from gptcore import GPT, Corpus, GPTConfig, checks
from gptcore.model import Attention, open_mask
from gptcore.seeding import generator
from gptcore.seq2seq import padding_mask, random_cross_attention
from gptcore.trace import attention_maps, stage_names, trace
from tests.strategies import configs, seeds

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


def torch_name(name):
    for ours, theirs in TORCH_NAMES.items():
        name = name.replace(ours, theirs)
    return name


@given(configs(widest=96, deepest=3, longest=32), seeds)
def test_logits_and_gradients_match_an_independent_model(config, seed):
    ours, theirs = GPT(config, seed), TorchGPT(config)
    for parameter in ours.parameters():  # so that the norms are not all alike
        parameter.detach().add_(0.05 * torch.randn(parameter.shape, generator=generator(seed)))
    theirs.load_state_dict({torch_name(name): w for name, w in ours.state_dict().items()})
    x, y = Corpus.tiny_shakespeare().batch("train", 3, config.context, seed)
    logits, loss = ours(x, y)
    expected = theirs(x)
    assert_close(logits, expected, atol=1e-4, rtol=1e-4)
    loss.backward()
    nn.functional.cross_entropy(expected.transpose(1, 2), y).backward()
    for name, parameter in ours.named_parameters():
        assert_close(
            parameter.grad, theirs.get_parameter(torch_name(name)).grad, atol=1e-5, rtol=1e-3
        )


def test_cross_attention_matches_pytorch():
    ours, theirs = Attention(32, 4, generator(0)), nn.MultiheadAttention(32, 4, batch_first=True)
    renamed = {
        k.replace("qkv.", "in_proj_").replace("project", "out_proj"): w
        for k, w in ours.state_dict().items()
    }
    theirs.load_state_dict(renamed)
    source, target = (torch.randn(2, n, 32, generator=generator(n)) for n in (10, 7))
    padding = torch.arange(10) >= torch.tensor([[10], [6]])
    expected, _ = theirs(target, source, source, key_padding_mask=padding)
    assert_close(ours(target, padding_mask(padding), source), expected)


@given(configs(), seeds, st.data())
def test_rules_that_hold_for_all_settings(config, seed, data):
    model, corpus = GPT(config, seed), Corpus.tiny_shakespeare()
    assert sum(p.numel() for p in model.parameters()) == config.n_parameters
    x, y = corpus.batch("train", 4, config.context, seed)
    assert checks.initial_loss(model, x, y).passed

    position = data.draw(st.integers(1, config.context - 1))
    result = checks.causality(model, x[0], position)
    assert result.passed
    assert result.leak == 0
    assert not checks.causality(model.with_mask(open_mask), x[0], position).passed

    stages = trace(model, x[:3, :position]).stages
    sizes = {"B": 3, "T": position, "C": config.d_model, "4C": 4 * config.d_model}
    sizes |= {"H": config.n_heads, "D": config.head_size, "V": 65}
    assert [stage.name for stage in stages] == stage_names(config.n_layers)
    assert all(stage.shape == tuple(sizes[axis] for axis in stage.axes) for stage in stages)


@pytest.mark.parametrize("width", range(16, 257, 16))
def test_tying_starts_healthy_at_every_width(width, batch):
    model = GPT(GPTConfig(d_model=width, tie_weights=True))
    assert model.head.weight is model.tokens.weight
    assert 4.0 < model(*batch)[1].item() < 4.7


def test_last_only_gives_the_last_row(model, batch):
    assert_close(model(batch[0], last_only=True)[0], model(batch[0])[0][:, -1:])


def test_models_built_at_once_are_equal_and_leave_the_global_seed_alone():
    before = torch.get_rng_state()
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda _: GPT(GPTConfig(), seed=7), range(8)))
    assert all(torch.equal(m.head.weight, models[0].head.weight) for m in models)
    assert torch.equal(before, torch.get_rng_state())


def test_attention_maps_mark_masked_cells(model, batch):
    maps = attention_maps(model, batch[0][0, :9])
    assert (np.isnan(maps) == np.triu(np.ones((9, 9), bool), 1)).all()
    assert np.nansum(maps, axis=-1) == pytest.approx(1, abs=1e-6)
    assert (attention_maps(model.with_mask(open_mask), batch[0][0, :9]) > 0).all()


def test_padding_gets_no_weight():
    weights = random_cross_attention(padding=3).weights
    assert not weights[..., 7:].any()
    assert weights.sum(axis=-1) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: GPTConfig(d_model=64, n_heads=5), "64 is not divisible by 5"),
        (lambda: GPTConfig(n_layers=0), "n_layers"),
        (lambda: GPTConfig(d_model=64.0), "d_model"),
        (lambda: GPT(GPTConfig(), seed=-1), "seed"),
        (
            lambda: GPT(GPTConfig())(torch.zeros(1, 65, dtype=torch.long)),
            "65 tokens.*context is 64",
        ),
        (lambda: GPT(GPTConfig())(torch.zeros(5, dtype=torch.long)), "batch, length"),
        (lambda: random_cross_attention(padding=10), "must leave one"),
    ],
)
def test_bad_input_names_the_cause(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
