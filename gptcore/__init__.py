"""A small decoder-only Transformer, and the checks that show it is built correctly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gptcore import checks, faults, figures, pretrained, training, translator, views
    from gptcore.adoption import adopt
    from gptcore.checkpoint import load_model, save_model
    from gptcore.config import GPTConfig
    from gptcore.corpus import Corpus, Vocabulary
    from gptcore.model import GPT
    from gptcore.sweeps import sweep

__all__ = [
    "GPT", "Corpus", "GPTConfig", "Vocabulary",
    "adopt", "checks", "faults", "figures", "load_model",
    "pretrained", "save_model", "sweep", "training", "translator", "views",
]  # fmt: skip

_HOMES = {
    "GPT": "model",
    "GPTConfig": "config",
    "Corpus": "corpus",
    "Vocabulary": "corpus",
    "adopt": "adoption",
    "load_model": "checkpoint",
    "save_model": "checkpoint",
    "sweep": "sweeps",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so the server can start listening while torch loads.
    if name in _HOMES:
        return getattr(import_module(f"gptcore.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"gptcore.{name}")
    raise AttributeError(f"module 'gptcore' has no attribute {name!r}")
