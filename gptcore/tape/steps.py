"""One forward pass as a graph of the torch calls whose results depend on the tokens."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge, get_gradient_edge
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode, redispatch_function

from gptcore.adapter import Adapted
from gptcore.isolation import keeping_random_state
from gptcore.tape.places import Place, Places

_PRODUCTS = ("linear", "matmul", "mm", "bmm", "addmm", "baddbmm", "einsum", "tensordot", "conv1d")
_NORMS = ("layer_norm", "rms_norm", "group_norm", "batch_norm", "instance_norm", "normalize")
_CHOICES = ("topk", "argmax", "max", "sort", "argsort", "multinomial")


@dataclass(eq=False, repr=False)
class Step:
    name: str  # of the torch function
    place: Place
    value: Tensor
    edge: GradientEdge
    parents: list["Step"]  # the steps that a gradient goes on to
    weights: list[Tensor]  # the trainable tensors that it reaches without passing another step
    direct: list[Tensor]  # those of them that the call was given as they are
    alpha: float  # a factor inside the call
    order: int

    @property
    def is_linear_layer(self) -> bool:
        return self.name in _PRODUCTS and len(self.parents) == 1 and bool(self.weights)

    @property
    def is_pairing(self) -> bool:
        """A matrix product of two things that depend on the tokens, however it is written."""
        if len(self.parents) != 2:
            return False
        grows = self.value.numel() > max(parent.value.numel() for parent in self.parents)
        return self.name in _PRODUCTS or self.name == "mul" and grows

    @property
    def is_norm(self) -> bool:
        """One of torch's, or a vector times or over one number worked out from it."""
        if self.name in ("mul", "div") and len(self.parents) == 2:
            statistic, vector = sorted(self.parents, key=lambda parent: parent.value.numel())
            if statistic.value.shape[-1:] != (1,) or vector.value.min() >= 0:  # or it is a softmax
                return False
            shape = vector.value.shape
            origins = statistic.back_to(lambda s: s.value.shape == shape or s.is_linear_layer)
            return bool(origins) and all(step.value.shape == shape for step in origins)
        return self.name in _NORMS

    @cached_property
    def ancestors(self) -> set["Step"]:
        return set(self._walk(lambda step: False))

    def _walk(self, stops: Callable[["Step"], bool]) -> list["Step"]:
        seen, waiting = {self}, [self]
        while waiting:
            if not stops(step := waiting.pop()):
                waiting += set(step.parents) - seen
                seen.update(step.parents)
        return sorted(seen, key=lambda step: step.order)

    def back_to(self, stops: Callable[["Step"], bool]) -> list["Step"]:
        """The nearest steps of a kind on every path back from here, this one included."""
        return [step for step in self._walk(stops) if stops(step)]

    def pull_back(self, gradient: Tensor, to: Iterable["Step"]) -> tuple[Tensor, ...]:
        """What backpropagation from this step brings to earlier ones."""
        edges = [step.edge for step in to]
        return torch.autograd.grad([self.edge], edges, [gradient], retain_graph=True)


@dataclass(frozen=True)
class Tape:
    steps: list[Step]
    logits: Tensor
    last: Step | None  # the logits' own step
    chooses: bool  # whether the tokens decide what runs, as in a mixture of experts

    @cached_property
    def live(self) -> list[Step]:
        """The steps that the loss's gradient reaches."""
        return [step for step in self.steps if self.last and step in self.last.ancestors]

    def stream_from(self, start: Step) -> list[Step]:
        """The way on from a step to the logits that passes the fewest matrix products."""
        routes: dict[Step, tuple[int, list[Step]]] = {start: (0, [])}
        for step in self.live:
            if reached := [routes[parent] for parent in step.parents if parent in routes]:
                cost, path = min(reached, key=lambda route: route[0])
                routes[step] = (cost + (step.is_linear_layer or step.is_pairing), [*path, step])
        return routes[self.last][1] if self.last in routes else []


def _tensors(thing: Any) -> Iterator[Tensor]:
    if isinstance(thing, Tensor):
        yield thing
    elif isinstance(thing, list | tuple):
        for each in thing:
            yield from _tensors(each)


def _unfused(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`F.scaled_dot_product_attention` in steps that can be seen."""
    if enable_gqa:
        group = query.size(-3) // key.size(-3)
        key, value = key.repeat_interleave(group, -3), value.repeat_interleave(group, -3)
    scores = query @ key.mT * (query.size(-1) ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores + scores.new_full(scores.shape[-2:], -math.inf).triu(1)
    if attn_mask is not None:
        is_switch = attn_mask.dtype == torch.bool
        scores = scores.masked_fill(~attn_mask, -math.inf) if is_switch else scores + attn_mask
    blind = scores.isneginf().all(-1, keepdim=True)  # the fused kernel gives these rows zeros
    return scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0) @ value


class _Recorder(TorchFunctionMode):
    def __init__(self, ids: Tensor, places: Places) -> None:
        self.places, self.chooses = places, False
        self.steps: dict[tuple[Any, int], Step] = {}
        self.from_ids = {id(ids): ids}  # what depends on the tokens but carries no gradient

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.scaled_dot_product_attention:
            with self:
                return _unfused(*args, **kwargs)
        if func is F.multi_head_attention_forward:
            with self:
                return redispatch_function(func, types, args, kwargs)
        for tensor in _tensors(args):
            if tensor.grad_fn and not self.step_of(tensor):  # from a custom autograd function
                self._note("a function", [], tensor, 1)
        result = func(*args, **kwargs)
        name = getattr(func, "__name__", "").strip("_")
        if not (name.startswith("new_") or name.endswith("_like")):
            given = args[:1] if name == "to" or name.endswith("_as") else (args, *kwargs.values())
            for output in _tensors(args[0] if name == "setitem" else result):
                self._note(name, list(_tensors(given)), output, kwargs.get("alpha", 1))
        return result

    def step_of(self, tensor: Tensor) -> Step | None:
        return self.steps.get((tensor.grad_fn, tensor.output_nr))

    def _note(self, name: str, given: list[Tensor], output: Tensor, alpha: float) -> None:
        from_ids = any(id(tensor) in self.from_ids for tensor in given)
        if output.grad_fn is None:
            if from_ids or any(map(self.step_of, given)):
                self.from_ids[id(output)] = output
                self.chooses |= name in _CHOICES
            return
        parents, weights = self._sources(output.grad_fn)
        if (parents or from_ids) and not self.step_of(output):
            direct = [w for w in weights if any(w is tensor for tensor in given)]
            self.steps[output.grad_fn, output.output_nr] = Step(
                name, self.places.here(), output.detach().clone(), get_gradient_edge(output),
                parents, weights, direct, alpha, len(self.steps),
            )  # fmt: skip

    def _sources(self, node: Any) -> tuple[list[Step], list[Tensor]]:
        """Autograd's own graph has these right, whatever was done in place."""
        parents, weights, seen, waiting = [], [], set(), list(node.next_functions)
        while waiting:
            if (edge := waiting.pop(0)) in seen or edge[0] is None:
                continue
            seen.add(edge)
            if edge in self.steps:
                parents.append(self.steps[edge])
            elif hasattr(edge[0], "variable"):
                weights.append(edge[0].variable)
            else:
                waiting[:0] = edge[0].next_functions
        return parents, weights


def record(run: Adapted, ids: Tensor, places: Places) -> Tape:
    """`run` must have been called once, so that it knows whether the model needs targets."""
    ids = ids.to(run.device)
    with keeping_random_state(run), torch.enable_grad(), _Recorder(ids, places) as recorder:
        logits = run(ids).clone()
    return Tape(list(recorder.steps.values()), logits, recorder.step_of(logits), recorder.chooses)
