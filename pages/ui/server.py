"""Start-up, shutdown, and the little that is served beside Streamlit. It must not import torch."""

import gc
import os
import secrets
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

import psutil
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import cli_util, net_util

from gptcore.assets import ASSETS
from gptcore.jobs import JobQueue
from pages.ui import express, turns

VIEWER_COOKIE = "lab_viewer"
queue = JobQueue(give_way=turns.let_reruns_pass)
loaded = threading.Event()
loaded.set()


def _load() -> None:
    try:
        import torch

        # Viewers are threads already, and one fixed count makes every run repeatable.
        torch.set_num_threads(1)
        from gptcore import Corpus
        from pages.ui import navigation  # noqa: F401

        Corpus.tiny_shakespeare()
        gc.freeze()  # later collections skip the libraries' objects
    finally:
        loaded.set()


def _send_without_delay() -> None:
    """Streamlit's socket holds small messages back for up to 40 ms (Nagle's algorithm).

    Connections inherit this option from the listener. Windows does not show us its descriptor.
    """
    for connection in psutil.Process().net_connections("tcp"):
        if connection.status == psutil.CONN_LISTEN and connection.fd >= 0:
            with socket.socket(fileno=os.dup(connection.fd)) as listener:
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    # Streamlit would ask a web service for our public address when it refuses a foreign origin.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    _send_without_delay()
    loaded.clear()
    threading.Thread(target=_load).start()  # torch loads while the browser fetches the page
    if not st.get_option("server.headless"):
        address = f"http://localhost:{st.get_option('server.port')}"
        threading.Timer(0.2, cli_util.open_browser, [address]).start()
    yield
    queue.close()


def _script(name: str, path: Path, cache: str) -> Route:
    async def endpoint(request: Request) -> FileResponse:
        return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": cache})

    return Route(f"/lab/{name}", endpoint)


def _plotly_bundle() -> Path:
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


class ViewerCookie:
    """Gives each browser a random name, so its text and its run are still there after a reload."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or VIEWER_COOKIE in Request(scope).cookies:
            return await self.app(scope, receive, send)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    cookie = (
                        f"{VIEWER_COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                    )
                    headers.append("set-cookie", cookie)
            await send(message)

        await self.app(scope, receive, send_with_cookie)


ROUTES = [
    _script("frame.js", ASSETS / "frame.js", "no-cache"),
    _script("sliders.js", ASSETS / "sliders.js", "no-cache"),
    _script("plotly.js", _plotly_bundle(), "max-age=86400"),
    WebSocketRoute("/lab/express", express.connect),
]
MIDDLEWARE = [Middleware(ViewerCookie)]
