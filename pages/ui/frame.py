"""The frame around every figure: finding, notes, chart, facts, progress and export.

It is one browser component (assets/frame.js), because each Streamlit element adds to every rerun.
"""

import html
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import streamlit as st

from gptcore.checks import CheckResult, Verdict
from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from gptcore.figures.theme import DARK
from gptcore.text import visible
from pages.ui import express, link, turns

# Inline code is sent again on every rerun, so this only fetches the real script.
_LOADER = """
const frame = import(new URL("lab/frame.js", location.href));
let draw;
frame.then((module) => (draw = module.default));
export default (component) => (draw ? draw(component) : frame.then((m) => m.default(component)));
"""
Handler = Callable[[Any], None]


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    tone: str = ""  # "pass" or "fail"
    action: str = ""  # the name of a button to show in it
    is_code: bool = False


def verdict_fact(result: CheckResult, detail: str) -> Fact:
    tone = {Verdict.PASS: "pass", Verdict.FAIL: "fail"}.get(result.verdict, "")
    return Fact(result.name, f"{result.verdict.value}: {detail}", tone)


@dataclass(frozen=True)
class Activity:
    """The state of the work behind a figure."""

    text: str = ""
    fraction: float | None = None
    actions: Mapping[str, Callable[[], None]] = field(default_factory=dict)
    poll_ms: int = 0  # how soon to look again, while the work goes on


@dataclass(frozen=True)
class Strip:
    """A text whose characters can be clicked, or walked with the arrow keys."""

    text: str
    position: int
    setting: str = "position"
    shades: Sequence[float] = ()  # from 0 to 1
    dims_future: bool = True


def show(
    chart: Chart | None,
    caption: str,
    *,
    facts: Sequence[Fact] = (),
    strip: Strip | None = None,
    activity: Activity = Activity(),
    on_pick: Handler | None = None,
    pinned: str = "",
) -> None:
    """`caption` names the settings behind the figure, and `pinned` how the other model differs."""
    serial, view = time.monotonic(), link.current()

    def on_event() -> None:
        event = st.session_state["frame"].get("event") or {}
        if "export" in event:
            st.session_state["export"] = event["export"]
        elif event.get("action") in activity.actions:
            activity.actions[event["action"]]()
        elif event.get("drag"):
            view.dragged = event["drag"]
            st.rerun("preview")
        elif "character" in event and strip:
            view.set(**{strip.setting: event["character"]})
        elif "point" in event and on_pick:
            on_pick(event["point"])

    payload = {
        "finding": chart.finding if chart else "",
        "figure": chart and to_json(chart.spec()),
        "minSize": chart and chart.min_size,
        "caption": caption,
        "notes": list(dict.fromkeys(view.notes)),
        "pinned": pinned,
        "facts": [asdict(fact) for fact in facts],
        "strip": strip and asdict(strip) | {"text": list(visible(strip.text))},
        "status": activity.text,
        "fraction": activity.fraction,
        "actions": [a for a in activity.actions if a not in (fact.action for fact in facts)],
        "poll": activity.poll_ms,
        "pickable": on_pick is not None,
        "presenting": "present" in view.shown,
        "dark": DARK,
        "followsDrags": not view.queues_work,
        "line": view.secret,
        "view": [view.page, view.shown.get("view")],
        "serial": serial,
        "isPreview": view.is_preview,
    }
    if chart and (kind := st.session_state.pop("export", None)):
        payload["download"] = _download(chart, " · ".join(filter(None, (caption, pinned))), kind)
    message = to_json(payload)
    express.send(view.secret, message)
    if view.is_preview:
        return
    if "frame-component" not in st.session_state:
        register = st.components.v2.component
        st.session_state["frame-component"] = register("frame", js=_LOADER, isolate_styles=False)
    st.session_state["frame-component"](
        key="frame",
        data=message.encode(),
        on_event_change=on_event,
        on_tick_change=lambda: None,
    )


def _download(chart: Chart, caption: str, kind: str) -> dict[str, Any]:
    """Made only when an export button is pressed."""
    settings = re.findall(r"^(?:Untrained|Trained [\d,]+)|(?:width|layers|seed) \d+", caption)
    name = "-".join([chart.name, *(re.sub(r"\W", "", part).lower() for part in settings[:4])])
    content = chart.csv() if kind == "csv" else to_json(chart.slide(f"Transformer Lab · {caption}"))
    return {"kind": kind, "name": f"{name}.{kind}", "content": content}


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Bad input raises ValueError with its cause; show that as plain text."""
    try:
        yield
    except ValueError as error:
        st.html(f'<p class="lab-error" role="alert">{html.escape(str(error))}</p>')


def live(draw: Callable[[], None]) -> None:
    """Redraw just this figure while its work goes on, leaving the controls alone."""

    @st.fragment
    def redraw() -> None:
        if link.current().changed:
            st.rerun()
        with turns.turn(), explaining_errors():
            draw()

    if link.current().is_preview:
        draw()
    else:
        redraw()
