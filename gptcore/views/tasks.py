"""The long computations behind some views, as frozen values. Equal tasks give equal results."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gptcore import checks, faults, training
from gptcore.describe import activations
from gptcore.model import open_mask
from gptcore.results import NO_FAULT
from gptcore.sampling import Sampler, generate, require_prompt
from gptcore.training.run import TOKENS_PER_STEP
from gptcore.views.model_settings import ModelSettings

SAMPLE_LENGTH = 160
_ACTIVATIONS_KEPT = 50_000_000


@dataclass(frozen=True)
class Task(ABC):
    model: ModelSettings
    total: int
    unit: ClassVar[str] = "steps"

    @abstractmethod
    def steps(self) -> Iterator[Any]:
        """Do the work, yielding the result so far."""

    def done(self, result: Any) -> int:
        return len(result.losses)

    @property
    def windows(self) -> int:
        """How many it trains on in a step; 0 if it does not train."""
        return 0

    def result(self) -> Any:
        return deque(self.steps(), maxlen=1)[0]

    def __post_init__(self) -> None:
        if self.windows:
            self.model.text.require_context(self.model.context)


class _Recomputed(nn.Module):
    """The same numbers in far less memory: the backward pass runs the block again."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, *inputs: Any) -> Tensor:
        return checkpoint(self.block, *inputs, use_reentrant=False, preserve_rng_state=False)


@dataclass(frozen=True)
class Memorise(Task):
    batch: int
    lr: float
    fault: str = NO_FAULT

    @classmethod
    def fair(cls, model: ModelSettings, fault: str = NO_FAULT) -> "Memorise":
        return cls(model, faults.OVERFIT_STEPS, *faults.fair_overfit(model.config), fault)

    @property
    def windows(self) -> int:
        return self.batch

    def steps(self) -> Iterator[checks.Overfit]:
        model, fault = self.model, faults.FAULTS[self.fault]
        gpt = fault.plant(model.config, model.seed)
        if model.weights:
            gpt.load_state_dict(model.gpt.state_dict())
        if activations(model.config, self.batch) > _ACTIVATIONS_KEPT:
            gpt.blocks = nn.ModuleList(map(_Recomputed, gpt.blocks))
        return faults.overfit_run(gpt, model.text, self.batch, self.lr, self.total, fault.procedure)


@dataclass(frozen=True)
class Train(Task):
    causal: bool = True

    @property
    def windows(self) -> int:
        return TOKENS_PER_STEP // self.model.context

    def steps(self) -> Iterator[training.Progress]:
        model = self.model
        arguments = (model.config, model.text, self.total, model.seed)
        return training.train_steps(*arguments, causal=self.causal, sample_length=SAMPLE_LENGTH)


@dataclass(frozen=True)
class Write(Task):
    prompt: str
    sampler: Sampler
    seed: int
    unit = "characters"

    def __post_init__(self) -> None:
        self.model.vocabulary.encode(self.prompt)  # refuses unknown characters now, not in a queue
        require_prompt(self.prompt)

    def steps(self) -> Iterator[tuple[int, ...]]:
        drawn: tuple[int, ...] = ()
        ids = self.model.vocabulary.encode(self.prompt)
        for token in generate(self.model.gpt, ids, self.total, self.sampler, self.seed):
            yield (drawn := (*drawn, token))

    def done(self, result: tuple[int, ...]) -> int:
        return len(result)


@dataclass(frozen=True)
class EditEverywhere(Task):
    ids: tuple[int, ...]
    causal: bool
    unit = "edits"

    def steps(self) -> Iterator[checks.Influence]:
        gpt = self.model.gpt if self.causal else self.model.gpt.with_mask(open_mask)
        return checks.influence_steps(gpt, torch.tensor(self.ids))

    def done(self, result: checks.Influence) -> int:
        return len(result.changes)
