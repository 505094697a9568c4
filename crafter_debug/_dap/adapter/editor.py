"""The editor: all that is sent to it, and how it names places."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from ..._format.rendering import escape_control_chars
from ..._protocol.errors import DebugError
from ..framing import Message


def cancelled_by_editor() -> DebugError:
    return DebugError("cancelled", "The request was cancelled.", {"by_editor": True})


class Editor:
    """The editor's end of the connection: sends it messages, and names places its way."""

    def __init__(self, write: Callable[[Message], None]) -> None:
        self._write = write
        self._seq = itertools.count(1)
        #: What to add to one of Python's line numbers; and the first column.
        self.line_offset, self.column = 0, 1
        self.uses_uris = False
        self.shows_progress = False
        self._sources: dict[str, int] = {}
        self._spellings: dict[Path, Path] = {}

    # Output

    def respond(self, request: Message, body: object) -> None:
        self._answer(request, {"success": True} | ({} if body is None else {"body": body}))

    def refuse(self, request: Message, error: DebugError) -> None:
        text = escape_control_chars(error.message)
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
        self.event(
            "output", category=category, output=escape_control_chars(text.replace("\r\n", "\n"))
        )

    def _send(self, message: Message) -> None:
        self._write({"seq": next(self._seq)} | message)

    # Places

    def note_spelling(self, path: Path) -> None:
        """An editor opens a second tab for a path that it knows through a link."""
        with contextlib.suppress(OSError, ValueError):
            self._spellings[path.resolve()] = path

    def path_of(self, path: str) -> str:
        if not path.startswith("file://"):
            return path
        uri = urlparse(path)
        is_on_a_share = sys.platform == "win32" and uri.netloc not in ("", "localhost")
        # Editors escape a drive's colon, which Python then does not take for one.
        place = re.sub(r"(?i)^(/[a-z])%3a", r"\1:", uri.path)
        return url2pathname(f"//{uri.netloc}{place}" if is_on_a_share else place)

    def source_of(self, file: str) -> dict[str, Any]:
        path = Path(file)
        if path.is_absolute() and path.is_file():
            path = self._spellings.get(path.resolve(), path)
            return {"name": path.name, "path": path.as_uri() if self.uses_uris else str(path)}
        number = self._sources.setdefault(file, len(self._sources) + 1)
        return {"name": path.name, "sourceReference": number}

    def file_of(self, reference: int) -> str | None:
        return next((file for file, number in self._sources.items() if number == reference), None)
