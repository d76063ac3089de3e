import pytest
import torch
from hypothesis import given, settings

import gptcore
from gptcore import GPT, GPTConfig, views
from gptcore.adapter import Adapted
from tests.independent import TorchGPT
from tests.strategies import configs
from tests.zoo import BUGGY, CORRECT
from tests.zoo.homework import NanoStyle

FITTING = {
    "hand-written": {},
    "head by head, with stored maps": {},
    "einsum": {},
    "autocast inside": {},
    "own softmax and norm": {},
    "nanoGPT's habits": {"tie_weights": True, "head_bias": False},
    "minGPT's habits": {"feed_forward": "gelu_tanh"},
    "GPT-2": {"tie_weights": True, "head_bias": False, "feed_forward": "gelu_tanh"},
}


def as_if_trained(make):
    torch.manual_seed(0)
    model = make()
    for weight in model.parameters():
        weight.detach().add_(0.05 * torch.randn_like(weight))
    return model


@torch.no_grad()
def assert_same_logits(ours, theirs, ids):
    torch.testing.assert_close(ours(ids)[0], Adapted(theirs).eval()(ids), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", FITTING)
def test_a_model_is_adopted_whatever_its_names(name, batch):
    theirs = as_if_trained(CORRECT[name])
    ours = gptcore.adopt(theirs)
    assert theirs.training
    assert type(ours) is GPT
    assert ours.config == GPTConfig(n_layers=2, **FITTING[name])
    assert_same_logits(ours, theirs, batch[0])


@settings(max_examples=10)
@given(configs(widest=112, deepest=3, longest=40))
def test_any_size_of_the_reference_layout_is_read_back(config):
    theirs = as_if_trained(lambda: TorchGPT(config))
    ours = gptcore.adopt(theirs)
    assert ours.config == config
    assert_same_logits(ours, theirs, torch.arange(config.context)[None])


def test_saving_adopts_and_the_file_opens_in_the_dashboard(tmp_path, corpus, batch):
    theirs = as_if_trained(lambda: NanoStyle(bias=False))
    gptcore.save_model(theirs, corpus.vocabulary, path := tmp_path / "mine.safetensors")
    settings = views.ModelSettings(weights=views.Weights.from_file(path))
    assert_same_logits(settings.gpt, theirs, batch[0])
    assert settings.n_parameters == sum(weight.numel() for weight in theirs.parameters())


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("post-norm", "no norm before"),
        ("rotary", "learned position table"),
        ("own dropout", "activation other than GELU"),
        ("sliding window", "attention differs"),
        ("not scaled", "attention differs"),
        ("no final norm", "a final norm"),
        ("probabilities", "logits differ"),
    ],
)
def test_what_does_not_fit_is_named_and_nothing_is_saved(name, reason, tmp_path, corpus):
    theirs = as_if_trained(CORRECT.get(name) or BUGGY[name][0])
    with pytest.raises(ValueError, match=reason):
        gptcore.save_model(theirs, corpus.vocabulary, tmp_path / "mine.safetensors")
    assert not list(tmp_path.iterdir())
