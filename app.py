"""Transformer Lab. Start it with `streamlit run app.py`."""

import streamlit as st

from pages.ui import server, turns


def main() -> None:
    server.loaded.wait()
    from pages.ui import navigation

    with turns.turn():
        navigation.show_current_page()


app = st.App(main, lifespan=server.lifespan, routes=server.ROUTES, middleware=server.MIDDLEWARE)
