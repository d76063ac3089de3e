"""Trained weights, as a setting."""

import threading
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from gptcore import pretrained
from gptcore.checkpoint import Origin, read_model
from gptcore.model import GPT
from gptcore.published.catalogue import MODELS
from gptcore.text import shortened
from gptcore.tokens import Tokens

_published: dict[str, "Weights"] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Weights:
    """They bring their own architecture and vocabulary."""

    model: GPT = field(compare=False)
    vocabulary: Tokens = field(compare=False)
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

    @staticmethod
    def published(name: str) -> "Weights":
        """One copy serves everyone. It is downloaded if it is not at hand."""
        if name not in MODELS:
            raise ValueError(f"The views take {', '.join(MODELS)}; pretrained.load takes others.")
        with _loading:
            if name not in _published:
                code, title = f"views.Weights.published({name!r})", MODELS[name].title
                _published[name] = Weights(*pretrained.load(name), title, name, code, key=name)
        return _published[name]

    @property
    def is_published(self) -> bool:
        return self.key in MODELS

    def __reduce_ex__(self, protocol: Any) -> Any:
        by_name = (Weights.published, (self.name,))
        return by_name if self.is_published else super().__reduce_ex__(protocol)

    @classmethod
    def from_file(cls, path: str | Path) -> "Weights":
        return cls.of_file(Path(path).name, *read_model(path))

    @classmethod
    def of_file(cls, name: str, model: GPT, vocabulary: Tokens, origin: Origin) -> "Weights":
        code = f"views.Weights.from_file({name!r})"
        steps = {None: "", 0: ", untrained"}.get(origin.steps, f", step {origin.steps or 0:,}")
        return cls(
            model, vocabulary, f"File {shortened(name, 40)}{steps}", code=code, origin=origin
        )
