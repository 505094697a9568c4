"""Copies what Python code writes to `sys.stdout` and `sys.stderr` onto the timeline."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable
from typing import Any, TextIO

from .._core.timeline import Timeline
from .._protocol.limits import MAX_ENTRY_TEXT


class Lines:
    """Turns one stream's text into entries, a line each."""

    def __init__(self, timeline: Timeline, kind: str) -> None:
        self._timeline = timeline
        self._kind = kind
        self._lock = threading.RLock()  # guards the unfinished line
        self._unfinished = ""

    def add(self, text: str) -> None:
        with self._lock:
            *lines, self._unfinished = (self._unfinished + text).split("\n")
            for line in lines:
                self._enter(line.removesuffix("\r"))
            if len(self._unfinished) >= MAX_ENTRY_TEXT:
                self.finish()

    def finish(self) -> None:
        with self._lock:
            if self._unfinished:
                self._enter(self._unfinished)
                self._unfinished = ""

    def _enter(self, line: str) -> None:
        self._timeline.add(self._kind, line, "warning" if self._kind == "stderr" else "info")


class _Tee:
    def __init__(self, stream: TextIO, lines: Lines) -> None:
        self.original = stream
        self.lines: Lines | None = lines

    def write(self, text: str) -> int:
        written = self.original.write(text)
        if (lines := self.lines) is not None:
            lines.add(text)
        return written

    def writelines(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)


class StreamCapture:
    def __init__(self, timeline: Timeline) -> None:
        self._tees = {
            name: _Tee(stream, Lines(timeline, name))
            for name in ("stdout", "stderr")
            if (stream := getattr(sys, name)) is not None
        }
        for name, tee in self._tees.items():
            setattr(sys, name, tee)

    def flush(self) -> None:
        for tee in self._tees.values():
            if tee.lines is not None:
                tee.lines.finish()

    def close(self) -> None:
        self.flush()
        for name, tee in self._tees.items():
            tee.lines = None  # Whoever kept the tee still reaches the stream.
            if getattr(sys, name) is tee:
                setattr(sys, name, tee.original)
