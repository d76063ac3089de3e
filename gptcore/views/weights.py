"""Trained weights, as a setting."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from uuid import uuid4

from gptcore import pretrained
from gptcore.checkpoint import Origin, read_model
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
    origin: Origin = Origin()
    key: str = field(default_factory=lambda: uuid4().hex)  # equal only for equal numbers

    @staticmethod
    @cache
    def shipped(stage: str) -> "Weights":
        model, vocabulary = pretrained.load_stage(stage)
        label = f"Trained {pretrained.STAGES[stage]:,} steps"
        origin = Origin(pretrained.STAGES[stage], pretrained.SEED)
        code = f"views.Weights.shipped({stage!r})"
        return Weights(model, vocabulary, label, stage, code, origin, stage)

    @classmethod
    def from_file(cls, path: str | Path) -> "Weights":
        return cls.of_file(Path(path).name, *read_model(path))

    @classmethod
    def of_file(cls, name: str, model: GPT, vocabulary: Vocabulary, origin: Origin) -> "Weights":
        code = f"views.Weights.from_file({name!r})"
        steps = {None: "", 0: ", untrained"}.get(origin.steps, f", step {origin.steps or 0:,}")
        return cls(
            model, vocabulary, f"File {shortened(name, 40)}{steps}", code=code, origin=origin
        )
