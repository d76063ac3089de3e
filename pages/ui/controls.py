"""Widgets whose values live in the link. A label, lower-cased, is the setting's default name."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from gptcore.text import normalise
from pages.ui import link
from pages.ui.link import Unfit, as_text

T = TypeVar("T")
N = TypeVar("N", int, float)
MAX_TYPED = 1000


def nearest_of(options: Sequence[N], reason: str) -> Callable[[str], N]:
    def parse(text: str) -> N:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(reason)
        if isinstance(options, range):  # may be far too long to search
            place = round((number - options.start) / options.step)
            best: Any = options[max(0, min(place, len(options) - 1))]
        else:
            best = min(options, key=lambda option: abs(option - number))
        if best != number:
            raise Unfit(reason, best)
        return best

    return parse


def in_range(low: int, high: int, step: int = 1, why: str = "") -> Callable[[str], int]:
    kind = "a whole number" if step == 1 else f"a multiple of {step}"
    return nearest_of(range(low, high + 1, step), f"{why}it must be {kind} from {low} to {high}")


def one_of(options: Mapping[T, str]) -> Callable[[str], T]:
    def parse(text: str) -> T:
        by_text = {as_text(option): option for option in options}
        if text not in by_text:
            rest = ", …" * (len(by_text) > 10)
            raise ValueError(f"the choices here are {', '.join(list(by_text)[:10])}{rest}")
        return by_text[text]

    return parse


def yes_or_no(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError("it must be true or false")
    return text.lower() in ("true", "1")


def bound(
    widget: Callable[..., Any],
    label: str,
    value: T,
    *,
    name: str = "",
    resets: Sequence[str] = (),
    **options: Any,
) -> T:
    """Show `value` in a widget; a change goes to the link and clears the settings in `resets`."""
    name = name or label.lower()
    key = f"{name}-setting"

    def on_change() -> None:
        link.current().set(**{name: st.session_state[key]}, **dict.fromkeys(resets))

    if (view := link.current()).is_preview:
        return value
    # Sending a widget the value it already shows would redraw it, and erase letters typed since.
    view.widgets[key] = appearance = [option for option in options.values() if not callable(option)]
    if st.session_state.get(key) != value or view.last_widgets.get(key) != appearance:
        st.session_state[key] = value
    widget(label, key=key, on_change=on_change, **options)
    return value


def _setting(
    widget: Callable[..., Any],
    label: str,
    default: T,
    parse: Callable[[str], T],
    name: str = "",
    **options: Any,
) -> T:
    value = link.current().read(name or label.lower(), default, parse)
    return bound(widget, label, value, name=name, **options)


def slider(
    label: str, low: int, high: int, default: int, step: int = 1, why: str = "", **options: Any
) -> int:
    limits: dict[str, Any] = {"min_value": low, "max_value": max(high, low + step), "step": step}
    parse = in_range(low, high, step, why)
    return _setting(st.slider, label, default, parse, disabled=high == low, **limits, **options)


def scale(label: str, steps: Sequence[N], default: N, **options: Any) -> N:
    """A slider over uneven steps."""
    parse = nearest_of(steps, f"the slider's steps run from {steps[0]:g} to {steps[-1]:g}")
    return _setting(
        st.select_slider, label, default, parse, options=steps, format_func=as_text, **options
    )


def number(label: str, low: int, high: int, default: int, **options: Any) -> int:
    limits: dict[str, Any] = {"min_value": low, "max_value": high, "width": 130} | options
    return _setting(st.number_input, label, default, in_range(low, high), **limits)


def switch(label: str, default: bool, **options: Any) -> bool:
    return _setting(st.toggle, label, default, yes_or_no, **options)


def menu(label: str, choices: Mapping[T, str], default: T, **options: Any) -> T:
    listed: dict[str, Any] = {"options": list(choices), "format_func": choices.get}
    return _setting(st.selectbox, label, default, one_of(choices), **listed, **options)


def segments(label: str, choices: Mapping[T, str], default: T, **options: Any) -> T:
    listed: dict[str, Any] = {
        "options": list(choices),
        "format_func": choices.get,
        "required": True,
    }
    return _setting(st.segmented_control, label, default, one_of(choices), **listed, **options)


def typed(label: str, default: str = "", lines: bool = False, **options: Any) -> str:
    def parse(text: str) -> str:
        if len(text) > MAX_TYPED:
            raise Unfit(f"the limit is {MAX_TYPED:,} characters", text[-MAX_TYPED:])
        return text

    widget = st.text_area if lines else st.text_input
    return normalise(_setting(widget, label, default, parse, **options))


def row() -> Any:
    """The strip of controls above a figure."""
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="controls")
