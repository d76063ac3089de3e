"""The long computations behind some views, as frozen values. Equal tasks give equal results."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gptcore import checks, faults, training
from gptcore.corpus import Corpus
from gptcore.describe import activations
from gptcore.isolation import Steady, copy_of
from gptcore.results import NO_FAULT, Report
from gptcore.sampling import Sampler, generate, require_prompt
from gptcore.training.plan import step_seconds
from gptcore.training.run import require_trainable
from gptcore.views.model_settings import ModelSettings
from gptcore.workers.queue import Urgency

SAMPLE_LENGTH = 160
_ACTIVATIONS_KEPT = 50_000_000


@dataclass(frozen=True)
class Task(ABC):
    model: ModelSettings
    total: int
    attempt: str = field(default="", kw_only=True)  # to do it again, though it has been done
    unit: ClassVar[str] = "steps"
    keeps_its_place: ClassVar[bool] = False

    @abstractmethod
    def steps(self) -> Generator[Any, None, None]:
        """Do the work, yielding the result so far."""

    def done(self, result: Any) -> int:
        return len(result.losses)

    @property
    def windows(self) -> int:
        """How many it trains on in a step; 0 if it does not train."""
        return 0

    @property
    def seconds(self) -> float:
        if self.model.is_published:  # reading the weights is most of the work
            return self.total * 4e-10 * self.model.n_parameters
        return (
            self.total
            * step_seconds(self.model.config, max(1, self.windows))
            / (1 if self.windows else 4)
        )

    @property
    def held_bytes(self) -> int:
        """The weights, a copy, the gradients and two running averages."""
        own = self.model.n_parameters / (50 if self.model.is_published else 1)  # only its cache
        return int(20 * own) + self.model.corpus.ids.nbytes

    @property
    def kept_bytes(self) -> int:
        """It refers to the viewer's own text and weights, and so keeps them in memory."""
        model = self.model
        text = model.corpus.ids.nbytes * model.has_own_text
        return (
            300_000 + text + 4 * model.n_parameters * bool(model.weights and not model.is_published)
        )

    def urgency(self, served: float) -> Urgency:
        """A small run's first second is short work: an overfit's verdict usually comes in it."""
        if served < (10 if not self.windows else 1 if self.seconds < 20 else 0):
            return Urgency.SHORT
        return Urgency.SINGLE if served < 30 else Urgency.LONG

    def halted(self, result: Any) -> Any:
        """The result so far, as it should read once someone has stopped the work."""
        return result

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
        return checkpoint(self._run, *inputs, use_reentrant=False, preserve_rng_state=False)

    def _run(self, *inputs: Any) -> Tensor:
        with Steady():  # as in the check's own forward pass
            return self.block(*inputs)


@dataclass(frozen=True)
class Memorise(Task):
    batch: int
    lr: float
    fault: str = NO_FAULT
    until_verdict: bool = False

    @classmethod
    def fair(cls, model: ModelSettings, fault: str = NO_FAULT) -> "Memorise":
        return cls(model, faults.OVERFIT_STEPS, *faults.fair_overfit(model.config), fault)

    @property
    def windows(self) -> int:
        return self.batch

    def done(self, result: checks.Overfit) -> int:
        return self.total if result.memorised else len(result.losses)

    def halted(self, result: checks.Overfit) -> checks.Overfit:
        return replace(result, stopped=True)

    def steps(self) -> Generator[checks.Overfit, None, None]:
        model, fault = self.model, faults.FAULTS[self.fault]
        gpt = copy_of(model.gpt) if model.weights else fault.plant(model.config, model.seed)
        if activations(model.config, self.batch) > _ACTIVATIONS_KEPT:
            for index, block in enumerate(gpt.blocks):
                gpt.blocks[index] = _Recomputed(block)
        yield from faults.overfit_run(
            gpt, model.text, self.batch, self.lr, self.total, fault.procedure, self.until_verdict
        )


@dataclass(frozen=True)
class RunProbes(Task):
    fault: str

    def steps(self) -> Generator[Report, None, None]:
        model, fault = self.model, faults.FAULTS[self.fault]
        yield faults.further_probes(fault, fault.plant(model.config, model.seed), model.text)

    def done(self, result: Report) -> int:
        return self.total

    @property
    def seconds(self) -> float:
        return 0.2 + 10 * step_seconds(self.model.config, 1)


@dataclass(frozen=True)
class Train(Task):
    plan: training.Plan

    @classmethod
    def of(cls, plan: training.Plan, corpus: Corpus) -> "Train":
        return cls(ModelSettings.of(plan.config, plan.seed, corpus=corpus), plan.recipe.steps, plan)

    def __post_init__(self) -> None:
        require_trainable(self.plan, self.model.corpus)

    @property
    def windows(self) -> int:
        return self.plan.recipe.batch

    @property
    def seconds(self) -> float:
        return self.plan.seconds

    def steps(self) -> Generator[training.Curves, None, None]:
        yield from training.Trainer(self.plan, self.model.corpus, SAMPLE_LENGTH).steps()


@dataclass(frozen=True)
class Write(Task):
    prompt: str
    sampler: Sampler
    seed: int
    unit = "draws"

    def __post_init__(self) -> None:
        self.model.vocabulary.encode(self.prompt)  # refuses unknown characters now, not in a queue
        require_prompt(self.prompt)

    def steps(self) -> Generator[tuple[int, ...], None, None]:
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

    def steps(self) -> Generator[checks.Influence, None, None]:
        yield from checks.influence_steps(self.model.masked(self.causal), torch.tensor(self.ids))

    def done(self, result: checks.Influence) -> int:
        return len(result.changes)
