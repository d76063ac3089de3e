"""A training run, from the untrained model of its seed to its validation loss."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor, nn

from gptcore.checkpoint import assign_weights, weights_of
from gptcore.config import GPTConfig
from gptcore.corpus import Batch, Corpus
from gptcore.model import GPT, open_mask
from gptcore.recipe import Recipe
from gptcore.sampling import Sampler, generate
from gptcore.seeding import generator
from gptcore.training.loop import train_on
from gptcore.training.optimizers import optimizer_for
from gptcore.training.plan import Curves, Plan
from gptcore.training.validation import bigram_loss, running_loss, validation_loss

STEPS = Recipe.steps
_LOOKS, _CHARACTERS_A_LOOK = 14, 2048


@dataclass(frozen=True, repr=False)
class Progress(Curves):
    model: GPT = field(kw_only=True)  # as of the last step


class Trainer:
    """A run that can be put down between any two steps, and picked up to the same result."""

    def __init__(self, plan: Plan, corpus: Corpus, sample_length: int = 0) -> None:
        self.plan, self.corpus, self.sample_length = plan, corpus, sample_length
        self.model, self.rng = GPT(plan.config, plan.seed).eval(), generator(plan.seed)
        if not plan.causal:
            self.model.mask = open_mask
        self.optimizer = optimizer_for(plan.recipe, self.model)
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        self.curves = start_of(plan, self.model, corpus)

    def steps(self) -> Iterator[Curves]:
        """Train to the end, yielding often enough that a caller can stop it promptly."""
        recipe = self.plan.recipe
        losses = train_on(self.model, iter(self._batch, None), self.optimizer)
        yield self.curves
        while self.curves.step < recipe.steps and self.curves.final_loss is None:
            for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
                group["lr"] = peak * recipe.share_of_rate(self.curves.step)
            self._note(self._step(losses))
            yield self.curves
        if self.curves.final_loss is None:
            for loss in running_loss(self.model, self.corpus):  # noqa: B007
                yield self.curves
            self.curves = replace(self.curves, final_loss=loss if math.isfinite(loss) else math.nan)
            yield self.curves

    def _batch(self) -> Batch:
        recipe, context = self.plan.recipe, self.plan.config.context
        return self.corpus.draw("train", recipe.batch, context, self.rng, recipe.characters)

    def _step(self, losses: Iterator[float]) -> float:
        modules = self.model.named_modules() if self.plan.recipe.dropout else ()
        layers = (module for name, module in modules if name.endswith(("project", "down")))
        hooks = [layer.register_forward_hook(self._drop) for layer in layers]
        with torch.autocast("cpu", enabled=self.curves.number_format == "bfloat16"):
            loss = next(losses)
        for hook in hooks:
            hook.remove()
        return loss

    def _drop(self, layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        """Dropout on what attention and the feed-forward add, drawn from the run's own stream."""
        share = self.plan.recipe.dropout
        return output * (torch.rand(output.shape, generator=self.rng) >= share) / (1 - share)

    def _note(self, loss: float) -> None:
        curves = replace(self.curves, losses=(*self.curves.losses, loss))
        step, every = curves.step, max(1, curves.steps // _LOOKS)
        if step % every == 0 or step == curves.steps:
            loss = validation_loss(self.model, self.corpus, _CHARACTERS_A_LOOK)
            curves = replace(
                curves, val_steps=(*curves.val_steps, step), val_losses=(*curves.val_losses, loss)
            )
        if not math.isfinite(loss):
            curves = replace(curves, final_loss=math.nan)
        elif self.sample_length and (step % (3 * every) == 0 or step in (every, curves.steps)):
            first, length = self.corpus.split("val")[:1].long(), self.sample_length
            drawn = generate(self.model, first, length, Sampler(0.8), self.plan.seed)
            curves = replace(curves, sample=self.corpus.decode(drawn), sample_step=step)
        self.curves = curves

    def tensors(self) -> dict[str, Tensor]:
        """The weights and, until the run ends, all that is needed to go on."""
        if self.curves.final_loss is not None:
            return weights_of(self.model)
        states = self.optimizer.state_dict()["state"].items()
        kept = {f"optimizer {i} {name}": t for i, state in states for name, t in state.items()}
        return weights_of(self.model) | kept | {"random": self.rng.get_state()}

    def pick_up(self, curves: Curves, tensors: dict[str, Tensor]) -> None:
        self.curves = curves
        assign_weights(self.model, tensors)
        if curves.final_loss is None:
            self.rng.set_state(tensors["random"])
            saved = self.optimizer.state_dict()
            for _, index, name in (key.split() for key in tensors if " " in key):
                saved["state"].setdefault(int(index), {})[name] = tensors[
                    f"optimizer {index} {name}"
                ]
            self.optimizer.load_state_dict(saved)

    @property
    def progress(self) -> Progress:
        return Progress(self.plan, **self.curves.numbers(), model=self.model)


def require_trainable(plan: Plan, corpus: Corpus) -> None:
    context, characters = plan.config.context, plan.recipe.characters
    generator(plan.seed)
    corpus.require_context(context)
    if corpus.vocab_size != plan.config.vocab_size:
        raise ValueError(
            f"The text has {corpus.vocab_size} distinct characters "
            f"but the config's vocab_size is {plan.config.vocab_size}."
        )
    if characters > (available := len(corpus.split("train"))):
        raise ValueError(f"The text has {available:,} characters to train on, not {characters:,}.")
    if 0 < characters < context + 2:
        raise ValueError(f"{characters} characters are too few to train a context of {context} on.")


def _number_format(recipe: Recipe) -> str:
    """What this machine does a step's multiplications in. Weights and validation are float32."""
    has = torch.cpu.get_capabilities()
    quicker = recipe.precision == "auto" and (has.get("avx512_bf16") or has.get("amx_bf16"))
    return "bfloat16" if quicker else "float32"


def start_of(plan: Plan, model: GPT, corpus: Corpus) -> Curves:
    require_trainable(plan, corpus)
    loss, opening = validation_loss(model, corpus, _CHARACTERS_A_LOOK), corpus.ids[:300]
    known = (bigram_loss(corpus), _number_format(plan.recipe))
    return Curves(plan, *known, (0,), (loss,), sample=corpus.decode(opening))


def train(
    config: GPTConfig,
    corpus: Corpus,
    steps: int = STEPS,
    seed: int = 0,
    *,
    causal: bool = True,
    sample_length: int = 0,
    **recipe: Any,
) -> Progress:
    """Train `GPT(config, seed)`; it is the result's `.model`. `Recipe` lists the other settings."""
    trainer = Trainer(
        Plan(config, Recipe(steps=steps, **recipe), seed, causal), corpus, sample_length
    )
    deque(trainer.steps(), maxlen=0)
    return trainer.progress


def starting_point(
    config: GPTConfig, corpus: Corpus, steps: int = STEPS, seed: int = 0, **recipe: Any
) -> Progress:
    """Where a run begins: the untrained loss, the bigram loss to beat, and the text to learn."""
    plan, model = Plan(config, Recipe(steps=steps, **recipe), seed), GPT(config, seed).eval()
    return Progress(plan, **start_of(plan, model, corpus).numbers(), model=model)
