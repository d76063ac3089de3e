"""A scripted viewer that speaks Streamlit's real WebSocket protocol, as a browser does."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect


class Viewer:
    def __init__(self, socket: ClientConnection, page: str, query: str) -> None:
        self.socket, self.page, self.query = socket, page, query
        self.widgets: dict[str, str] = {}  # label → id
        self.frame: dict[str, Any] = {}
        self.errors: list[str] = []
        self._frame_id = self._fragment = self._page_hash = ""

    async def rerun(self, state: WidgetState | None = None, fragment: str = "") -> float:
        """Ask for a run and wait for its end. Returns the milliseconds it took."""
        message = BackMsg()
        request = message.rerun_script
        request.page_name, request.page_script_hash = self.page, self._page_hash
        request.query_string, request.fragment_id = self.query, fragment
        request.widget_states.widgets.extend([state] if state else [])
        began = time.perf_counter()
        await self.socket.send(message.SerializeToString())
        async with asyncio.timeout(120):
            while not self._is_end(ForwardMsg.FromString(await self.socket.recv(decode=False))):
                pass
        return 1000 * (time.perf_counter() - began)

    def _is_end(self, message: ForwardMsg) -> bool:
        kind = message.WhichOneof("type")
        if kind == "navigation":
            self._page_hash = message.navigation.page_script_hash
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        elif kind == "delta":
            element = message.delta.new_element
            part = element.WhichOneof("type")
            if part in ("slider", "button"):
                self.widgets[getattr(element, part).label] = getattr(element, part).id
            elif part == "bidi_component":
                self.frame = json.loads(element.bidi_component.bytes)
                self._frame_id, self._fragment = (
                    element.bidi_component.id,
                    message.delta.fragment_id,
                )
                if "Retry" in self.frame["actions"]:
                    self.errors.append(self.frame["status"])
            elif part == "exception" or 'class="lab-error"' in element.html.body:
                self.errors.append(element.exception.message or element.html.body)
        return (
            kind == "script_finished"
            and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        )

    async def slide(self, label: str, value: int) -> float:
        state = WidgetState(id=self.widgets[label])
        state.double_array_value.data.append(value)
        return await self.rerun(state)

    async def press(self, label: str) -> float:
        return await self.rerun(WidgetState(id=self.widgets[label], trigger_value=True))

    async def watch(self, until: float) -> None:
        """Keep a live figure up to date, at the pace the page asks for."""
        while (poll := self.frame.get("poll")) and time.monotonic() + poll / 1000 < until:
            await asyncio.sleep(poll / 1000)
            tick = json.dumps([{"event": "tick", "value": True}])
            trigger = _make_trigger_id(self._frame_id, "events")
            await self.rerun(WidgetState(id=trigger, json_trigger_value=tick), self._fragment)


@asynccontextmanager
async def viewing(port: int, page: str, query: str, cookie: str = "") -> AsyncIterator[Viewer]:
    headers = {"Cookie": f"lab_viewer={cookie or uuid.uuid4().hex}"}
    address = f"ws://127.0.0.1:{port}/_stcore/stream"
    async with connect(
        address, additional_headers=headers, max_size=None, proxy=None, open_timeout=60
    ) as socket:
        viewer = Viewer(socket, page, query)
        await viewer.rerun()
        yield viewer
