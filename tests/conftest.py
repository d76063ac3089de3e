import pytest
import torch
from hypothesis import settings

from gptcore import GPT, Corpus, GPTConfig

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # as in the dashboard


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has a store of its own."""
    monkeypatch.setenv("GPTCORE_HOME", str(folder := tmp_path_factory.mktemp("store")))
    return folder


@pytest.fixture(scope="session")
def corpus():
    return Corpus.tiny_shakespeare()


@pytest.fixture
def model():
    return GPT(GPTConfig(), seed=0)


@pytest.fixture
def batch(corpus):
    return corpus.batch("train", batch_size=4, context=64, seed=0)
