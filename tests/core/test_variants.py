"""The model taken apart."""

import pytest
import torch
from hypothesis import given, settings
from torch.testing import assert_close

from gptcore import GPT, Corpus, GPTConfig, checks, signals, views
from gptcore.config import PRESETS
from gptcore.seeding import generator
from tests.drawings import labels_of
from tests.independent import logits_by_formula, twin_of
from tests.strategies import seeds, variants


@settings(max_examples=60)
@given(variants(), seeds)
def test_every_combination_matches_its_formula_and_cannot_see_the_future(config, seed):
    model, (x, _) = GPT(config, seed), Corpus.tiny_shakespeare().batch("train", 2, config.context)
    for parameter in model.parameters():  # so that the norms are not all alike
        parameter.detach().add_(0.05 * torch.randn(parameter.shape, generator=generator(seed)))
    weights = model.state_dict()
    assert_close(model(x)[0], logits_by_formula(config, weights, x), atol=2e-3, rtol=2e-3)
    assert any(name.endswith("bias") for name in weights) == config.biases
    assert checks.causality(model, x[0]).leak == 0


@settings(max_examples=10)
@given(variants())
def test_every_page_draws_every_combination(config):
    model = views.ModelSettings.of(config)
    plain = (views.Diagram, views.Tying, views.Shapes, views.BlockShapes, views.Values)
    plain += (views.NextCharacter, views.OneEdit, views.EveryEdit, views.AllHeads, views.Signals)
    chosen = [kind(model) for kind in plain] + [
        views.Parameters(model, pinned=views.ModelSettings()),
        views.Generate(model, length=20),
        views.Overfit(model, steps=10),
        views.Mystery(model, case=3, check2=True),
    ]
    charts = [view.chart() for view in chosen]
    assert all(chart.finding and len(chart.table()) for chart in charts)
    count = sum(p.numel() for p in GPT(config).parameters())
    assert f"{count:,} parameters" in charts[0].finding
    assert charts[-4].table().current.sum() == count

    labels = labels_of(charts[0])
    assert labels.count({"layer": "Norm", "rms": "RMS"}[config.norm_kind]) == 2 * (
        config.norm != "none"
    )
    assert ("Final" in labels) == (config.norm == "pre")
    assert charts[0].svg.count("<circle") == 2 * config.residuals + (
        config.positions in ("learned", "sinusoidal")
    )
    for words, shown in (
        ("rotated", config.positions == "rotary"),
        ("not scaled", not config.scaling),
        ("gate", config.feed_forward == "gated"),
        ("shared", config.n_kv_heads is not None),
    ):
        assert any(words in label for label in labels) == shown


def test_the_presets_can_be_shown_and_bad_switches_are_named():
    assert all(views.ModelSettings.of(config).config == config for config in PRESETS.values())
    with pytest.raises(ValueError, match="norm must be 'pre' or 'post' or 'none', not 'batch'"):
        GPTConfig(norm="batch")


def test_signal_sizes(model, batch):
    twin, (x, y) = twin_of(model), batch
    streams = [twin.tokens(x) + twin.positions.weight]
    for block in twin.blocks:
        streams.append(block(streams[-1], torch.nn.Transformer.generate_square_subsequent_mask(64)))
    loss = torch.nn.functional.cross_entropy(twin.head(twin.norm(streams[-1])).mT, y)
    plotted = views.Signals().chart().data
    for trace, tensors in zip(plotted, (streams, torch.autograd.grad(loss, streams)), strict=True):
        assert trace["y"] == pytest.approx([t.square().mean().sqrt().item() for t in tensors], 1e-3)


def test_sharpness_follows_the_spread_of_the_scores():
    """Default weights give q and k a variance of 1/3 each, so a score's is head size / 9."""
    unscaled, scaled, _ = views.Sharpness().chart().data
    noise = torch.randn(4000, 64, generator=generator(0))
    for size, sharp, flat in list(zip(signals.HEAD_SIZES, unscaled["y"], scaled["y"], strict=True))[
        5:
    ]:
        expected = [(noise * s / 3).softmax(-1).amax(-1).mean().item() for s in (size**0.5, 1)]
        assert [sharp, flat] == pytest.approx(expected, rel=0.15)
