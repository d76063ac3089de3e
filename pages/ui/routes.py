"""The one path from a link to a figure: GET /lab/screen/<page>?<settings>, and its relatives.

Torch must not be imported here: the server listens while it loads.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from gptcore.assets import ASSETS
from pages import NAMES
from pages.ui import lanes, viewer

if TYPE_CHECKING:
    from pages.ui.card import Card

# Private, and not worth compressing: that would take longer than sending.
_FRESH = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
_FIRST_RESULT_WAIT = 0.25  # seconds
_TYPES = {".css": "text/css", ".js": "text/javascript", ".html": "text/html"}
_MAX_DECK_BYTES = 40 * 2**20  # its pictures, on their way into PowerPoint


def _is_host(request: Request) -> bool:
    """Whoever opened a server that only this machine can reach, with no proxy in between."""
    names = (st.get_option("server.address"), request.url.hostname)
    is_forwarded = any(name.startswith(("x-forwarded", "forwarded")) for name in request.headers)
    return set(names) <= {"localhost", "127.0.0.1", "::1"} and not is_forwarded


def _on_card(handle: Callable[[Request, "Card"], Awaitable[Response]]) -> Callable[..., object]:
    async def endpoint(request: Request) -> Response:
        if (page := request.path_params["page"]) not in NAMES:
            raise HTTPException(404)
        who = viewer.identify(request)

        def open_card() -> "Card":
            from pages.ui.card import Card

            is_export = "x-lab-export" in request.headers
            return Card(page, request.query_params, *who, _is_host(request), is_export)

        try:
            return await handle(request, await lanes.quick.run(open_card, request))
        except ValueError as error:
            return PlainTextResponse(str(error), 400, _FRESH)

    return endpoint


def _lane(card: "Card") -> lanes.Lane:
    return lanes.heavy if card.is_heavy else lanes.quick


async def _screen(request: Request, card: "Card") -> Response:
    deadline = time.monotonic() + _FIRST_RESULT_WAIT
    while card.is_starting and time.monotonic() < deadline:
        await asyncio.sleep(0.005)
    arriving = "x-lab-arriving" in request.headers
    return await _lane(card).run(lambda: JSONResponse(card.screen(arriving), 200, _FRESH), request)


async def _export(request: Request, card: "Card") -> Response:
    kind = request.path_params["kind"]
    name, contents = await _lane(card).run(lambda: card.export(kind), request)
    return Response(contents, 200, _FRESH | {"X-Lab-File": name}, "application/octet-stream")


async def _act(request: Request, card: "Card") -> Response:
    asked = await request.json()
    # Not in a lane: Stop waits for a worker to write its run.
    return JSONResponse(await run_in_threadpool(card.act, *asked))


async def _decks(request: Request) -> Response:
    who, body = viewer.identify(request), await request.body()
    await lanes.quick.run(lambda: None, request)  # until torch has loaded
    from pages.decks.requests import answer

    action, name = request.path_params["action"], request.query_params.get("name", "")
    try:
        reply = await run_in_threadpool(answer, action, body, name, who)
    except ValueError as error:
        return PlainTextResponse(str(error), 400, _FRESH)
    return (Response if isinstance(reply, bytes) else JSONResponse)(reply, 200, _FRESH)


async def _presence(request: Request) -> Response:
    """A tab calls in now and then, which keeps its runs going, and says when it closes."""
    who = viewer.identify(request)

    def mark() -> None:
        from pages.ui import workspace

        _, tab = workspace.enter(*who)
        if request.method == "DELETE":
            tab.last_seen = -math.inf

    await lanes.quick.run(mark, request)
    return Response(status_code=204)


def _file(path: Path, cache: str = "no-cache") -> Route:
    async def endpoint(request: Request) -> FileResponse:
        return FileResponse(path, media_type=_TYPES[path.suffix], headers={"Cache-Control": cache})

    return Route(f"/{path.name}", endpoint)


def _plotly_bundle() -> Path:
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


_BASE = "/".join(filter(None, (st.get_option("server.baseUrlPath").strip("/"), "lab")))
ROUTES = [
    Mount(
        f"/{_BASE}",
        routes=[
            Route("/screen/{page}", _on_card(_screen)),
            Route("/export/{kind}/{page}", _on_card(_export)),
            Route("/act/{page}", _on_card(_act), methods=["POST"]),
            Route("/decks/{action}", _decks, methods=["POST"], max_body_size=_MAX_DECK_BYTES),
            Route("/presence", _presence, methods=["PUT", "DELETE"]),
            _file(_plotly_bundle(), "max-age=86400"),
            *map(_file, [ASSETS / "style.css", ASSETS / "decks" / "worksheet.html"]),
            *map(_file, (ASSETS / "card").iterdir()),
        ],
    )
]
