import copy
import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch import nn

from gptcore import GPT, Corpus, checks
from gptcore.checks import Verdict
from tests.strategies import seeds, variants
from tests.zoo import BUGGY, CORRECT
from tests.zoo.homework import Homework, rewritten

SLOW = ["Overfit"]


def made(make):
    torch.manual_seed(0)
    return make()


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_model_gets_no_finding_and_every_probe_can_tell(name, batch):
    report = checks.diagnose(made(CORRECT[name]), *batch)
    assert (report.findings, report.undecided, report.passed) == ([], [], True)


@pytest.mark.parametrize("name", BUGGY)
def test_a_bug_is_named_with_its_module(name, batch):
    make, problem, module = BUGGY[name]
    report = checks.diagnose(made(make), *batch, skip=SLOW)
    assert any(problem in f.problem and module in f.module for f in report.findings), report
    assert all(finding.evidence and finding.fix for finding in report.findings)
    assert not any("stopped by" in probe.could_not_tell for probe in report.probes), report


@settings(max_examples=25)
@given(variants(), seeds)
def test_the_findings_on_our_own_model_are_its_switches(config, seed):
    x, y = Corpus.tiny_shakespeare().batch("train", 4, config.context, seed=0)
    report = checks.diagnose(GPT(config, seed), x, y, skip=[*SLOW, "Initial loss"])
    wide_heads = config.d_model > config.n_heads
    unplaced = config.positions == "none" or config.positions == "rotary" and not wide_heads
    expected = {
        "Residuals": not config.residuals,
        "Scaling": not config.scaling and wide_heads,
        "Positions": unplaced,
        "Norms": config.norm == "none",
    }
    undecided = {probe.name for probe in report.undecided}
    assert {f.probe for f in report.findings} == {n for n, on in expected.items() if on} - undecided
    assert not undecided or not config.residuals


def test_a_choice_is_a_warning_that_says_so_and_does_not_fail(batch):
    for name in ("no positions", "not scaled"):
        report = checks.diagnose(made(BUGGY[name][0]), *batch, skip=SLOW)
        assert [finding.severity for finding in report.findings] == ["warning"]
        assert report.passed
        assert "Can be deliberate" in str(report)


def test_a_probe_that_cannot_tell_says_so(batch):
    recurrent = rewritten(
        layers=lambda self: nn.GRU(64, 64, batch_first=True), body=lambda self, x: self.stack(x)[0]
    )
    report = checks.diagnose(made(recurrent), *batch)
    assert report.findings == []
    assert report["Scaling"].verdict is Verdict.INCONCLUSIVE
    assert "Scaling could not tell: no attention" in str(report)
    remembering = checks.diagnose(made(BUGGY["a counter never reset"][0]), *batch, skip=SLOW)
    assert remembering["Causality"].verdict is Verdict.INCONCLUSIVE


def test_a_trained_model_is_not_blamed_for_its_low_loss(batch):
    from gptcore import pretrained

    report = checks.diagnose(pretrained.load_stage("final")[0], *batch)
    assert report.findings == []
    assert [probe.name for probe in report.undecided] == ["Initial loss"]


def test_a_model_that_cannot_learn_fails_the_overfit_probe(batch):
    report = checks.diagnose(made(BUGGY["probabilities"][0]), *batch)
    assert report["Overfit"].verdict is Verdict.FAIL


@pytest.mark.parametrize(("shift", "problem"), [(0, "not shifted"), (1, "the wrong way")])
def test_wrong_targets_are_found(shift, problem, model, batch):
    x, _ = batch
    (finding,) = checks.diagnose(model, x, x.roll(shift, 1), skip=SLOW).findings
    assert problem in finding.problem


@pytest.mark.parametrize("name", ["minGPT's habits", "layers in a list", "batch norm over time"])
def test_the_model_and_every_random_stream_are_left_as_they_were(name, batch):
    model = made(CORRECT.get(name) or BUGGY[name][0])
    everything = nn.ModuleList([model, *model.stack])
    model.tok.eval().weight.grad = torch.ones_like(model.tok.weight)
    state, modes = (
        copy.deepcopy(everything.state_dict()),
        [m.training for m in everything.modules()],
    )
    streams = (torch.get_rng_state(), random.getstate(), np.random.get_state()[1].copy())

    first = checks.diagnose(model, *batch)
    assert all(torch.equal(w, state[key]) for key, w in everything.state_dict().items())
    assert [module.training for module in everything.modules()] == modes
    assert [w.grad is None for w in everything.parameters()].count(False) == 1
    assert (model.tok.weight.grad == 1).all()
    assert torch.equal(streams[0], torch.get_rng_state())
    assert streams[1] == random.getstate()
    assert (streams[2] == np.random.get_state()[1]).all()
    with torch.inference_mode():
        assert checks.diagnose(model, *batch) == first


def test_a_crash_is_a_finding_with_its_line_and_its_text_stays_text(batch):
    def broken(self, x):
        raise ValueError("<b>shapes</b>")

    report = checks.diagnose(rewritten(net={"forward": broken})(), *batch)
    (finding,) = report.findings
    assert finding.module == "stack.0.net"
    assert finding.line == f"test_diagnosis.py:{broken.__code__.co_firstlineno + 1}"
    assert not report.passed
    assert "&lt;b&gt;shapes" in report._repr_html_()


def test_a_batch_as_long_as_it_is_wide_or_of_one_row_will_do(corpus):
    for shape in ((8, 8), (1, 64), (2, 3), (4, 1)):
        report = checks.diagnose(made(Homework), *corpus.batch("train", *shape, seed=0))
        assert report.findings == []
        assert report.passed == (shape[1] > 1)
