"""The one owner of the adapter's state, and of what it sends."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

import trio

from ..._client.client import given
from ..._protocol.errors import DebugError
from ..._protocol.rendering import harmless
from ..framing import Message
from .breakpoints import Breakpoints
from .references import References

if TYPE_CHECKING:
    from .game import Game

#: The id of the thread that owns the app.
GAME_THREAD = 1


class Stop(NamedTuple):
    """One that the editor has been told of."""

    facts: dict[str, Any]
    stack: list[dict[str, Any]]


class Session:
    def __init__(self, write: Callable[[Message], None], nursery: trio.Nursery) -> None:
        self._write = write
        self._seq = itertools.count(1)
        self.nursery = nursery
        self.is_initialized = False
        self.is_configured = False
        #: What to add to one of Python's line numbers; and the first column.
        self.line_offset, self.column = 0, 1
        self.uses_uris = False
        self.game: Game | None = None
        self.breakpoints = Breakpoints(self)
        self.references = References()
        self.stop: Stop | None = None
        #: Held by a request that moves the game, until it is answered, and to tell of a move.
        self.moving = trio.StrictFIFOLock()
        #: What the editor has asked for, which the next stop is put down to.
        self.expected: str | None = None
        #: By the host's id: ours, and the name.
        self.threads: dict[int, tuple[int, str]] = {}
        self._sources: dict[str, int] = {}

    # Output

    def respond(self, request: Message, body: object) -> None:
        self._answer(request, {"success": True} | ({} if body is None else {"body": body}))

    def refuse(self, request: Message, error: DebugError) -> None:
        text = harmless(error.message)
        # In a variable, since braces in the format are taken for one.
        details = {"id": 1, "format": "{text}", "variables": {"text": text}}
        details |= {"showUser": request.get("command") in ("launch", "attach", "restart")}
        short = "cancelled" if error.data.get("by_editor") else text
        self._answer(request, {"success": False, "message": short, "body": {"error": details}})

    def _answer(self, request: Message, outcome: Message) -> None:
        seq, command = request.get("seq"), request.get("command")
        head = {"type": "response", "request_seq": seq if type(seq) is int else 0}
        self._send(head | {"command": command if type(command) is str else ""} | outcome)

    def event(self, name: str, /, **body: Any) -> None:
        self._send({"type": "event", "event": name} | ({"body": body} if body else {}))

    def say(self, text: str, category: str = "console") -> None:
        self.event("output", category=category, output=harmless(text.replace("\r\n", "\n")))

    def _send(self, message: Message) -> None:
        self._write({"seq": next(self._seq)} | message)

    # The game

    def require_game(self) -> Game:
        if self.game is None:
            raise DebugError("unsupported", "No game is being debugged. Launch one, or attach.")
        return self.game

    def require_stop(self) -> Stop:
        self.require_game()
        if self.stop is None:
            raise DebugError("bad_request", "The game is running. Pause it first.")
        return self.stop

    async def ask(self, op: str, /, timeout: float | None = None, **params: Any) -> Any:
        return await self.require_game().client.request(op, given(params), timeout=timeout)

    def went_on(self, expecting: str | None = None) -> None:
        self.stop, self.expected = None, expecting
        self.references.clear()

    # Places

    def path_of(self, path: str) -> str:
        return url2pathname(urlparse(path).path) if path.startswith("file://") else path

    def source_of(self, file: str) -> dict[str, Any]:
        path = Path(file)
        if path.is_absolute() and path.is_file():
            path = self.breakpoints.spelling_of(path)
            return {"name": path.name, "path": path.as_uri() if self.uses_uris else str(path)}
        number = self._sources.setdefault(file, len(self._sources) + 1)
        return {"name": path.name, "sourceReference": number}

    def file_of(self, reference: int) -> str | None:
        return next((file for file, number in self._sources.items() if number == reference), None)
