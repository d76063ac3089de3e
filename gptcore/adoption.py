"""Copy somebody's model into our GPT, by the order in which its weights are used."""

from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

import torch
from torch import Tensor, nn

from gptcore.adapter import Adapted, rounding
from gptcore.config import GPTConfig
from gptcore.isolation import copy_of, keeping_random_state
from gptcore.model import GPT
from gptcore.seeding import generator
from gptcore.tape import Attending, Places, Step, Tape, attention_in, record
from gptcore.tape.attention import projections
from gptcore.text import magnitude

# Our recording points, and what it means if the other model computes nothing like one.
_DIFFERENCES = {
    "sum": "its first block does not get token embedding + position embedding",
    "after attention": "its attention differs: in its norm, scale, mask, or order of q, k and v",
    "widened": "its feed-forward differs: in its input, its norm, or an activation other than GELU",
    "output": "it does not add the feed-forward's result to the stream as ours does",
    "final norm": "its final norm differs from a layer norm with epsilon 1e-5",
}


def adopt(model: nn.Module) -> GPT:
    """A GPT with the same logits, or a ValueError that says what does not fit."""
    if isinstance(model, GPT):
        return copy_of(model)
    with torch.inference_mode(False), keeping_random_state(run := Adapted(model, copied=True)):
        ids = _small_batch(run.eval().requires_grad_())
        tape = record(run, ids, Places(run.model))
        layout = _Layout(tape, attention_in(tape, ids.size(1)))
        config = layout.config
        proof = torch.randint(config.vocab_size, (2, config.context), generator=generator(0))
        kinds = (config, replace(config, feed_forward="gelu_tanh"))
        candidates = [_filled(kind, layout.weights) for kind in kinds]
        with torch.no_grad():
            theirs = run(proof).float().cpu()
            gaps = [float((each(proof)[0] - theirs).abs().max()) for each in candidates]
        best = candidates[gaps.index(min(gaps))]
        if not min(gaps) <= rounding(theirs):
            reason = _first_difference(best, proof[:1], record(run, proof[:1], Places(run.model)))
            _refuse(f"{reason}; the logits differ by {magnitude(min(gaps))}")
    return best


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model does not fit the reference layout: {reason}.")


def _small_batch(run: Adapted) -> Tensor:
    """Of a length that no layer shares, if the model takes one."""
    sizes = {size for weight in run.parameters() for size in weight.shape}
    for length in sorted((7, 11, 5), key=lambda n: any(size % n == 0 for size in sizes)):
        with suppress(RuntimeError, AssertionError, IndexError):
            run(ids := torch.arange(2 * length).view(2, length) % 3)
            return ids
    _refuse("it does not run on a short sequence; checks.diagnose will say where")


class _Layout:
    """Their tensors under our names."""

    def __init__(self, tape: Tape, attention: list[Attending]) -> None:
        if not attention:
            _refuse("no self-attention was seen that a gradient reaches")
        self.weights: dict[str, Tensor] = {}
        self.held: dict[
            Step, list[Tensor]
        ] = {}  # by the embedding, each norm and each linear layer
        for step in tape.live:
            if step is tape.live[0] or step.is_linear_layer or step.is_norm:
                self.held[step] = []
            if step.weights:
                self.held[self._owner(step)] += step.weights
        entry, *parts = self.held
        if len(tables := self.held[entry]) != 2:
            _refuse("it does not start with a token table and a learned position table")
        if not parts[0].is_norm:
            _refuse("its attention has no norm before it")
        width = entry.value.size(-1)
        tokens, positions = (table.reshape(-1, width) for table in tables)
        self.weights |= {"tokens.weight": tokens, "positions.weight": positions}

        starts = [index for index, part in enumerate(parts) if part.is_norm]
        *halves, end = (parts[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True))
        if len(end) != 2 or len(halves) % 2:
            _refuse("it is not blocks of two normed sub-layers, a final norm and one linear head")
        for index, (first, second) in enumerate(zip(halves[::2], halves[1::2], strict=True)):
            heads = self._block(f"blocks.{index}", first, second, attention)
        self._norm("norm", end[0])
        self._linear("head", end[1:])
        hidden = len(self.weights["blocks.0.feed_forward.up.weight"])
        biases = any(name.endswith(".bias") for name in self.weights)
        self.config = GPTConfig(
            len(tokens), width, heads, len(halves) // 2, len(positions),
            tie_weights=any(weight is tables[0] for weight in self.held[end[1]]),
            d_ff=None if hidden == 4 * width else hidden,
            biases=biases, head_bias=False if biases and "head.bias" not in self.weights else None,
        )  # fmt: skip

    def _owner(self, step: Step) -> Step:
        return step.back_to(self.held.__contains__)[-1]

    def _block(
        self, name: str, first: list[Step], second: list[Step], attention: list[Attending]
    ) -> int:
        """Returns its number of heads."""
        own = [each for each in attention if first[0].order < each.mix.order < second[0].order]
        operands = zip(*((*each.pairs.parents, each.values) for each in own), strict=True)
        made = (self._owner(projections(step)[-1]) for role in operands for step in role)
        qkv = list(dict.fromkeys(made))
        if not own or set(first[1:-1]) != set(qkv):
            _refuse(f"{name} does not start with q, k and v, attention and one projection")
        if len(second) != 3:
            _refuse(f"the feed-forward of {name} has {len(second) - 1} linear layers, not 2")
        self._norm(f"{name}.attention_norm", first[0])
        self._linear(f"{name}.attention.qkv", qkv)
        self._linear(f"{name}.attention.project", first[-1:])
        self._norm(f"{name}.feed_forward_norm", second[0])
        self._linear(f"{name}.feed_forward.up", second[1:2])
        self._linear(f"{name}.feed_forward.down", second[2:])
        return first[0].value.size(-1) // own[0].head_size

    def _norm(self, name: str, step: Step) -> None:
        given = zip(("weight", "bias"), self.held[step], strict=False)
        self.weights |= {f"{name}.{kind}": weight.flatten() for kind, weight in given}

    def _linear(self, name: str, steps: list[Step]) -> None:
        """Several layers on one input are stacked into one."""
        matrices, biases = [], []
        for step in steps:
            *bias, matrix = sorted(self.held[step], key=torch.numel)
            matrices.append(_as_rows(matrix, step))
            biases.append(bias[0].flatten() if bias else matrices[-1].new_zeros(len(matrices[-1])))
        self.weights[f"{name}.weight"] = torch.cat(matrices)
        if any(len(self.held[step]) > 1 for step in steps):
            self.weights[f"{name}.bias"] = torch.cat(biases)


def _as_rows(matrix: Tensor, step: Step) -> Tensor:
    """One row for each output, however the layer stores it."""
    push = torch.randn_like(step.value)
    (back,) = step.pull_back(push, step.parents)
    for rows in (matrix, matrix.mT) if matrix.ndim == 2 else ():
        fits = rows.shape == (push.size(-1), back.size(-1))
        if fits and (push @ rows).flatten().allclose(back.flatten(), atol=1e-4):
            return rows
    _refuse(f"{step.place.module or step.name} is not a plain linear layer")


def _filled(config: GPTConfig, weights: dict[str, Tensor]) -> GPT:
    model = GPT(config).eval()
    for name, parameter in model.named_parameters():
        neutral = torch.full_like(parameter, float(not name.endswith(".bias")))
        if (given := weights.get(name, neutral)).shape != parameter.shape:
            _refuse(f"{name} would be {tuple(given.shape)}, not {tuple(parameter.shape)}")
        parameter.detach().copy_(given.detach())
    return model


def _first_difference(ours: GPT, ids: Tensor, tape: Tape) -> str:
    theirs, differences = [step.value.float().cpu() for step in tape.live], []

    def compare(point: str, tensor: Tensor) -> None:
        alike = (each for each in theirs if each.shape == tensor.shape)
        if point in _DIFFERENCES and not any(t.allclose(tensor, 1e-5, 1e-6) for t in alike):
            differences.append(_DIFFERENCES[point])

    ours(ids, record=compare)
    return next(iter(differences), "it computes something else with the same weights")
