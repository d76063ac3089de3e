"""Trained weights, as a setting."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from uuid import uuid4

from gptcore import pretrained
from gptcore.checkpoint import load_model
from gptcore.corpus import Vocabulary
from gptcore.model import GPT
from gptcore.text import shortened


@dataclass(frozen=True)
class Weights:
    """They bring their own architecture and vocabulary."""

    model: GPT = field(compare=False)
    vocabulary: Vocabulary = field(compare=False)
    label: str = "Trained"
    name: str = "file"  # in a link
    code: str = 'views.Weights.from_file("model.safetensors")'  # makes them in a notebook
    seed: int | None = None  # a model file does not record it
    key: str = field(default_factory=lambda: uuid4().hex)  # equal only for equal numbers

    @staticmethod
    @cache
    def shipped(stage: str) -> "Weights":
        model, vocabulary = pretrained.load_stage(stage)
        label = f"Trained {pretrained.STAGES[stage]:,} steps"
        code = f"views.Weights.shipped({stage!r})"
        return Weights(model, vocabulary, label, stage, code, pretrained.SEED, stage)

    @classmethod
    def from_file(cls, path: str | Path) -> "Weights":
        return cls.of_file(Path(path).name, *load_model(path))

    @classmethod
    def of_file(cls, name: str, model: GPT, vocabulary: Vocabulary) -> "Weights":
        code = f"views.Weights.from_file({name!r})"
        return cls(model, vocabulary, f"File {shortened(name, 40)}", code=code)
