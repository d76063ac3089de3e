"""The bound on how many figures are worked out at once: one of a small model, one of a large.

More threads would only hand the interpreter back and forth at every torch call, and each would
hold a model's worth of memory.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

T = TypeVar("T")
MAX_WAITING = 400
_LONGEST_PAUSE = 0.2  # seconds; training never waits longer than this for its next step


class Lane:
    def __init__(self) -> None:
        self.thread, self.idle = ThreadPoolExecutor(1), threading.Event()
        self._turn, self._waiting = asyncio.Lock(), 0
        self.idle.set()

    async def run(self, work: Callable[[], T], request: Request) -> T:
        """Requests go in order of arrival, and one that its browser gave up on is skipped."""
        if self._waiting >= MAX_WAITING:
            raise HTTPException(503, "The server is busy.")
        self._waiting += 1
        self.idle.clear()
        try:
            async with self._turn:
                if request.method == "GET" and await request.is_disconnected():
                    raise HTTPException(408)
                return await asyncio.wrap_future(self.thread.submit(work))
        finally:
            self._waiting -= 1
            if not self._waiting:
                self.idle.set()


quick, heavy = Lane(), Lane()


def let_figures_pass() -> None:
    quick.idle.wait(_LONGEST_PAUSE)
