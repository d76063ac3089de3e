import asyncio
import threading
from types import SimpleNamespace

from starlette.exceptions import HTTPException

from pages.ui import lanes


def test_a_lane_works_in_turn_skips_the_abandoned_and_refuses_a_flood(monkeypatch):
    monkeypatch.setattr(lanes, "MAX_WAITING", 3)
    lane, order, first_may_end = lanes.Lane(), [], threading.Event()

    def ask(name, gone=False):
        def work():
            first_may_end.wait(30)
            order.append(name)
            return name

        request = SimpleNamespace(method="GET", is_disconnected=lambda: asyncio.sleep(0, gone))
        return lane.run(work, request)

    async def flood():
        asyncio.get_running_loop().call_later(0, first_may_end.set)
        asked = ask("a"), ask("b", gone=True), ask("c"), ask("d")
        return await asyncio.gather(*asked, return_exceptions=True)

    answers = [a.status_code if isinstance(a, HTTPException) else a for a in asyncio.run(flood())]
    assert (answers, order) == (["a", 408, "c", 503], ["a", "c"])
