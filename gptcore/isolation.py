"""Keeping an experiment on somebody's model from touching that model, or their random numbers."""

import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CellType, FunctionType
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode, redispatch_function

Model = TypeVar("Model", bound=nn.Module)


class _CopyingResults(TorchFunctionMode):
    """`deepcopy` refuses a tensor that was computed, such as a stored attention map."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone().requires_grad_()
        return func(*args, **(kwargs or {}))


def copy_of(model: Model) -> Model:
    """A copy with no gradients, whose lambdas call the copy's layers and not the original's."""
    copies: dict[int, Any] = {}
    with torch.inference_mode(False), _CopyingResults():
        try:
            twin = copy.deepcopy(getattr(model, "_orig_mod", model), copies)  # under torch.compile
        except TypeError as error:
            raise ValueError(
                f"The checks work on a copy, but the model cannot be copied: {error}."
            ) from None
    for made in list(copies.values()):
        holder = vars(made) if isinstance(made, nn.Module) else made
        if isinstance(holder, dict | list):
            _rebind(holder, copies)
    twin.zero_grad()
    return twin


def _rebind(holder: Any, copies: dict[int, Any]) -> None:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, FunctionType) and value.__closure__:
            holder[key] = _rebound(value, copies)


def _rebound(old: FunctionType, copies: dict[int, Any]) -> FunctionType:
    held = (cell.cell_contents for cell in old.__closure__ or ())
    cells = tuple(CellType(copies.get(id(each), each)) for each in held)
    new = FunctionType(old.__code__, old.__globals__, old.__name__, old.__defaults__, cells)
    new.__kwdefaults__ = old.__kwdefaults__
    return new


@contextmanager
def keeping_random_state(model: nn.Module) -> Iterator[None]:
    devices = {p.device for p in model.parameters()} - {torch.device("cpu")}
    kind = next(iter(devices)).type if devices else "cpu"
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=list(devices), device_type=kind):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def observing(model: nn.Module) -> Iterator[None]:
    """Eval mode and no gradients; each layer's mode and the random state are put back."""
    training = [module for module in model.modules() if module.training]
    try:
        if training:
            model.eval()
        with torch.no_grad(), keeping_random_state(model):
            yield
    finally:
        for module in training:
            module.training = True


# Where each function that drops takes its rate: the place among the arguments, and the keyword.
_RATES: dict[Any, tuple[int, str]] = {
    F.scaled_dot_product_attention: (4, "dropout_p"),
    F.multi_head_attention_forward: (10, "dropout_p"),
    **dict.fromkeys((F.dropout, F.dropout1d, F.dropout2d, torch.dropout), (1, "p")),
}


class Steady(TorchFunctionMode):
    """Switches off autocast and all of torch's dropout, even what `eval()` misses.

    It reports the rate of each call that would have dropped.
    """

    def __init__(
        self, device: str = "cpu", report: Callable[[float], None] = lambda rate: None
    ) -> None:
        self.device, self.report = device, report

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _RATES:
            place, keyword = _RATES[func]
            if len(args) > place:
                rate, args = args[place], (*args[:place], 0.0, *args[place + 1 :])
            else:
                rate, kwargs = kwargs.get(keyword, 0.0), kwargs | {keyword: 0.0}
            switch = args[2] if func is torch.dropout and len(args) > 2 else True
            if rate and kwargs.get("training", kwargs.get("train", switch)):
                self.report(rate)
        elif func in (Tensor.backward, torch.autograd.backward):
            with self:  # a checkpointed block runs again in there, and must run as it did
                return redispatch_function(func, types, args, kwargs)
        if torch.is_autocast_enabled(self.device):
            with torch.autocast(self.device, enabled=False):
                return func(*args, **kwargs)
        return func(*args, **kwargs)
