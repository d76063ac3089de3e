"""The bound on how many figures are worked out at once: one of a small model, one of a large.

More threads would only hand the interpreter back and forth at every torch call, and each would
hold a model's worth of memory.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

T = TypeVar("T")
MAX_WAITING = 400


class Lane:
    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self._turn, self._waiting = asyncio.Lock(), 0

    async def run(self, work: Callable[[], T], request: Request) -> T:
        """Requests go in order of arrival, and one that its browser gave up on is skipped."""
        if self._waiting >= MAX_WAITING:
            raise HTTPException(503, "The server is busy.")
        self._waiting += 1
        try:
            async with self._turn:
                if request.method == "GET" and await request.is_disconnected():
                    raise HTTPException(408)
                return await asyncio.wrap_future(self.thread.submit(work))
        finally:
            self._waiting -= 1


quick, heavy = Lane(), Lane()
