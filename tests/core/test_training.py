import math
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from pytest import approx
from torch.testing import assert_close

from gptcore import Corpus, GPTConfig, pretrained, training
from gptcore.assets import ASSETS
from gptcore.training.loop import adamw, train_on
from tests.independent import twin_of
from tests.strategies import configs, seeds


@pytest.mark.parametrize("seed", [0, 21])
def test_the_default_recipe_reaches_its_target(seed, corpus):
    assert training.train(GPTConfig(), corpus, seed=seed).final_loss <= 1.88


@settings(max_examples=8)
@given(configs(widest=128, deepest=4), seeds)
def test_the_recipe_is_stable(config, seed):
    run = training.train_steps(config, Corpus.tiny_shakespeare(), seed=seed)
    progress = next(p for p in run if p.step == 25)
    assert progress.val_losses[-1] < 3.0


def test_training_never_reads_the_validation_split():
    shared, config = "the cat sat on the mat. " * 90, GPTConfig(11, 16, 2, 1, 8)
    texts = [
        shared + ending * 10 for ending in ("the cat sat on the mat. ", "the mat sat on the cat. ")
    ]
    first, second = (training.train(config, Corpus.from_text(text), 10) for text in texts)
    assert first.losses == second.losses
    assert first.final_loss != second.final_loss


def test_without_the_mask_the_loss_is_too_good(corpus):
    assert training.train(GPTConfig(), corpus, 200, causal=False).final_loss < 0.5


def test_the_loop_learns_as_a_plain_loop_on_an_independent_model_does(model, corpus):
    batches = [corpus.batch("train", 7, 64, seed) for seed in range(4)]
    plain, expected = twin_of(model), []
    optimizer = torch.optim.AdamW(plain.parameters(), 3e-3)
    for x, y in batches:
        optimizer.zero_grad()
        (loss := torch.nn.functional.cross_entropy(plain(x).transpose(1, 2), y)).backward()
        optimizer.step()
        expected.append(loss.item())
    assert list(train_on(model, batches, adamw(model, 3e-3))) == approx(expected, abs=1e-4)
    assert_close(model.head.weight, plain.head.weight, atol=1e-4, rtol=0)


def test_validation_covers_every_character(model, corpus):
    short = Corpus(corpus.ids[:2000], corpus.vocabulary, "short")
    ids = short.split("val").long()
    windows = [ids[None, i : i + 65] for i in range(0, len(ids) - 1, 64)]
    total = sum(model(w[:, :-1], w[:, 1:])[1].item() * (w.numel() - 1) for w in windows)
    assert training.validation_loss(model, short) == approx(total / (len(ids) - 1))


def test_bigram_loss(corpus):
    train, val = (corpus.split(name).tolist() for name in ("train", "val"))
    pairs, firsts = Counter(zip(train, train[1:], strict=False)), Counter(train[:-1])
    each = [
        math.log((firsts[a] + 65) / (pairs[a, b] + 1)) for a, b in zip(val, val[1:], strict=False)
    ]
    assert training.bigram_loss(corpus) == approx(sum(each) / len(each))


def test_shipped_stages(corpus):
    losses = [
        training.validation_loss(pretrained.load_stage(s)[0], corpus) for s in pretrained.STAGES
    ]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] <= 1.60
    assert sum(file.stat().st_size for file in (ASSETS / "weights").iterdir()) < 5_000_000
