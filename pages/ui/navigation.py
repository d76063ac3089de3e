"""The pages in teaching order, and the layout they share."""

from collections.abc import Callable
from functools import cache
from types import ModuleType

import streamlit as st

from gptcore.assets import ASSETS
from pages import (
    attention,
    causality,
    cross_attention,
    debug,
    model,
    overfit,
    predictions,
    shapes,
    train,
)
from pages.ui import controls, express, frame, lesson, link, sidebar, turns
from pages.ui.lab import Lab

PAGES: dict[str, ModuleType] = {
    "Model": model,
    "Shapes": shapes,
    "Predictions": predictions,
    "Causality": causality,
    "Overfit": overfit,
    "Train": train,
    "Attention": attention,
    "Cross-attention": cross_attention,
    "Debug": debug,
}


@cache
def _style(presenting: bool) -> str:
    sheets = ["style.css", "presentation.css"] if presenting else ["style.css"]
    return f"<style>{''.join((ASSETS / name).read_text('utf-8') for name in sheets)}</style>"


def show_current_page() -> None:
    pages = [
        st.Page(lambda: None, title=title, url_path=title.lower(), default=title == "Model")
        for title in PAGES
    ]
    page = st.navigation(pages, position="top")
    view = link.current()
    if page.title != view.page:
        st.set_page_config(
            f"{page.title} · Transformer Lab", layout="wide", initial_sidebar_state=264
        )
    view.begin(page.title)
    lesson.put_below("")
    presenting = view.read("present", False, controls.yes_or_no)
    lab = sidebar.read_lab()
    st.html(_style(presenting))

    # The figure comes first: it is what the viewer is waiting for.
    views, code = PAGES[page.title].VIEWS, None
    with express.figure_first(), st.container(key="stage", gap="small"):
        header = st.container(horizontal=True, vertical_alignment="center", key="header")
        header.html(f"<h1>{page.title}</h1>", width="content")
        with header:
            labels = {name: label for name, (label, _) in views.items()}
            chosen = controls.segments(
                "View", labels, next(iter(views)), label_visibility="collapsed", wrap=True
            )
        with frame.explaining_errors():
            code = views[chosen][1](lab)

    with header:
        st.space("stretch")
        with_sidebar = True
        if presenting:
            _previous_and_next(pages, pages.index(page))
            with_sidebar = controls.switch("Settings", False)
        toggle = {"present": not presenting}
        st.button(
            "Exit" if presenting else "Present", key="present", on_click=view.set, kwargs=toggle
        )
    if with_sidebar:
        with st.sidebar:
            sidebar.show(lab)
    if not presenting:
        lesson.show(page.title, lab, code)
    view.publish()
    view.dragged = {}
    _preview(views[chosen][1])


@st.fragment(key="preview")
def _preview(draw: Callable[[Lab], str]) -> None:
    """Runs alone while a slider is held. It sends a figure and leaves every widget as it is."""
    if link.current().dragged:
        with (
            turns.turn(),
            express.figure_first(and_the_rest=False),
            link.current().previewing() as view,
        ):
            try:
                draw(sidebar.read_lab())
            except ValueError as error:
                view.notes.append(str(error))
                frame.show(None, "")


def _previous_and_next(pages: list[st.Page], index: int) -> None:
    # The frame's script presses these on Page Up and Page Down, which clickers send.
    shared = {name: text for name, text in link.current().shown.items() if name in link.SHARED}
    for label, target in (("Previous", index - 1), ("Next", index + 1)):
        if st.button(label, key=label.lower(), disabled=not 0 <= target < len(pages)):
            st.switch_page(pages[target], query_params=shared)
