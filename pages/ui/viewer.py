"""Who is asking: a browser is known by a cookie, and each of its tabs by a secret of its own."""

import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "lab_viewer"
_LIFETIME = 400 * 86_400  # seconds from the last visit: the most that browsers allow


def identify(request: Request) -> tuple[str, str]:
    """The viewer and the tab. Without a cookie, a viewer lasts as long as the tab.

    A page from another site cannot add the header, so it cannot use the viewer's cookie.
    """
    if not (tab := request.headers.get("x-lab-tab")):
        raise HTTPException(403, "This address is for the dashboard's own pages.")
    return request.cookies.get(COOKIE) or tab, tab


def identify_session() -> tuple[str, str]:
    """The same pair, from inside Streamlit's script."""
    tab: str = st.session_state.setdefault("tab", secrets.token_hex(16))
    return st.context.cookies.get(COOKIE) or tab, tab


class _GiveCookie:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope) if scope["type"] == "http" else None
        # By what was asked for, since the reply to a cached page has no content type.
        if not request or "text/html" not in request.headers.get("accept", ""):
            return await self.app(scope, receive, send)
        name = request.cookies.get(COOKIE, "")
        name = name if name.isascii() and name.isalnum() else secrets.token_hex(16)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{COOKIE}={name}; Max-Age={_LIFETIME}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        await self.app(scope, receive, send_with_cookie)


MIDDLEWARE = [Middleware(_GiveCookie)]
