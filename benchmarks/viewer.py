"""A scripted viewer: it holds a Streamlit session open and asks for screens, as a browser does."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from urllib3 import Retry
from websockets.sync.client import connect


class Viewer:
    def __init__(self, url: str, page: str, **settings: object) -> None:
        self.url, self.page, self.settings = url, page, settings
        self.screen: dict[str, Any] = {}
        self.http = requests.Session()
        self.http.trust_env = False
        # A browser, too, tries once more when the server has just closed an idle connection.
        self.http.mount(url, HTTPAdapter(max_retries=Retry(1, allowed_methods=None)))
        self.http.cookies["lab_viewer"] = self.http.headers["X-Lab-Tab"] = uuid.uuid4().hex

    def ask(self, what: str, action: str = "") -> requests.Response:
        response = self.http.request(
            "POST" if action else "GET",
            f"{self.url}/lab/{what}/{self.page}",
            params={name: str(value) for name, value in self.settings.items()},
            json=[action] if action else None,
            timeout=120,
        )
        response.raise_for_status()
        return response

    def look(self, **changes: object) -> float:
        """Change settings and fetch the screen. Returns the milliseconds it took."""
        self.settings |= changes
        began = time.perf_counter()
        self.screen = self.ask("screen").json()
        return 1000 * (time.perf_counter() - began)

    def press(self, action: str) -> float:
        return self.look(
            **{k: v for k, v in self.ask("act", action).json().items() if v is not None}
        )

    @property
    def is_working(self) -> bool:
        return bool(self.screen["activity"]["poll_ms"])

    def watch(self, seconds: float) -> None:
        """Keep a live figure up to date, at the pace the page asks for."""
        until = time.monotonic() + seconds
        while self.is_working and time.monotonic() < until:
            time.sleep(self.screen["activity"]["poll_ms"] / 1000)
            self.look()


@contextmanager
def viewing(url: str, page: str, **settings: object) -> Iterator[Viewer]:
    viewer, opening = Viewer(url, page, **settings), BackMsg()
    opening.rerun_script.page_name = page.removeprefix("model")
    with (
        connect(f"ws{url[4:]}/_stcore/stream", proxy=None, open_timeout=60) as session,
        viewer.http,
    ):
        session.send(opening.SerializeToString())
        while not ForwardMsg.FromString(session.recv(120, decode=False)).HasField(
            "script_finished"
        ):
            pass
        viewer.look()
        yield viewer
