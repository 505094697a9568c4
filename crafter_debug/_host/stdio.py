"""Copies the process's output onto the timeline, a line an entry."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TextIO

from .._core.timeline import Timeline
from .._protocol.choices import EntryKind
from .._protocol.limits import MAX_ENTRY_TEXT

if TYPE_CHECKING:
    from .descriptors import Redirect

_STREAMS: dict[int, EntryKind] = {1: "stdout", 2: "stderr"}
#: The third is for what comes through both descriptors at once, from outside Python's streams.
OUTPUT_KINDS: tuple[EntryKind, ...] = ("stdout", "stderr", "output")


class _Stream:
    """Stands in for `sys.stdout` or `sys.stderr`."""

    def __init__(self, original: TextIO, write: Callable[[str], int]) -> None:
        self._original = original
        self._write = write

    def write(self, text: str) -> int:
        return self._write(text)

    def writelines(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class OutputCapture:
    """Captures Python's two streams from the start, and the descriptors under them on request."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._lock = threading.RLock()  # guards the three fields below
        self._unfinished = dict.fromkeys(OUTPUT_KINDS, "")
        self._redirects: list[Redirect] = []
        self._writing: EntryKind | None = None  # the stream whose text is passing through the tee
        self._streams = {
            name: _Stream(stream, functools.partial(self._write, name, stream))
            for name in _STREAMS.values()
            if (stream := getattr(sys, name)) is not None
        }
        for name, stream in self._streams.items():
            setattr(sys, name, stream)

    def add_descriptors(self) -> None:
        """Does nothing where the native tee is not built."""
        try:
            from .descriptors import Redirect, by_target
        except ImportError:
            return
        self.flush()
        for group in [] if self._redirects else by_target():
            kind = _STREAMS[group[0]] if len(group) == 1 else "output"
            on_text = functools.partial(self._from_descriptor, kind)
            self._redirects.append(Redirect(group, on_text, self._note_gap, self._lock))

    def _write(self, name: EntryKind, stream: TextIO, text: str) -> int:
        if name not in self._streams:  # Whoever kept the stand-in still reaches the stream.
            return stream.write(text)
        if (redirect := self._redirect_under(stream)) is None:
            written = stream.write(text)
            self._add(name, text)
            return written
        # Seen through to the end, so that the line gets its own tick and survives a crash.
        with self._lock:
            redirect.sync()
            try:
                self._writing = name
                written = stream.write(text)
                stream.flush()
                redirect.sync()
            finally:
                self._writing = None
        return written

    def _redirect_under(self, stream: TextIO) -> Redirect | None:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            for redirect in self._redirects:
                if stream.fileno() in redirect.descriptors:
                    return redirect
        return None

    def _from_descriptor(self, kind: EntryKind, text: str) -> None:
        self._add(self._writing or kind, text)

    def _note_gap(self, size: int) -> None:
        self._finish_lines()
        message = f"{size:,} bytes of output came too fast for the timeline"
        self._timeline.add("dropped", message, "warning")

    def _add(self, kind: EntryKind, text: str) -> None:
        with self._lock:
            *lines, rest = (self._unfinished[kind] + text).split("\n")
            if len(rest) >= MAX_ENTRY_TEXT:
                lines, rest = [*lines, rest], ""
            self._unfinished[kind] = rest
            for line in lines:
                self._enter(kind, line.removesuffix("\r"))

    def _enter(self, kind: EntryKind, line: str) -> None:
        self._timeline.add(kind, line, "warning" if kind == "stderr" else "info")

    def _finish_lines(self) -> None:
        with self._lock:
            for kind, line in self._unfinished.items():
                if line:
                    self._add(kind, "\n")

    def flush(self) -> None:
        for stream in self._streams.values():
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        for redirect in self._redirects:
            redirect.sync()
        self._finish_lines()

    def close(self) -> None:
        self.flush()
        self._give_back_streams()
        while self._redirects:
            self._redirects.pop().close()
        self._finish_lines()

    def disown(self) -> None:
        """In a forked child, where the lock may be held by a thread that did not come along."""
        self._give_back_streams()
        for redirect in self._redirects:
            redirect.disown()

    def _give_back_streams(self) -> None:
        streams, self._streams = self._streams, {}
        for name, stream in streams.items():
            if getattr(sys, name) is stream:
                setattr(sys, name, stream._original)
