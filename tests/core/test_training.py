import math
from collections import Counter

import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from torch.testing import assert_close

from gptcore import GPT, Corpus, GPTConfig, figures, pretrained, training, views
from gptcore.assets import ASSETS
from gptcore.training import Plan, Recipe, Trainer
from gptcore.training.loop import adamw, train_on
from tests.independent import twin_of
from tests.strategies import configs, seeds, variants

SMALL = GPTConfig(d_model=16, n_heads=2, n_layers=1, context=8)


@pytest.mark.parametrize(("seed", "precision"), [(0, "auto"), (21, "float32")])
def test_the_default_recipe_reaches_its_target(seed, precision, corpus):
    assert training.train(GPTConfig(), corpus, seed=seed, precision=precision).final_loss <= 1.88


def test_plain_adamw_gives_the_class_notes_loss(corpus):
    run = training.train(GPTConfig(), corpus, optimizer="adamw")
    assert run.final_loss == approx(2.185, abs=0.01)


@settings(max_examples=8)
@given(configs(widest=128, deepest=4), seeds)
def test_the_recipe_is_stable(config, seed):
    trainer = Trainer(Plan(config, Recipe(), seed), Corpus.tiny_shakespeare())
    assert next(run for run in trainer.steps() if run.step == 30).val_losses[-1] < 3.0


@given(variants(), seeds, st.sampled_from(["fast", "adamw"]))
def test_a_run_starts_from_the_untrained_model_and_moves_all_of_it(config, seed, optimizer):
    corpus, untrained = Corpus.tiny_shakespeare(), GPT(config, seed)
    recipe = Recipe(optimizer=optimizer, weight_decay=0, precision="float32")
    trainer = Trainer(Plan(config, recipe, seed), corpus)
    assert_close(trainer.model.state_dict(), untrained.state_dict(), atol=0, rtol=0)
    run = next(run for run in trainer.steps() if run.step == 3)
    first = untrained(*corpus.batch("train", 16, config.context, seed))[1].item()
    assert run.losses[0] == approx(first)
    trained = trainer.model.state_dict()
    assert not [name for name, w in untrained.state_dict().items() if w.equal(trained[name])]


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("width", "layers", "steps"), [(16, 1, 50), (128, 6, 5000)])
def test_the_rates_shown_are_the_rates_used_at_any_size(width, layers, steps, tied):
    model = views.ModelSettings(width=width, layers=layers, tied=tied)
    view = views.Training(model, lr=0.1, steps=steps, started=False)
    groups = Trainer(view.plan, model.corpus).optimizer.param_groups
    shown = [float(fact.value.split()[0]) for fact in view.chart().facts[:-1]]
    assert shown == approx([group["lr"] for group in groups])
    assert shown == approx([0.1, 0.025 if tied else 0.125, 0.025, 0.03])


@pytest.mark.parametrize("optimizer", ["fast", "adamw"])
def test_a_run_that_is_put_down_and_picked_up_ends_the_same(optimizer, corpus):
    short = Corpus(corpus.ids[:5000], corpus.vocabulary, "short")
    plan = Plan(SMALL, Recipe(optimizer=optimizer, steps=30, dropout=0.2, schedule="cosine"))
    first, second, whole = (Trainer(plan, short) for _ in range(3))
    halfway = next(run for run in first.steps() if run.step == 13)
    second.pick_up(halfway, safetensors.torch.load(safetensors.torch.save(first.tensors())))
    assert list(second.steps())[-1] == list(whole.steps())[-1]
    assert_close(second.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)


def test_dropout_is_on_in_training_and_only_there(corpus):
    state = torch.get_rng_state()
    plain, dropped = (training.train(SMALL, corpus, 1, dropout=p) for p in (0, 0.5))
    assert plain.losses[0] != dropped.losses[0]
    assert plain.val_losses[0] == dropped.val_losses[0]
    assert dropped.final_loss == training.validation_loss(dropped.model, corpus)
    assert torch.equal(state, torch.get_rng_state())


def test_a_diverged_run_is_a_result(corpus):
    run = training.train(SMALL, corpus, 20, optimizer="adamw", lr=1e12)
    assert run.diverged
    assert figures.training(run).finding.startswith("Diverged")


def test_the_figure_and_its_table_end_at_the_headline(corpus):
    run = training.train(SMALL, corpus, 20)
    chart = figures.training(run)
    assert f"{chart.table().iloc[-1, -1]:.3f};" in chart.finding
    assert 0 < chart.layout["yaxis"]["range"][0] < min(run.bigram_loss, run.final_loss)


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
