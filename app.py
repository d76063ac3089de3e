"""Transformer Lab. Start it with `streamlit run app.py`."""

import streamlit as st

from pages.ui import navigation, routes, server, viewer


def main() -> None:
    navigation.show_current_page()


app = st.App(main, lifespan=server.lifespan, routes=routes.ROUTES, middleware=viewer.MIDDLEWARE)
