"""Brings the game's output and its timeline to the editor's console."""

from __future__ import annotations

import codecs
import contextlib
import os
from pathlib import Path
from typing import Any

import trio

from ..._client.async_client import AsyncClient
from ..._format.rendering import entry_text
from ..._protocol.errors import DebugError
from .editor import Editor

_PERIOD = 0.03
_MOST_AT_ONCE = 2**18
_STREAMS = {"stdout": "stdout", "output": "stdout", "stderr": "stderr"}
_NEWS = ("log", "logpoint", "tape", "overrun", "dropped")


class Tail:
    """A file that a launched game writes, which unlike a pipe never makes it wait."""

    def __init__(self, editor: Editor, path: Path, category: str) -> None:
        self._editor = editor
        self._file = path.open("rb")
        self._category = category
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def relay(self) -> None:
        excess = os.fstat(self._file.fileno()).st_size - self._file.tell() - _MOST_AT_ONCE
        if excess > 0:
            self._file.seek(excess, os.SEEK_CUR)
            self._editor.say(f"[{excess:,} bytes of output came too fast, and are left out]\n")
        if text := self._decoder.decode(self._file.read(_MOST_AT_ONCE)):
            self._editor.say(text, self._category)

    async def follow(self) -> None:
        while True:
            self.relay()
            await trio.sleep(_PERIOD)

    def close(self) -> None:
        self.relay()
        self._file.close()


class TimelineRelay:
    """Copies the host's timeline to the editor's console, and knows how far it has got."""

    def __init__(self, editor: Editor, client: AsyncClient, since: int, streams: bool) -> None:
        self._editor = editor
        self._client = client
        self._since = since
        self._categories = dict.fromkeys(_NEWS, "console") | (_STREAMS if streams else {})
        self.shows_log_points = True
        self.ended = trio.Event()

    async def follow(self) -> None:
        while self._client.is_open:  # Each new generation cancels it.
            with contextlib.suppress(DebugError):
                async for entry in self._client.stream(
                    "log", {"since": self._since, "follow": True}
                ):
                    self._relay(entry)
            await trio.sleep(_PERIOD)
        self.ended.set()

    async def catch_up(self) -> None:
        for entry in (await self._client.request("log", {"since": self._since}))["entries"]:
            self._relay(entry)

    def _relay(self, entry: dict[str, Any]) -> None:
        is_shown = self.shows_log_points or entry["kind"] != "logpoint"
        if (
            is_shown
            and entry["seq"] > self._since
            and (category := self._categories.get(entry["kind"]))
        ):
            self._editor.say(f"{entry_text(entry)}\n", category)
        self._since = max(self._since, entry["seq"])
