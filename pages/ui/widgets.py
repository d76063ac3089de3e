"""Controls as plain data, for assets/card/widgets.js to draw."""

from collections.abc import Mapping, Sequence
from typing import Any

from gptcore.views.controls import Control, Menu, Slider, Text, as_text
from gptcore.views.settings import Settings

Widget = dict[str, Any]
Changes = Mapping[str, object]  # by their names in a link; None puts one back to its default


def button(label: str, changes: Changes | None = None, **options: Any) -> Widget:
    """It changes settings if given some, and otherwise asks the page for the action of its name."""
    return {"kind": "button", "name": label, "label": label, "changes": changes} | options


def menu(label: str, options: Sequence[tuple[str, Changes]], chosen: int, **more: Any) -> Widget:
    """Each option is a label and what choosing it changes. `chosen` is -1 for none of them."""
    listed = {"options": options, "value": chosen}
    return {"kind": "menu", "name": label.lower(), "label": label} | listed | more


def table(label: str, heads: Sequence[str], rows: Mapping[str, Sequence[object]]) -> Widget:
    """Each row has a key of its own. A cell is text, a number or a widget."""
    return {
        "kind": "table",
        "name": label,
        "label": label,
        "heads": heads,
        "rows": list(rows.items()),
    }


def for_settings(settings: Settings, folds: str) -> list[Widget]:
    """`folds` is the kind of widget that holds the settings' folded controls."""
    drawn = {each[0]: _widget(*each) for each in settings.controls() if each[1].drawn}
    folded = [
        {
            "kind": folds,
            "name": label,
            "label": label,
            "inside": [drawn.pop(name) for name in names],
        }
        for label, names in settings.folded.items()
    ]
    return [*drawn.values(), *folded]


def _widget(name: str, control: Control, value: Any) -> Widget:
    widget: Widget = {"kind": control.kind, "name": name, "label": control.label, "value": value}
    widget |= {"disabled": control.locked, "resets": control.resets}
    if isinstance(control, Text):
        return widget | {"hint": control.hint, "most": control.most}
    if isinstance(control, Menu):
        resets = dict.fromkeys(control.resets)
        options = [(label, resets | {name: option}) for option, label in control.options.items()]
        return widget | {"options": options, "value": list(control.options).index(value)}
    if not isinstance(control, Slider):
        return widget
    values = control.values if value in control.values else [value]  # a published model's size
    if isinstance(values, range):
        limits = {"min": values[0], "max": values[-1], "step": values.step}
        return widget | limits | {"disabled": control.locked or len(values) == 1}
    labels = [as_text(each) for each in values]
    if control.kind == "menu":
        return widget | {"options": [(n, {name: n}) for n in labels], "value": values.index(value)}
    # Uneven steps: the slider runs over their places.
    places = {"min": 0, "max": len(values) - 1, "step": 1, "value": values.index(value)}
    return widget | places | {"labels": labels}
