"""The faults, each one wrong line."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from gptcore.checks.procedure import STANDARD, Procedure
from gptcore.config import GPTConfig
from gptcore.faults.miswriting import Line, Slip, line_of
from gptcore.model import (
    GPT,
    Attention,
    Block,
    FeedForward,
    causal_mask,
    next_token_loss,
    open_mask,
)
from gptcore.results import NO_FAULT
from gptcore.training.loop import adamw, train_on


def off_by_one_mask(length: int) -> Tensor:
    return torch.full((length, length), -torch.inf).triu(2)


def tie_to_token_table(self: GPT) -> None:
    self.head.weight = self.tokens.weight


class UnshiftedTargets(Procedure):
    def targets(self, inputs: Tensor, next_tokens: Tensor) -> Tensor:
        return inputs


class HeadOnly(Procedure):
    def optimizer(self, model: Any, lr: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(model.head.parameters(), lr=lr)


class NeverZeroed(Procedure):
    class AdamW(torch.optim.AdamW):
        def zero_grad(self, set_to_none: bool = True) -> None:
            pass

    def optimizer(self, model: nn.Module, lr: float) -> torch.optim.Optimizer:
        return self.AdamW(model.parameters(), lr=lr)


class SoftmaxTwice(Procedure):
    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return next_token_loss(logits.softmax(dim=-1), targets)


class HugeLearningRate(Procedure):
    def optimizer(self, model: nn.Module, lr: float) -> torch.optim.Optimizer:
        return torch.optim.AdamW(model.parameters(), lr=1.0)


@dataclass(frozen=True)
class Fault:
    key: str
    title: str
    effect: str  # what the wrong line does, at any settings; never what a check will find
    mask: Callable[[int], Tensor] = causal_mask
    procedure: Procedure = STANDARD
    ties_badly: bool = False
    compared: tuple[Line, ...] = ()
    slip: Slip | None = None
    fits: Callable[[GPTConfig], bool] = lambda config: True  # whether such a model runs the line

    @property
    def lines(self) -> tuple[Line, ...]:
        """The wrong line and the right one, read from the code that runs."""
        return self.slip.lines if self.slip else self.compared

    def plant(self, config: GPTConfig, seed: int = 0) -> GPT:
        """An untrained model with this fault. Train it with `self.procedure`."""
        kind = self.slip.gpt if self.slip else GPT
        model = kind(replace(config, tie_weights=False) if self.ties_badly else config, seed)
        if self.ties_badly:
            tie_to_token_table(model)
        model.mask = self.mask
        return model.eval()


def _adds_positions(config: GPTConfig) -> bool:
    return config.positions in ("learned", "sinusoidal")


HEALTHY = Fault(NO_FAULT, "No fault", "Nothing is planted: the model is as the sidebar builds it.")
FAULTS = {
    fault.key: fault
    for fault in (
        HEALTHY,
        Fault(
            "no-mask",
            "No causal mask",
            "Nothing is hidden, so each position can read the character that it must predict.",
            mask=open_mask,
            compared=(line_of(open_mask), line_of(causal_mask)),
        ),
        Fault(
            "mask-off-by-one",
            "Mask off by one",
            "Each layer looks one step ahead, so an edit can reach back one position per layer.",
            mask=off_by_one_mask,
            compared=(line_of(off_by_one_mask), line_of(causal_mask)),
        ),
        Fault(
            "bad-tie",
            "Tied at N(0, 1)",
            "The output head takes the token embedding's N(0, 1) weights, far larger than its own.",
            ties_badly=True,
            compared=(line_of(tie_to_token_table), line_of(GPT.__init__, "self.tokens.weight =")),
        ),
        Fault(
            "unshifted",
            "Targets not shifted",
            "Each position is asked for the character that it was just given: it need only copy.",
            procedure=UnshiftedTargets(),
            compared=(line_of(UnshiftedTargets.targets), line_of(Procedure.targets)),
        ),
        Fault(
            "head-only",
            "Only the output head trains",
            "The optimiser is given the output head alone, so the other weights never change.",
            procedure=HeadOnly(),
            compared=(line_of(HeadOnly.optimizer), line_of(adamw)),
        ),
        Fault(
            "never-zeroed",
            "Gradients never zeroed",
            "Each step's gradient is added to all the old ones, so updates follow a stale sum.",
            procedure=NeverZeroed(),
            compared=(line_of(NeverZeroed.AdamW.zero_grad), line_of(train_on, "zero_grad")),
        ),
        Fault(
            "softmax-twice",
            "Softmax before the loss",
            "The loss takes a softmax of probabilities, so it stays within 1 of a uniform guess.",
            procedure=SoftmaxTwice(),
            compared=(line_of(SoftmaxTwice.loss), line_of(Procedure.loss)),
        ),
        Fault(
            "huge-lr",
            "Learning rate 1",
            "The first step moves the weights by about 1 each: more than the size of most.",
            procedure=HugeLearningRate(),
            compared=(line_of(HugeLearningRate.optimizer), line_of(adamw)),
        ),
        Fault(
            "wrong-axis",
            "Softmax over the queries",
            "Columns add up to 1 in place of rows, so a weight depends on later queries.",
            slip=Slip(Attention.forward, "softmax(dim=-1)", "softmax(dim=-2)"),
        ),
        Fault(
            "unscaled",
            "Scores not scaled",
            "The scores are √(head size) times larger, so attention starts sharper.",
            slip=Slip(Attention.forward, " / self.scale", ""),
            fits=lambda config: config.scaling and config.d_model > config.n_heads,
        ),
        Fault(
            "dropout-on",
            "Dropout left on",
            "F.dropout does not know about eval(), so it also drops when the model is used.",
            slip=Slip(Attention.forward, "project(joined)", "project(F.dropout(joined, 0.1))"),
        ),
        Fault(
            "no-activation",
            "No activation",
            "Two linear layers with nothing between them are one linear layer.",
            slip=Slip(FeedForward.forward, "self.activation(self.up(x))", "self.up(x)"),
            fits=lambda config: config.feed_forward != "gated",
        ),
        Fault(
            "no-residual",
            "No residual",
            "Attention's result replaces the residual stream, where it should be added to it.",
            slip=Slip(Block.forward, "x + self.attention(", "self.attention("),
            fits=lambda config: config.residuals and config.norm != "post",
        ),
        Fault(
            "positions-dropped",
            "Positions never added",
            "The sum is worked out and thrown away, so the blocks get the tokens alone.",
            slip=Slip(GPT.forward, "x = x + positions", "x + positions"),
            fits=_adds_positions,
        ),
        Fault(
            "positions-by-batch",
            "Positions along the batch",
            "Each sequence gets one position's vector, chosen by its place in the batch.",
            slip=Slip(GPT.forward, "x + positions", "x + positions[: len(x), None]"),
            fits=_adds_positions,
        ),
        Fault(
            "plain-list",
            "Blocks in a plain list",
            "PyTorch does not look inside a list, so the optimiser is never given the blocks.",
            slip=Slip(GPT.__init__, "nn.ModuleList(", "list("),
        ),
    )
}
CASES, FULL_CASES = range(20_000), range(10_000, 20_000)


def mystery(case: int) -> Fault:
    """The fault, or none, that a case stands for. Cases under 10,000 draw on the first nine."""
    faults = list(FAULTS.values())[: 17 if case in FULL_CASES else 9]
    return faults[int(random.Random(case).random() * len(faults))]
