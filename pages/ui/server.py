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


def _use_cores(count: int) -> None:
    """For the calling thread. A fixed count makes every run repeatable."""
    import torch

    torch.get_num_threads()  # a thread's first call resets its count, so that must come first
    torch.set_num_threads(count)


def _load() -> None:
    import torch

    from gptcore import Corpus
    from pages.ui import card, page, runs  # noqa: F401

    # A figure is too little work to share out, but a training step is a third quicker on two.
    _use_cores(1)
    lanes.heavy.thread.submit(_use_cores, 1)
    runs.queue.prepare = lambda lane: _use_cores(1 if lane == "inference" else 2)
    Corpus.tiny_shakespeare()
    for name in NAMES:
        page.page_named(name)
    torch.optim.AdamW([torch.zeros(1)])  # the first one takes most of a second, for its imports
    gc.freeze()  # later collections skip the libraries' objects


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
