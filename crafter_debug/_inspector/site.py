"""What the inspector serves, and to whom. The page can run code in the game, so it is guarded.

- Every address begins with a secret. It is not a cookie, which other ports would get too.
- `Host` must name this machine, so that no other site's name can be pointed here.
- `Origin` must be the page's own, since any site may open a WebSocket.
"""

from __future__ import annotations

import secrets
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose

from .page_connection import PageConnection

_PAGE = Path(__file__).with_name("page")
#: They are given here, since Windows would take them from its registry.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")


class Site:
    """The ASGI application. `wanted` names the host that a page shows first."""

    def __init__(self, port: int, wanted: str | None) -> None:
        self._origin, self._wanted = f"http://127.0.0.1:{port}", wanted
        self._secret = secrets.token_urlsafe(32)
        self._secret_for_one_visit: str | None = None
        self.address = f"{self._origin}/{self._secret}/"
        self._files = {
            file.relative_to(_PAGE).as_posix(): file
            for file in _PAGE.rglob("*")
            if file.suffix in _MEDIA_TYPES
        }
        routes = [WebSocketRoute("/socket", self._talk), Route("/{name:path}", self._file)]
        self._app = Starlette(routes=[Mount(f"/{self._secret}", routes=routes)])

    def address_for_one_visit(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self._secret_for_one_visit = secrets.token_urlsafe(32)
        return f"{self._origin}/{self._secret_for_one_visit}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if scope["type"] == "lifespan" else self._app_for(scope)
        await app(scope, receive, send_with_headers)

    def _app_for(self, scope: Scope) -> ASGIApp:
        headers, is_socket = Headers(scope=scope), scope["type"] == "websocket"
        host, first = headers.get("host", ""), scope["path"].split("/")[:2][-1]
        # Any port will do, since a tunnel may bring it to another.
        if host.partition(":")[0] not in _LOOPBACK_NAMES:
            refusal = "The inspector answers only to 127.0.0.1 and localhost."
        elif headers.get("origin", None if is_socket else f"http://{host}") != f"http://{host}":
            refusal = "The inspector answers only its own page."
        elif _is_same(first, self._secret):
            return self._app
        elif not is_socket and _is_same(first, self._secret_for_one_visit):
            self._secret_for_one_visit = None
            return RedirectResponse(f"/{self._secret}/", 303)
        else:
            refusal = "Open the whole address that `crafter-debug ui` has printed."
        return WebSocketClose() if is_socket else PlainTextResponse(refusal, 403)

    async def _file(self, request: Request) -> Response:
        if (file := self._files.get(request.path_params["name"] or "index.html")) is None:
            return PlainTextResponse("The inspector has no such file.", 404)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    async def _talk(self, socket: WebSocket) -> None:
        await PageConnection(socket, self._wanted).run()


def _is_same(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())
