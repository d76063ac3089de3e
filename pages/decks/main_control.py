"""The one control that still moves in an exported page, and the values to work out for it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gptcore import pretrained
from gptcore.views import View, Weights
from gptcore.views.controls import Control, Menu, Slider, Switch, as_text
from gptcore.views.model_settings import UNTRAINED

_MOST_VALUES, _MOST_SLOW, _SECONDS = 65, 8, 20


def _options(control: Control) -> dict[Any, str]:
    if isinstance(control, Slider):
        return {value: as_text(value) for value in control.values}
    if isinstance(control, Switch):
        return {False: "off", True: "on"}
    return dict(control.options) if isinstance(control, Menu) else {}


def _chosen(view: View) -> tuple[str, Control, Any] | None:
    """The view's `main`, or its first control with a choice, or one of the model's."""
    model, own = view.model, [each for each in view.controls() if each[1].drawn]
    shared = [each for each in model.controls() if each[0] in ("width", view.main)]
    if model.weights and model.weights.name in pretrained.STAGES:
        stages = {UNTRAINED: "Untrained"} | {s: Weights.shipped(s).label for s in pretrained.STAGES}
        shared = [("weights", Menu("Weights", stages, default=UNTRAINED), model.weights.name)]
    every = own + shared * (view.reads in ("weights", "architecture"))
    usable = [each for each in every if not each[1].locked and _has_a_choice(each[1])]
    return min(usable, key=lambda each: each[0] != view.main, default=None)


def _has_a_choice(control: Control) -> bool:
    return len(control.values if isinstance(control, Slider) else _options(control)) > 1


def spread(count: int, first: int) -> list[int]:
    """Every place, each as far as can be from those before it: any first few cover the range."""
    order, gaps = [first], [abs(place - first) for place in range(count)]
    while len(order) < min(count, _MOST_VALUES):
        order.append(new := gaps.index(max(gaps)))
        gaps = [min(gap, abs(place - new)) for place, gap in enumerate(gaps)]
    return order


def main_control(view: View, seconds: Sequence[float]) -> dict[str, Any] | None:
    """`seconds` is how long each of a figure's tasks takes. The value on screen comes first."""
    most = min(_MOST_SLOW, int(_SECONDS / sum(seconds))) if seconds else _MOST_VALUES
    if most < 2 or not (chosen := _chosen(view)):
        return None
    name, control, value = chosen
    if name == "width":  # only those that leave the other settings as they are
        assert isinstance(control, Slider)
        control = replace(control, values=[w for w in control.values if w % view.model.heads == 0])
    values = list(options := _options(control))
    if seconds and isinstance(control, Slider):  # so few would otherwise be just the two ends
        at = values.index(value)
        values = values[max(0, at - most) : at + most + 1]
    return {
        "name": name,
        "label": control.label,
        "kind": control.kind if control.kind in ("menu", "switch") else "slider",
        "values": [
            {"place": place, "text": as_text(values[place]), "label": options[values[place]]}
            for place in spread(len(values), values.index(value))[:most]
        ],
    }
