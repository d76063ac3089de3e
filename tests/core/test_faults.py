import inspect

import pytest
from hypothesis import given, settings
from pytest import approx

from gptcore import Corpus, GPTConfig, faults
from gptcore.checks import Verdict
from tests.strategies import configs, seeds

# The checks that must fail, then initial loss, leak, last loss and unseen loss.
# Runs that diverge are chaotic, so only their scale is repeatable.
EXPECTED = {
    "none": ([], 4.301, 0, approx(0.007, abs=1e-3), approx(7.281, abs=0.02)),
    "no-mask": (
        ["Causality"],
        4.301,
        approx(0.015, abs=1e-3),
        approx(0.0008, abs=1e-4),
        approx(7.295, abs=0.02),
    ),
    "bad-tie": (["Initial loss"], 41.514, 0, approx(0.007, abs=1e-3), approx(13.7, abs=0.2)),
    "unshifted": ([], 4.247, 0, approx(0.001, abs=5e-4), approx(0.385, abs=0.01)),
    "head-only": (["Overfit"], 4.301, 0, approx(1.22, abs=0.01), approx(4.232, abs=0.01)),
    "never-zeroed": (["Overfit"], 4.301, 0, approx(5.59, rel=0.6), approx(5.933, rel=0.6)),
    "softmax-twice": (["Overfit"], 4.174, 0, approx(3.50, abs=0.05), approx(4.059, abs=0.05)),
    "huge-lr": (["Overfit"], 4.301, 0, approx(100, abs=97), approx(100, abs=97)),
}


def failing(examination):
    results = (examination.initial_loss, examination.causality, examination.overfit)
    assert {result.verdict for result in results} <= {Verdict.PASS, Verdict.FAIL}
    return [result.name for result in results if not result.passed]


@pytest.mark.parametrize("key", EXPECTED)
def test_each_fault_trips_its_own_check_and_no_other(key, corpus):
    found = faults.examine(faults.FAULTS[key], GPTConfig(), corpus)
    tripped, start, *rest = EXPECTED[key]
    assert failing(found) == tripped
    assert found.initial_loss.loss == approx(start, abs=2e-3)
    assert [found.causality.leak, found.overfit.losses[-1], found.overfit.unseen.loss] == rest
    assert found.overfit.below_floor == (key == "no-mask")
    assert found.overfit.unseen_too_good == (key == "unshifted")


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


def test_the_lines_shown_are_real_and_differ():
    source = "".join(
        inspect.getsource(inspect.getmodule(x)) for x in (faults, faults.GPT, faults.Procedure)
    )
    for fault in list(faults.FAULTS.values())[1:]:
        (_, wrong), (_, right) = fault.lines()
        assert wrong != right
        assert wrong in source
        assert right in source


def test_mysteries_cover_every_fault_and_keep_their_numbers():
    assert {faults.mystery(case).key for case in range(60)} == set(faults.FAULTS)
    assert [faults.mystery(case).key for case in (1, 2, 3)] == [
        "no-mask",
        "huge-lr",
        "mask-off-by-one",
    ]
