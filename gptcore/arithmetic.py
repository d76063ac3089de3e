"""One layer's work on one vector, step by step. Each result is the real layer's own."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from gptcore.flow import Numbers, Pass, softmax, through
from gptcore.model import GPT


def weights_of(layer: nn.Module, name: str = "weight") -> Numbers | None:
    weights = getattr(layer, name, None)
    return None if weights is None else weights.detach().numpy()


@dataclass(frozen=True, eq=False)
class Dot:
    """One output of a linear layer: the input times one row of its matrix, plus a bias."""

    given: Numbers
    row: Numbers
    bias: float | None
    outputs: Numbers  # all of the layer's
    index: int

    @classmethod
    def of(cls, layer: nn.Module, given: Numbers, index: int) -> "Dot":
        row, biases = layer.get_parameter("weight")[index].detach(), weights_of(layer, "bias")
        bias = None if biases is None else float(biases[index])
        return cls(given, row.numpy(), bias, through(layer, given), index)

    @property
    def products(self) -> Numbers:
        return self.given * self.row

    @property
    def result(self) -> float:
        return float(self.outputs[self.index])


@dataclass(frozen=True, eq=False)
class Normed:
    given: Numbers
    mean: float | None  # an RMS norm leaves it in
    spread: float
    gain: Numbers
    bias: Numbers | None
    result: Numbers

    @classmethod
    def of(cls, norm: nn.Module, given: Numbers) -> "Normed":
        assert isinstance(norm, nn.LayerNorm | nn.RMSNorm)
        mean = float(given.mean()) if isinstance(norm, nn.LayerNorm) else None
        spread = float(np.sqrt(np.square(given - (mean or 0)).mean() + (norm.eps or 0)))
        gain, bias = norm.weight.detach().numpy(), weights_of(norm, "bias")
        return cls(given, mean, spread, gain, bias, through(norm, given))

    @property
    def centred(self) -> Numbers:
        return self.given - np.float32(self.mean or 0)

    @property
    def scaled(self) -> Numbers:
        return self.centred / np.float32(self.spread)


@dataclass(frozen=True, eq=False)
class Unit:
    """One of a feed-forward's hidden units."""

    bent: Dot  # what goes into the activation
    gated: Dot | None  # what that then multiplies
    activation: str
    curve: tuple[Numbers, Numbers]
    hidden: Numbers
    change: Numbers

    @classmethod
    def of(cls, model: GPT, flow: Pass, block: int, position: int, index: int | None) -> "Unit":
        """Without an index, the unit whose output is largest."""
        parts = dict(model.get_submodule(f"blocks.{block - 1}.feed_forward").named_children())
        given, hidden = (
            flow.given("feed_forward", block)[position],
            flow.at("widened", block)[position],
        )
        change = through(parts["down"], hidden)
        index = int(np.abs(hidden).argmax()) if index is None else index
        bent, *gated = (Dot.of(parts[n], given, index) for n in ("gate", "up") if n in parts)
        reach = max(3.0, 1.15 * abs(bent.result))
        xs = np.append(np.linspace(-reach, reach, 61), bent.result).astype(np.float32)
        name, curve = type(parts["activation"]).__name__, (xs, through(parts["activation"], xs))
        return cls(bent, gated[0] if gated else None, name, curve, hidden, change)

    @property
    def activated(self) -> float:
        return float(self.curve[1][-1])


def _in_runs_of_blocks(flow: Pass) -> dict[str, Numbers]:
    steps = {"embedding": flow.at("input", 1)}
    for run in np.array_split(flow.blocks, min(15, len(flow.blocks))):
        first, last = int(run[0]), int(run[-1])
        steps[f"blocks {first}–{last}" if last > first else f"block {last}"] = flow.at(
            "output", last
        )
    return steps


@dataclass(frozen=True, eq=False)
class Lens:
    """The stream after each step, read by the final norm and the output head."""

    steps: list[str]
    probabilities: Numbers  # (step, vocabulary)
    token: int
    shares: Numbers  # of the token's logit, from each step's change to the stream
    biases: float  # the rest of that logit
    logit: float  # less the mean of all the logits
    is_sum: bool  # whether each step only adds to the stream

    @classmethod
    def of(cls, model: GPT, flow: Pass, position: int, token: int) -> "Lens":
        steps = flow.stream if flow.config.n_layers <= 8 else _in_runs_of_blocks(flow)
        stream = np.stack([each[position] for each in steps.values()])
        logits = through(model.head, through(model.norm, stream) if model.norm else stream)
        head = Dot.of(model.head, flow.last[position], token)
        # What moves every logit alike changes no probability, and in GPT-2 that is most of it.
        row, biases = head.row - model.head.weight.detach().mean(0).numpy(), 0.0
        if head.bias is not None:
            biases = head.bias - float(model.head.bias.detach().mean())
        changes = np.diff(stream, axis=0, prepend=np.float32(0))
        if model.norm:
            # With its divisor held at the final value the norm is linear, so the shares add up.
            norm = Normed.of(model.norm, stream[-1])
            changes -= changes.mean(axis=1, keepdims=True) * (norm.mean is not None)
            changes *= norm.gain / norm.spread
            biases += 0.0 if norm.bias is None else float(norm.bias @ row)
        return cls(
            list(steps),
            softmax(logits),
            token,
            changes @ row,
            biases,
            head.result - float(head.outputs.mean()),
            flow.config.residuals and flow.config.norm != "post",
        )
