import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from gptcore.sampling import Sampler, generate, predict

LOGITS = torch.tensor([0.1, 0.5, 0.25, 0.15]).log()


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (Sampler(), [0.1, 0.5, 0.25, 0.15]),
        (Sampler(temperature=0), [0, 1, 0, 0]),
        (Sampler(temperature=0.5), [p * p / 0.345 for p in (0.1, 0.5, 0.25, 0.15)]),
        (Sampler(top_k=2), [0, 2 / 3, 1 / 3, 0]),
        (Sampler(top_p=0.8), [0, 5 / 9, 2.5 / 9, 1.5 / 9]),
        (Sampler(top_p=0.01), [0, 1, 0, 0]),
    ],
)
def test_probabilities(sampler, expected):
    assert sampler.probabilities(LOGITS).tolist() == approx(expected, abs=1e-6)


@given(st.floats(0, 100), st.integers(1, 4), st.floats(0.001, 1))
def test_probabilities_always_sum_to_one(temperature, k, p):
    assert Sampler(temperature, k, p).probabilities(LOGITS).sum().item() == approx(1, abs=1e-5)


def test_greedy_ignores_the_seed(model, corpus):
    texts = {tuple(generate(model, corpus.encode("A"), 70, Sampler(0), seed)) for seed in (0, 1)}
    assert len(texts) == 1


def test_bad_input(model, corpus):
    for attempt, message in (
        (lambda: generate(model, corpus.encode(""), 5), "prompt is empty"),
        (lambda: predict(model, corpus.encode("a"), k=66), "vocabulary of 65"),
        (lambda: predict(model, corpus.encode("a" * 65)), "65 tokens"),
        (lambda: Sampler(temperature=-1), "temperature"),
        (lambda: Sampler(top_p=0), "Top-p"),
        (lambda: Sampler().probabilities(LOGITS * torch.nan), "NaN"),
    ):
        with pytest.raises(ValueError, match=message):
            attempt()
