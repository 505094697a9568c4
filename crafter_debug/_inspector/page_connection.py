"""One page's WebSocket. Its questions are answered side by side, and each can be cancelled.

page:    {"id": 1, "host": ID, "question": "why", "params": {...}}    or    {"cancel": 1}
server:  {"id": 1, "progress": {...}}, and at last a "result" or an "error" with that id
"""

from __future__ import annotations

import contextlib
import functools
import json
import traceback
from typing import Any

import msgspec
import trio
from starlette.websockets import WebSocket, WebSocketDisconnect

from .._protocol.errors import DebugError
from .._protocol.escapes import to_json
from .host_link import Asking, HostLink
from .questions import answer

_PAGE_IS_GONE = WebSocketDisconnect, RuntimeError, OSError


class _Question(msgspec.Struct, forbid_unknown_fields=True):
    """A message from the page."""

    id: int = 0
    #: The id of the host that it is about.
    host: str | None = None
    question: str = ""
    params: dict[str, Any] = {}
    cancel: int | None = None


def _failure(error: DebugError) -> dict[str, Any]:
    """For side effects the page has a button, where the message's last line names an option."""
    needs_consent = "effects" in error.data
    message = error.message.rpartition("\n")[0] if needs_consent else error.message
    return {"code": error.code, "message": message, "needs_consent": needs_consent}


class PageConnection:
    """The server's side of one open page."""

    def __init__(self, socket: WebSocket, wanted: str | None) -> None:
        self._socket = socket
        self._link = HostLink(wanted)
        self._under_way: dict[int, trio.CancelScope] = {}
        self._sending = trio.StrictFIFOLock()

    async def run(self) -> None:
        await self._socket.accept()
        async with contextlib.aclosing(self._link), trio.open_nursery() as nursery:
            async for text in self._socket.iter_text():
                try:
                    asked = msgspec.convert(json.loads(text), _Question)
                except (ValueError, msgspec.ValidationError) as error:
                    await self._socket.close(1003, f"That is no question: {error}"[:100])
                    break
                if asked.cancel is None:
                    scope = self._under_way[asked.id] = trio.CancelScope()
                    nursery.start_soon(self._answer, asked, scope)
                elif asked.cancel in self._under_way:
                    self._under_way[asked.cancel].cancel()
            nursery.cancel_scope.cancel()

    async def _answer(self, asked: _Question, scope: trio.CancelScope) -> None:
        send = functools.partial(self._send, asked.id)
        host = Asking(self._link, asked.host, functools.partial(send, "progress"))
        with scope:
            try:
                await send("result", await answer(host, asked.question, asked.params))
            except DebugError as error:
                await send("error", _failure(error))
            except Exception as error:
                where = "".join(traceback.format_exception(error, limit=-3))
                message = f"The inspector has a fault of its own. Please report it.\n{where}"
                await send("error", _failure(DebugError("failed", message)))
        self._under_way.pop(asked.id, None)

    async def _send(self, number: int, kind: str, body: Any) -> None:
        text = json.dumps({"id": number, kind: to_json(body)}, allow_nan=False)
        async with self._sending:
            # Half a message would garble the next. And the page may have gone meanwhile.
            with trio.CancelScope(shield=True), contextlib.suppress(*_PAGE_IS_GONE):
                await self._socket.send_text(text)
