"""Over random settings, each sentence must hold for the numbers drawn beside it."""

import re

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from gptcore import faults, views
from gptcore.figures.theme import MODEL
from gptcore.results import CHECKS
from gptcore.views.learning import LEARNING_RATES
from tests.drawings import labels_of
from tests.strategies import configs, seeds, variants

TINY = views.ModelSettings(width=16, layers=1, heads=2, context=16)
small = st.builds(views.ModelSettings.of, configs(widest=32, deepest=2, longest=12), seeds)


def named(chart, name):
    return next((trace for trace in chart.data if trace.get("name") == name), {"x": [], "y": []})


def assert_overfit_claims(sentence, losses):
    for value, step in re.findall(r"([\d.e+]+) at step (\d+)", sentence.split("infinite")[0]):
        assert float(value) == approx(losses[int(step) - 1], rel=0.05, abs=1e-3)
    if climb := re.search(r"climbed from ([\d.]+) at step \d+ to ([\d.e+]+)", sentence):
        assert float(climb[2]) > float(climb[1])
    if "Not memorised" in sentence:
        assert min(losses) >= 0.05


@given(small, st.sampled_from(LEARNING_RATES), st.sampled_from([10, 40, 120]))
@example(TINY, 1.0, 300)
@example(TINY, 1e-4, 300)
def test_the_overfit_sentence(model, lr, steps):
    chart = views.Overfit(model, lr=lr, steps=steps).chart()
    assert_overfit_claims(chart.finding, named(chart, "the batch")["y"])
    if lr <= 1e-4:
        assert f"learning rate of {lr:g} may be too low" in chart.finding
    if trend := re.search(r"Unseen text (rose|fell)", chart.finding):
        first, *_, last = named(chart, "unseen batch")["y"]
        assert (last > first) == (trend[1] == "rose")


@given(configs(widest=64, longest=64), seeds, st.sampled_from(["no-mask", "mask-off-by-one"]))
def test_the_count_of_leaks_is_the_count_of_crosses(config, seed, fault):
    chart = views.PlantedFault(views.ModelSettings.of(config, seed), fault=fault).figure()
    counted = int(re.search(r"changes (\d+) of", chart.finding)[1])
    assert counted == len(named(chart, "leaked")["x"])
    assert fault == "no-mask" or counted <= config.n_layers


@settings(max_examples=12)
@given(small, st.sampled_from(faults.FULL_CASES), st.lists(st.booleans(), min_size=4, max_size=4))
@example(views.ModelSettings(width=32, layers=3, context=8), 3, [False, False, True, False])
def test_a_mystery_speaks_only_of_the_checks_that_were_run(model, case, switches):
    view = views.Mystery(model, case=case, **{f"check{n}": on for n, on in enumerate(switches, 1)})
    chart = view.chart()
    headings = " ".join(note["text"] for note in chart.layout["annotations"])
    for check, on in zip(CHECKS, switches, strict=False):
        claimed_to_fail = bool(re.search(rf"{check}[^.]* failed", chart.finding))
        assert claimed_to_fail == (f"{check}: ✗" in headings)
        assert on or check not in chart.finding
    assert ("All three" in chart.finding) == (headings.count("✓") == 3)


def test_a_healthy_mystery_takes_as_many_steps_as_any_other():
    cases = [views.Mystery(case=case, check3=True, check4=True) for case in range(40)]
    assert any(view.suspects[0] is faults.HEALTHY for view in cases)
    assert len({sum(task.total for task in view.tasks()) for view in cases}) == 1


@settings(max_examples=2)
@given(variants().filter(lambda config: config.n_layers == 1), seeds)
def test_the_tally_over_the_grid_counts_its_cells(config, seed):
    chart = views.FaultGrid(views.ModelSettings.of(config, seed)).chart()
    labels = labels_of(chart)
    healthy, *rows = np.char.startswith(np.reshape(labels[5:], (-1, 6))[:, 1:4], "✗")
    caught = sum((row & ~healthy).any() for row in rows)
    assert f"catch {caught} of {len(rows)} faults" in chart.finding


@given(variants(), seeds, st.data())
def test_every_fault_on_offer_changes_what_the_model_computes(config, seed, data):
    model = views.ModelSettings.of(config, seed)
    offered = [key for key in views.PlantedFault(model).plantable if faults.FAULTS[key].slip]
    planted = faults.FAULTS[data.draw(st.sampled_from(offered))].plant(config, seed)
    x, _ = model.text.batch("train", 2, config.context, seed=0)
    same_weights = len([*planted.parameters()]) == len([*model.gpt.parameters()])
    assert not (same_weights and planted(x)[0].equal(model.gpt(x)[0]))


def test_the_legend_of_a_comparison_is_not_the_true_characters_colour():
    final = views.ModelSettings(weights=views.Weights.shipped("final"))
    chart = views.NextCharacter(final, pinned=TINY, text="KING RICHARD", position=8).chart()
    assert "which is the true next" in chart.finding
    assert named(chart, "current")["marker"]["color"] == MODEL
