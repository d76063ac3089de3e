"""Attention: where each character looks, in every layer and head."""

from functools import partial
from typing import Any

from gptcore import figures
from gptcore.figures.attention import relative_weights
from gptcore.trace import attention_maps
from pages.ui import controls, frame, link, passage
from pages.ui.cache import remembered
from pages.ui.lab import Lab

WINDOW_LENGTH = 24  # short enough to label every row and column


def _picked(point: dict[str, Any]) -> None:
    x, y, part = round(point["x"]), round(point["y"]), point.get("part")
    if part == "overview":
        link.current().set(layer=y, head=x)
    else:  # the shaded text gives its line length
        link.current().set(position=y * part + x if isinstance(part, int) else y)


def _view(lab: Lab, figure: str) -> str:
    config = lab.config
    with controls.row():
        text = passage.choose(lab, WINDOW_LENGTH if figure == "self_attention" else None)
        layer = controls.slider("Layer", 1, config.n_layers, 1)
        head = controls.slider("Head", 1, config.n_heads, 1)
        causal, caption, code = passage.mask_switch(lab)
    length = len(text.text)
    parse = controls.in_range(0, length - 1, why=f"this text has {length} characters, so ")
    position = link.current().read(
        "position", length - 1 if text.is_typed else min(18, length - 1), parse
    )
    if not lab.weights:
        link.current().notes.append(
            "Untrained weights give noise. Choose trained ones under Weights."
        )

    maps = remembered(
        ("attention", lab.key, text.text, causal),
        lambda: attention_maps(lab.masked(causal), text.ids),
        4 * config.n_layers * config.n_heads * length**2 + 10_000,
    )
    shades = relative_weights(maps, layer, head, position)
    frame.show(
        getattr(figures, figure)(maps, text.text, layer, head, position),
        caption,
        strip=frame.Strip(text.text, position, shades=shades, dims_future=causal),
        on_pick=_picked,
    )
    return (
        f"{text.code}{code}maps = attention_maps(model, ids)\n"
        f"chart = figures.{figure}(maps, corpus.decode(ids), {layer=}, {head=}, {position=})"
    )


VIEWS = {
    "heads": ("All heads", partial(_view, figure="self_attention")),
    "text": ("Shaded text", partial(_view, figure="attended_text")),
}
