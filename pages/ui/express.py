"""A direct line to each tab's frame, so a figure need not wait for Streamlit to redraw the page.

It only ever carries an early copy of what the component receives anyway.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.scriptrunner import get_script_run_ctx

_lines: dict[str, tuple[asyncio.AbstractEventLoop, WebSocket, asyncio.Lock]] = {}


async def connect(socket: WebSocket) -> None:
    """The tab names itself with a secret that only its own page was sent."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        secret = await socket.receive_text()
        line = _lines[secret] = (asyncio.get_running_loop(), socket, asyncio.Lock())
        try:
            await socket.receive_text()  # ends when the tab closes
        finally:
            if _lines.get(secret) is line:
                del _lines[secret]


def send(secret: str, payload: str) -> None:
    if not (line := _lines.get(secret)) or line[2].locked():  # never queue up for a slow tab
        return
    loop, socket, busy = line

    async def deliver() -> None:
        async with busy:
            await socket.send_text(payload)

    # Waiting hands the interpreter to the server's loop, so the figure leaves first.
    with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
        asyncio.run_coroutine_threadsafe(deliver(), loop).result(timeout=0.005)


@contextmanager
def figure_first(and_the_rest: bool = True) -> Iterator[None]:
    """Hold Streamlit's own messages back, or the browser would redraw the widgets first."""
    context = get_script_run_ctx()
    assert context
    held: list[ForwardMsg] = []
    deliver, context._enqueue = context._enqueue, held.append
    try:
        yield
    finally:
        context._enqueue = deliver
        for message in held if and_the_rest else ():
            deliver(message)
