"""The figures in the class notes."""

import hashlib

import pytest
from pytest import approx

from gptcore import GPT, GPTConfig, checks
from gptcore.assets import ASSETS
from gptcore.checks.memorising import entropy_floor
from gptcore.sampling import generate, predict
from gptcore.seq2seq import random_cross_attention
from gptcore.trace import trace


def test_corpus(corpus):
    digest = hashlib.sha256((ASSETS / "tinyshakespeare.txt").read_bytes()).hexdigest()
    assert digest == "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"
    assert (len(corpus), corpus.vocab_size) == (1_115_394, 65)
    assert (len(corpus.split("train")), len(corpus.split("val"))) == (1_003_854, 111_540)


@pytest.mark.parametrize(("tied", "count"), [(False, 162_561), (True, 158_401)])
def test_parameters(tied, count):
    assert sum(p.numel() for p in GPT(GPTConfig(tie_weights=tied)).parameters()) == count


def test_shapes(model, batch):
    stream = (4, 64, 64)
    expected = [(4, 64), stream, (64, 64), *[stream] * 5, (4, 64, 65)]
    assert [stage.shape for stage in trace(model, batch[0]).overview()] == expected


def test_initial_loss(model, batch):
    result = checks.initial_loss(model, *batch)
    assert (result.loss, result.expected, result.logit_std) == approx(
        (4.301, 4.174, 0.582), abs=1e-3
    )
    assert model(*batch)[1].item() == approx(result.loss)
    assert result.passed


def test_top_five(model, batch, corpus):
    x, y = batch
    result = predict(model, x[0, :11], 5, actual=y[0, 10])
    assert corpus.decode(result.seen) == "t, for his "
    assert corpus.decode([*result.top, result.actual]) == "hA!usp"
    shares = [result.probabilities[token] for token in (*result.top, result.actual)]
    assert shares == approx([0.052, 0.036, 0.036, 0.034, 0.033, 0.013], abs=6e-4)


def test_causality(model, batch):
    result = checks.causality(model, batch[0][0], position=40)
    assert result.passed
    assert set(result.changes[:40]) == {0}
    assert min(result.changes[40:]) == approx(8.28e-3, rel=0.01)
    assert max(result.changes) == result.changes[40] == approx(1.36, abs=0.01)


def test_overfit(model, corpus):
    x, y = corpus.batch("train", 8, 64, seed=1)
    result = checks.overfit(model, x, y, steps=300, unseen=corpus.batch("val", 8, 64, seed=2))
    assert [result.losses[i] for i in (0, 99, 299)] == approx([4.301, 0.010, 0.007], abs=6e-4)
    assert result.unseen.loss == approx(7.281, abs=0.01)
    assert (result.passed, result.passed_at, result.floor) == (True, 46, approx(0.0064, abs=1e-4))


def test_floor_of_many_short_windows(corpus):
    assert entropy_floor(*corpus.batch("train", 32, 8, seed=1)) == approx(0.118, abs=1e-3)


def test_untrained_sample(model, corpus):
    text = corpus.decode(generate(model, corpus.encode("ROMEO:\n"), 120, seed=0))
    assert text.startswith("t3ZrjmhPkq ARxLsX?tUWHoHcG")
    assert text.endswith("KypMrWwXkMvRJjRc")


def test_cross_attention():
    result = random_cross_attention(64, 4, 10, 7)
    assert (result.shapes["output"], result.shapes["averaged"]) == ((1, 7, 64), (1, 7, 10))
    assert result.weights.sum(axis=-1) == approx(1, abs=1e-6)
