"""Start-up and shutdown. Torch loads while the browser fetches the page."""

import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from pages import NAMES
from pages.ui import lanes, streamlit_internals

_OPEN_FILES = 10_240  # the most that macOS allows


def _load() -> None:
    import torch

    torch.set_num_threads(1)  # a figure is too little work to share out
    from gptcore import views
    from pages.ui import card, page, runs  # noqa: F401

    for name in NAMES:
        page.page_named(name)
    gc.freeze()  # later collections skip the libraries' objects
    runs.queue.warm_up(*views.Overfit(views.ModelSettings(width=16, layers=1), steps=10).tasks())


def _allow_many_viewers() -> None:
    """Each takes several open files, and macOS starts a program with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 < soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    streamlit_internals.stay_offline()
    _allow_many_viewers()
    loading = lanes.quick.thread.submit(_load)  # so the first figure waits its turn behind it
    if not st.get_option("server.headless"):
        port, base = st.get_option("server.port"), st.get_option("server.baseUrlPath").strip("/")
        threading.Timer(0.2, webbrowser.open, [f"http://localhost:{port}/{base}"]).start()
    yield
    loading.result()
    from pages.ui import runs

    runs.queue.close()
    runs.published_queue.close()
