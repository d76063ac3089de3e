from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from gptcore import GPT, Corpus, GPTConfig, checks
from gptcore.describe import describe, trace_shapes
from gptcore.model import Attention, open_mask
from gptcore.seeding import generator
from gptcore.seq2seq import padding_mask, random_cross_attention
from gptcore.trace import attention_maps, trace
from tests.independent import parameter_formula, torch_name, twin_of
from tests.strategies import configs, seeds


@given(configs(widest=96, deepest=3, longest=32), seeds)
def test_logits_and_gradients_match_an_independent_model(config, seed):
    ours = GPT(config, seed)
    for parameter in ours.parameters():  # so that the norms are not all alike
        parameter.detach().add_(0.05 * torch.randn(parameter.shape, generator=generator(seed)))
    theirs = twin_of(ours)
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
    ours, theirs = Attention(GPTConfig(d_model=32)), nn.MultiheadAttention(32, 4, batch_first=True)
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
    assert describe(config).n_parameters == parameter_formula(config)
    assert sum(describe(config).parts.values()) == parameter_formula(config)
    x, y = corpus.batch("train", 4, config.context, seed)
    assert checks.initial_loss(model, x, y).passed

    position = data.draw(st.integers(1, config.context - 1))
    result = checks.causality(model, x[0], position)
    assert result.passed
    assert result.leak == 0
    assert not checks.causality(model.with_mask(open_mask), x[0], position).passed

    stages = trace(model, x[:3, :position]).stages
    sizes = {"B": 3, "T": position, "C": config.d_model, "F": 4 * config.d_model}
    sizes |= {"H": config.n_heads, "C/H": config.d_model // config.n_heads, "V": 65}
    assert trace_shapes(config, 3, position).stages == stages
    assert all(stage.shape == tuple(sizes[axis] for axis in stage.axes) for stage in stages)


@pytest.mark.parametrize("width", range(16, 257, 16))
def test_tying_starts_healthy_at_every_width(width, batch):
    model = GPT(GPTConfig(d_model=width, tie_weights=True))
    assert model.head.weight is model.tokens.weight
    assert 4.0 < model(*batch)[1].item() < 4.7


@given(configs(widest=64, deepest=2), seeds)
def test_weights_are_those_of_the_global_seed(config, seed):
    config = replace(config, tie_weights=False)
    width, wide = config.d_model, 4 * config.d_model
    torch.manual_seed(seed)
    layers = [nn.Embedding(65, width), nn.Embedding(config.context, width)]
    for _ in range(config.n_layers):
        sizes = ((width, 3 * width), (width, width), (width, wide), (wide, width))
        layers += [nn.Linear(*size) for size in sizes]
    expected = nn.Sequential(*layers, nn.Linear(width, 65)).parameters()
    drawn = (p for name, p in GPT(config, seed).named_parameters() if "norm" not in name)
    assert all(torch.equal(a, b) for a, b in zip(drawn, expected, strict=True))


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
