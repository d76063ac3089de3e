import math
import zlib

import pytest
from hypothesis import given, settings
from pytest import approx

from gptcore import Corpus, GPTConfig, faults, views
from gptcore.checks import Verdict
from tests.strategies import configs, seeds

# Runs that settle end alike everywhere: the checks that fail, then the initial loss, the leak,
# the last loss and the unseen loss.
SETTLING = {
    "none": ([], 4.301, 0, approx(0.007, abs=1e-3), approx(7.281, abs=0.02)),
    "no-mask": (
        ["Causality"], 4.301, approx(0.015, abs=1e-3), approx(0.0008, abs=1e-4),
        approx(7.295, abs=0.02),
    ),
    "bad-tie": (["Initial loss"], 41.514, 0, approx(0.007, abs=1e-3), approx(13.7, abs=0.2)),
    "unshifted": ([], 4.247, 0, approx(0.001, abs=5e-4), approx(0.385, abs=0.01)),
    "head-only": (["Overfit"], 4.301, 0, approx(1.22, abs=0.01), approx(4.232, abs=0.01)),
}  # fmt: skip


def failing(examination):
    results = (examination.initial_loss, examination.causality, examination.overfit)
    assert {result.verdict for result in results} <= {Verdict.PASS, Verdict.FAIL}
    return [result.name for result in results if not result.passed]


@pytest.mark.parametrize("key", SETTLING)
def test_each_fault_trips_its_own_check_and_no_other(key, corpus):
    found = faults.examine(faults.FAULTS[key], GPTConfig(), corpus)
    tripped, start, *rest = SETTLING[key]
    assert failing(found) == tripped
    assert found.initial_loss.loss == approx(start, abs=2e-3)
    assert [found.causality.leak, found.overfit.losses[-1], found.overfit.unseen.loss] == rest
    assert found.overfit.below_floor == (key == "no-mask")
    assert found.overfit.unseen_too_good == (key == "unshifted")


def chaotic_losses(key, start, corpus):
    """These runs end elsewhere on each processor, so only what the fault means is asserted."""
    found = faults.examine(faults.FAULTS[key], GPTConfig(), corpus)
    assert failing(found) == ["Overfit"]
    assert found.initial_loss.loss == approx(start, abs=2e-3)
    assert found.overfit.losses[-1] > 100 * found.overfit.floor
    return found.overfit.losses


def test_gradients_never_zeroed_fall_and_then_climb(corpus):
    losses = chaotic_losses("never-zeroed", 4.301, corpus)
    assert min(losses[:100]) < losses[0] - 1
    assert min(losses[-30:]) > min(losses) + 0.5


def test_a_second_softmax_cannot_get_far_below_a_uniform_guess(corpus):
    losses = chaotic_losses("softmax-twice", 4.174, corpus)
    certain_and_right = math.log(math.e + 64) - 1
    assert certain_and_right < min(losses) < losses[0] - 0.2


def test_a_learning_rate_of_1_explodes_at_once(corpus):
    losses = chaotic_losses("huge-lr", 4.301, corpus)
    assert max(losses[:5]) > 5 * losses[0]


def test_an_off_by_one_mask_leaks_one_position_per_layer(corpus):
    found = faults.examine(faults.FAULTS["mask-off-by-one"], GPTConfig(), corpus)
    assert failing(found) == ["Causality"]
    assert [i for i in range(40) if found.causality.changes[i]] == [37, 38, 39]


@settings(max_examples=12)
@given(configs(widest=96, deepest=4, longest=96), seeds)
def test_healthy_models_raise_no_false_alarm(config, seed):
    found = faults.examine(faults.HEALTHY, config, Corpus.tiny_shakespeare(), seed)
    assert failing(found) == []
    assert not found.overfit.below_floor
    assert not found.overfit.unseen_too_good


@pytest.mark.parametrize(
    ("key", "wrong", "right"),
    [
        ("no-mask", "torch.zeros(length, length)", ".triu(1)"),
        ("mask-off-by-one", ".triu(2)", ".triu(1)"),
        ("bad-tie", "head.weight = self.tokens.weight", "tokens.weight = self.head.weight"),
        ("unshifted", "return inputs", "return next_tokens"),
        ("head-only", "AdamW(model.head.parameters(), lr=lr)", "AdamW(model.parameters(), lr=lr)"),
        ("never-zeroed", "pass", "optimizer.zero_grad()"),
        ("softmax-twice", "(logits.softmax(dim=-1), targets)", "(logits, targets)"),
        ("huge-lr", "lr=1.0)", "lr=lr)"),
    ],
)
def test_the_lines_shown_are_the_ones_that_make_the_difference(key, wrong, right):
    (_, shown_wrong), (_, shown_right) = faults.FAULTS[key].lines
    assert shown_wrong.endswith(wrong)
    assert shown_right.endswith(right)


def test_mysteries_cover_every_fault_and_keep_their_numbers():
    assert {faults.mystery(case).key for case in faults.FULL_CASES[:200]} == set(faults.FAULTS)
    released = " ".join(faults.mystery(case).key for case in range(10_000))
    assert zlib.crc32(released.encode()) == 0x2758BE0A
    assert [faults.mystery(case).key for case in (1, 2, 3)] == [
        "no-mask",
        "huge-lr",
        "mask-off-by-one",
    ]


def test_the_grid_stops_at_each_verdict_and_the_probes_find_what_the_checks_miss():
    grid = views.FaultGrid()
    found = {each.key: each for each in grid.examinations(grid.results())}
    assert len(found["none"].overfit.losses) == found["none"].overfit.passed_at == 46
    assert sum(len(each.overfit.losses) for each in found.values()) < 0.4 * 300 * len(found)
    assert {key for key, each in found.items() if "Overfit" in each.failed} == {
        "head-only", "never-zeroed", "softmax-twice", "huge-lr",
    }  # fmt: skip
    assert {key: e.probes.findings[0].probe for key, e in found.items() if e.probes.findings} == {
        "unshifted": "Targets",
        "unscaled": "Scaling",
        "dropout-on": "Eval mode",
        "no-activation": "Feed-forward",
        "no-residual": "Residuals",
        "positions-dropped": "Gradients",
        "positions-by-batch": "Batch",
        "plain-list": "Gradients",
    }
