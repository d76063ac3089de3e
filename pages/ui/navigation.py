"""Streamlit's part of a page: the links between pages, a place for the card, files and lessons.

The card (assets/card) keeps the settings in the address and fetches its own figures, so moving
a control never reruns this.
"""

import secrets
from functools import partial

import streamlit as st

from gptcore.assets import ASSETS
from pages import NAMES, SHARED, TITLES
from pages.ui import lanes, lesson, streamlit_internals, viewer

# Inline code is sent again on every rerun, so this only fetches the real script.
_LOADER = f"""{streamlit_internals.SHARE_THEME}
const card = import(new URL("lab/main.js", location.href));
export default (component) => card.then((module) => module.mount(component, shareTheme));
"""


def show_current_page() -> None:
    pages = [
        st.Page(partial(lesson.show, title), title=title, url_path=name, default=name == NAMES[0])
        for title, name in zip(TITLES, NAMES, strict=True)
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(f"{page.title} · Transformer Lab", layout="wide", initial_sidebar_state=264)
    st.html(
        f"<style>{streamlit_internals.STYLE}{(ASSETS / 'style.css').read_text('utf-8')}</style>"
    )

    part = st.components.v2.component("card", js=_LOADER, isolate_styles=False)
    data = {
        "place": "card",
        "page": page.title,
        "rerun": secrets.token_hex(4),  # so that the card hears of every one
        "titles": TITLES,
        "shared": SHARED,
        "opened": st.session_state.setdefault("opened", st.query_params.to_dict()),
        "tab": viewer.identify_session()[1],
        "changes": st.session_state.get("changes"),
    }
    asked = part(key="card", data=data, on_files_change=_nothing)
    with st.sidebar:
        part(key="sidebar", data={"place": "sidebar"})
    if asked.files is not None:
        lanes.quick.thread.submit(_nothing).result()  # until torch has loaded
        from pages.ui import files

        files.dialog(asked.files)
    page.run()
    part(key="notebook", data={"place": "notebook"})


def _nothing() -> None:
    pass
