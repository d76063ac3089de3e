"""Trained weights: the reference model after three lengths of training, and published models."""

from collections.abc import Iterator
from pathlib import Path

import safetensors.torch

from gptcore import training, translator
from gptcore.assets import ASSETS
from gptcore.checkpoint import Origin, load_model, save_model, weights_of, write_atomically
from gptcore.config import GPTConfig
from gptcore.corpus import Corpus, Vocabulary
from gptcore.model import GPT
from gptcore.published.loading import load

__all__ = ["STAGES", "load", "load_stage", "rebuild"]

SEED = 0
STAGES = {"early": 20, "middle": training.STEPS, "final": 10_000}  # training steps
RATES = {"final": 0.01}  # a long run does better at a lower rate; the others use the default


def stage_file(stage: str) -> Path:
    if stage not in STAGES:
        raise ValueError(f"There is no stage {stage!r}; choose from {', '.join(STAGES)}.")
    return ASSETS / "weights" / f"shakespeare-{stage}.safetensors"


def load_stage(stage: str) -> tuple[GPT, Vocabulary]:
    return load_model(stage_file(stage))


def rebuild() -> Iterator[str]:
    """Train and overwrite everything in assets/weights, reporting on each file."""
    corpus = Corpus.tiny_shakespeare()
    for stage, steps in STAGES.items():
        result = training.train(GPTConfig(), corpus, steps, SEED, lr=RATES.get(stage))
        save_model(result.model, corpus.vocabulary, stage_file(stage), Origin(steps, SEED))
        yield f"{stage}: {steps:,} steps, validation loss {result.final_loss:.3f}"
    model = translator.train()
    write_atomically(translator.WEIGHTS_FILE, safetensors.torch.save(weights_of(model)))
    yield f"translator: {translator.score(model)}"
