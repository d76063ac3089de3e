import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from gptcore import GPT, GPTConfig, checks
from gptcore.checks import Verdict
from gptcore.model import open_mask
from tests.zoo import BUGGY, CORRECT
from tests.zoo.homework import future, rewritten


class Homework(nn.Module):
    """Somebody else's causal model, with dropout."""

    def __init__(self, wrap=lambda logits: logits, stubborn_dropout=False):
        super().__init__()
        torch.manual_seed(0)
        self.table, self.dropout = nn.Embedding(65, 64), nn.Dropout(0.5)
        self.memory, self.head = nn.GRU(64, 64, batch_first=True), nn.Linear(64, 65)
        self.unused = nn.Parameter(torch.zeros(3))
        self.wrap, self.stubborn_dropout = wrap, stubborn_dropout

    def forward(self, ids):
        x = nn.functional.dropout(self.dropout(self.table(ids)), 0.01, self.stubborn_dropout)
        return self.wrap(self.head(self.memory(x)[0]))


def run_all(model, corpus):
    x, y = corpus.batch("train", 2, 16, seed=0)
    return [
        checks.initial_loss(model, x, y),
        checks.causality(model, x[0], position=8),
        checks.influence(model, x[0]),
        checks.overfit(model, x, y, steps=80, lr=1e-2),
    ]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda z: z,
        lambda z: (z.flatten(0, 1), None),
        lambda z: SimpleNamespace(logits=z),
        lambda z: {"logits": z},
    ],
)
@pytest.mark.parametrize("stubborn", [False, True])
def test_any_module_passes_and_is_left_as_it_was(wrap, stubborn, corpus):
    model = Homework(wrap, stubborn)
    model.head.eval()
    model.head.weight.grad = torch.ones_like(model.head.weight)
    weights, modes = copy.deepcopy(model.state_dict()), [m.training for m in model.modules()]
    random_state = torch.get_rng_state()

    assert all(result.passed for result in run_all(model, corpus))
    assert all(torch.equal(w, weights[name]) for name, w in model.state_dict().items())
    assert [m.training for m in model.modules()] == modes
    assert (model.head.weight.grad == 1).all()
    assert model.table.weight.grad is None
    assert torch.equal(random_state, torch.get_rng_state())


def test_checks_work_where_gradients_are_off(corpus):
    with torch.no_grad():
        assert run_all(Homework(), corpus)[-1].passed


def test_results_print_and_draw(corpus):
    for result in run_all(Homework(), corpus):
        assert str(result).startswith(f"{result.name}: PASS. ")
        assert result.chart().plotly().data
        assert len(result._repr_mimebundle_()) > 1


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda z: z[:, -1], r"returned shape \(2, 65\).*\(2, 16, V\)"),
        (lambda z: z.transpose(1, 2), r"returned shape \(2, 65, 16\)"),
        (lambda z: z[..., :10], "scores ids 0 to 9"),
        (lambda z: {"scores": z}, "returned dict"),
        (lambda z: z.argmax(-1), "torch.int64"),
        (lambda z: z * torch.nan, "NaN"),
    ],
)
def test_wrong_output_is_explained(wrap, message, corpus):
    model = Homework(wrap)
    with pytest.raises(ValueError, match=message):
        run_all(model, corpus)
    assert model.training


def test_a_test_that_proves_nothing_does_not_pass(model, batch):
    ids = batch[0][0]
    for result in (
        checks.causality(model, ids, position=0),
        checks.causality(model, ids, position=5, replacement=int(ids[5])),
        checks.causality(Homework(lambda z: 0 * z), ids, position=5),
    ):
        assert result.verdict is Verdict.INCONCLUSIVE
        assert not result.passed
        assert "proves nothing" in result.summary


@pytest.mark.parametrize("position", [-1, 64, 2.5])
def test_position_out_of_range(model, batch, position):
    with pytest.raises(ValueError, match="position.*0 to 63"):
        checks.causality(model, batch[0][0], position)


def test_influence_is_triangular_only_with_the_mask(model, batch):
    ids = batch[0][0, :50]
    assert ((checks.influence(model, ids).changes > 0) == np.triu(np.ones((50, 50), bool))).all()
    assert checks.influence(model.with_mask(open_mask), ids).leaks == 50 * 49 // 2


def test_too_few_steps_is_not_divergence(corpus):
    model, (x, y) = GPT(GPTConfig(d_model=16, n_layers=1)), corpus.batch("train", 8, 64, seed=1)
    short = checks.overfit(model, x, y, steps=100)
    assert (short.outcome, short.passed) == ("unfinished", False)
    assert checks.overfit(model, x, y).passed_at == pytest.approx(216, abs=3)
    assert checks.overfit(model, x, y, steps=30, lr=10).outcome == "diverged"
    with pytest.raises(ValueError, match="NaN"):
        checks.overfit(model, x, y, lr=1e12)


def test_a_high_floor_can_still_be_memorised(corpus):
    result = checks.overfit(
        GPT(GPTConfig(context=8)), *corpus.batch("train", 32, 8, seed=1), steps=120
    )
    assert result.passed
    assert min(result.losses) > result.floor > 0.1


@pytest.mark.parametrize("name", ["nanoGPT's habits", "masked logits", "half precision"])
def test_models_are_taken_as_they_are_written(name, corpus):
    torch.manual_seed(0)
    results = run_all(CORRECT[name](), corpus)
    assert all(result.passed for result in results)
    assert results[0].expected == pytest.approx(np.log(65))


def test_padded_and_int32_targets_count_as_torch_counts_them(model, batch):
    x, y = (ids[:2, :16].clone() for ids in batch)
    y[:, 10:] = -100
    expected = nn.functional.cross_entropy(model(x)[0].transpose(1, 2), y).item()
    assert checks.initial_loss(model, x.int(), y.int()).loss == pytest.approx(expected)
    padded = checks.overfit(model, x.int(), y.int(), steps=40)
    cut = checks.overfit(model, x[:, :10], y[:, :10], steps=40)
    assert padded.passed
    assert padded.floor == cut.floor
    assert padded.losses == pytest.approx(cut.losses, abs=1e-3)


def test_precision_and_autocast_do_not_change_the_overfit_run(model, batch):
    x, y = (ids[:1, :16] for ids in batch)
    narrow = copy.deepcopy(model).bfloat16()
    expected = checks.overfit(copy.deepcopy(narrow).float(), x, y, 30, 1e-4).losses
    assert checks.overfit(narrow, x, y, 30, 1e-4).losses == expected
    with torch.autocast("cpu"):
        assert checks.overfit(narrow.float(), x, y, 30, 1e-4).losses == expected


def test_a_parameter_stored_transposed_trains_like_any_other(model, batch):
    x, y = (ids[:1, :16] for ids in batch)
    expected = checks.overfit(model, x, y, 20).losses
    model.head.weight = nn.Parameter(model.head.weight.detach().T.contiguous().T)
    assert checks.overfit(model, x, y, 20).losses == pytest.approx(expected, abs=1e-3)


def test_rounding_in_a_mixture_of_experts_is_not_a_leak(batch):
    torch.manual_seed(0)
    model = CORRECT["Mixtral"]().eval()
    model.lm_head.weight.detach().mul_(16)
    ids = batch[0][0, :24]
    assert all(checks.causality(model, ids, position).passed for position in range(1, 24))
    assert checks.influence(model, ids).passed


def test_a_leak_as_small_as_rounding_is_still_a_leak(batch):
    torch.manual_seed(0)
    model = rewritten({"hide": lambda self, s: s.masked_fill(future(s.size(-1)), -10)})()
    result = checks.causality(model, batch[0][0], 40)
    assert result.verdict is Verdict.FAIL
    assert result.leak < 1e-4


def test_a_leak_only_in_training_fails_and_dropout_does_not(batch):
    torch.manual_seed(0)
    result = checks.causality(BUGGY["batch norm over time"][0]().eval(), batch[0][0], 40)
    assert result.verdict is Verdict.FAIL
    assert result.summary.endswith("in training mode.")
    for name in ("own dropout", "fused, with dropout", "torch's own layers"):
        assert checks.causality(CORRECT[name](), batch[0][0], 40).passed


def test_a_model_with_a_memory_is_not_said_to_leak(batch):
    result = checks.causality(BUGGY["a counter never reset"][0](), batch[0][0], 40)
    assert result.verdict is Verdict.INCONCLUSIVE
