"""The visual language. A colour has one meaning, and always comes with a label or a shape."""

import html
from collections.abc import Iterable
from typing import Any

from gptcore.results import Verdict
from gptcore.text import isolated, symbols_of

Spec = dict[str, Any]  # a piece of Plotly's figure JSON

SANS = "Arial, Helvetica, sans-serif"
MONO = "Consolas, Menlo, 'Courier New', monospace"

# Figures are written in the light colours; the dashboard swaps in these for a dark page.
DARK: dict[str, str] = {}


def _colour(light: str, dark: str) -> str:
    DARK[light] = dark
    return light


PAPER = _colour("#ffffff", "#0f141b")
PANEL = _colour("#f0f3f8", "#1c2430")
GRID = _colour("#e1e6ed", "#2a3442")
EDGE = _colour("#a9b3c1", "#5a6778")
MUTED = _colour("#566172", "#a6b0be")
INK = _colour("#18212e", "#eaeef4")

MODEL = _colour("#0072b2", "#56b4e9")  # what the current model computes or holds
MODEL_SOFT = _colour("#7cc0ea", "#1d6496")
MODEL_FAINT = _colour("#e6f2fa", "#14283a")
UNSEEN = _colour("#c96f00", "#f2a93b")  # text the model was not trained on
OTHER = _colour("#8b93a1", "#7c8696")  # the model it is compared with
ACTUAL = _colour("#f0c400", "#f5dd55")  # the character that really came next
SURPRISE = _colour("#f59a7b", "#a4452a")  # a high loss on one character
NEGATIVE = _colour("#d2552d", "#f2946b")  # values below zero
RIBBON = _colour("#6a4fd0", "#ab97ff")  # an attention weight, between two tokens
CHOSEN = _colour("#fff3c4", "#443a12")  # behind the number that is being worked out
BEFORE = _colour("#2a9db5", "#63dcec")  # the edit
AFTER = _colour("#5e2f9e", "#9d73ea")
PASS = _colour("#00795f", "#3fd6b0")
PASS_FAINT = _colour("#dcf3ec", "#12352e")
FAIL = _colour("#bf2a12", "#ff7558")
FAIL_FAINT = _colour("#fde3dd", "#45201a")

AXIS = {
    "B": _colour("#7a1745", "#f27d9e"),
    "T": _colour("#0b808c", "#7fe0dc"),
    "C": _colour("#33279e", "#8f8cff"),
    "H": _colour("#857a00", "#e3e04a"),
    "C/H": _colour("#5c3a0a", "#c08a3e"),
    "V": _colour("#b83fc4", "#e9b3ff"),
}
AXIS["F"], AXIS["S"] = AXIS["C"], AXIS["T"]
ROLE = {
    "queries": _colour("#c2296b", "#ff8fc0"),
    "keys": _colour("#5f8500", "#b4dc3c"),
    "values": _colour("#4a5fe6", "#7396ff"),
}
VERDICT = {
    Verdict.PASS: (PASS, PASS_FAINT),
    Verdict.FAIL: (FAIL, FAIL_FAINT),
    Verdict.WARNING: (_colour("#7d5700", "#f5cf70"), _colour("#fdf1cf", "#3a2f10")),
    Verdict.INCONCLUSIVE: (MUTED, PANEL),
    Verdict.RUNNING: (MUTED, PANEL),
}
SERIES = (  # runs beside each other, each also with a dash or a symbol of its own
    MODEL, UNSEEN, _colour("#009e73", "#35c9a0"), _colour("#b5538c", "#e89cc8"),
    _colour("#4b3bb0", "#a59cff"), _colour("#6b6b00", "#d6d66a"), _colour("#8a3b12", "#e09a78"),
    OTHER,
)  # fmt: skip
MAGNITUDE = [[0, MODEL_FAINT], [0.35, MODEL_SOFT], [1, MODEL]]

_AXIS_STYLE = {
    "gridcolor": GRID,
    "linecolor": EDGE,
    "zeroline": False,
    "fixedrange": True,
    "ticklabelstandoff": 3,
    # Otherwise Plotly measures every label against every other, which is most of a redraw.
    "ticklabeloverflow": "allow",
    "tickangle": 0,
    "ticks": "",
    "title": {"font": {"size": 14, "color": MUTED}, "standoff": 8},
}
BASE_LAYOUT: Spec = {
    "font": {"family": SANS, "size": 14, "color": INK},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "margin": {"l": 64, "r": 12, "t": 12, "b": 48},
    "showlegend": False,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": PANEL, "bordercolor": EDGE, "font": {"color": INK, "size": 14}},
    "dragmode": False,
    "template": {"layout": {"xaxis": _AXIS_STYLE | {"showgrid": False}, "yaxis": _AXIS_STYLE}},
}


def plain(text: str) -> str:
    """Text that Plotly shows as typed, with no tags, entities or formulas."""
    return html.escape(text, quote=False).replace("#", "&#35;").replace("$", "&#36;")


def glyphs(pieces: Iterable[str], most: int = 12) -> list[str]:
    short = (s if len(s) <= most else s[: most - 1] + "…" for s in symbols_of(pieces))
    return [plain(isolated(symbol)) for symbol in short]


def glyph_of(piece: str, most: int = 12) -> str:
    return glyphs([piece], most)[0]


def tinted(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{text}</span>'


def shape_label(axes: list[str], sizes: tuple[object, ...]) -> str:
    coloured = (tinted(f"<b>{n}</b>", AXIS[axis]) for axis, n in zip(axes, sizes, strict=True))
    return f"({', '.join(coloured)})"
