import os
import tempfile

import pytest
import torch
from hypothesis import settings

from gptcore import GPT, Corpus, GPTConfig

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # as in the dashboard


def pytest_addoption(parser):
    parser.addoption("--firefox", action="store_true", help="run browser tests in Firefox")


def pytest_configure(config):
    """Only `-m published` reaches the network, or sees what this machine has downloaded."""
    if config.option.markexpr != "published":
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=folder.name)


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
