"""Copies the process's output onto the timeline, a line an entry."""

from __future__ import annotations

import codecs
import contextlib
import functools
import io
import sys
import threading
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Any, TextIO

from .._core.timeline import Timeline
from .._platform.patches import Patches, target_name
from .._protocol.choices import EntryKind
from .._protocol.limits import MAX_ENTRY_TEXT

if TYPE_CHECKING:
    from .fd_capture import FdTee

_STREAMS: dict[int, EntryKind] = {1: "stdout", 2: "stderr"}
#: The third is for what comes through both descriptors at once, from outside Python's streams.
OUTPUT_KINDS: tuple[EntryKind, ...] = ("stdout", "stderr", "output")


class _Stream:
    """Stands in for a `sys.stdout` or `sys.stderr` that is not one of Python's own."""

    def __init__(self, original: TextIO, write: Callable[[str], int]) -> None:
        self._original = original
        self.write = write

    def writelines(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _Passing(threading.local):
    """Whether this thread is in a call to a text stream, whose bytes have been seen as text."""

    is_text = False


class OutputCapture:
    """Captures Python's two streams from the start, and the descriptors under them on request.

    The streams stay the very objects that they were. Their `write`, and that of their `buffer`,
    is overridden by an attribute of the instance, which `print` and the C code of `io` respect.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._lock = threading.RLock()  # guards the three fields below
        self._unfinished = dict.fromkeys(OUTPUT_KINDS, "")
        self._tees: list[FdTee] = []
        self._writing: EntryKind | None = None  # the stream whose text is passing through the tee
        self._had_descriptors = False
        self._passing = _Passing()
        self._patches = Patches()
        self._streams: dict[EntryKind, TextIO] = {}
        for name in _STREAMS.values():
            stream = getattr(sys, name)
            if stream is not None and not any(stream is x for x in self._streams.values()):
                self._streams[name] = stream
                self._capture(name, stream)

    def _capture(self, name: EntryKind, stream: TextIO) -> None:
        write = functools.partial(self._write, name, stream)
        if not isinstance(stream, io.TextIOWrapper):
            self._replace(sys, name, _Stream(stream, functools.partial(write, stream.write)))
            return
        for method in ("write", "flush", "tell"):  # All that hand text on to the buffer.
            self._override(stream, method, self._pass_text)
        self._override(stream, "write", write)
        if hasattr(buffer := stream.buffer, "__dict__"):
            decode = codecs.getincrementaldecoder(stream.encoding)("replace").decode
            self._override(
                buffer, "write", functools.partial(self._write_bytes, name, buffer, decode)
            )

    def _override(self, owner: object, method: str, wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, method)
        call = functools.update_wrapper(functools.partial(wrapper, original), original)
        self._replace(owner, method, call)

    def _replace(self, owner: object, name: str, ours: object) -> None:
        """Until the capture ends. What the app puts there meanwhile stays."""
        attributes = vars(owner)
        earlier = attributes.get(name)

        def restore() -> None:
            if attributes.get(name) is ours and earlier is None:
                del attributes[name]
            elif attributes.get(name) is ours:
                attributes[name] = earlier

        attributes[name] = ours
        self._patches.note(target_name(owner, name), restore)

    def add_descriptors(self) -> None:
        """Does nothing where the native tee is not built."""
        try:
            from .fd_capture import FdTee, by_target
        except ImportError:
            return
        self.flush()
        for group in [] if self._tees else by_target():
            kind = _STREAMS[group[0]] if len(group) == 1 else "output"
            on_text = functools.partial(self._from_descriptor, kind)
            self._tees.append(FdTee(group, on_text, self._note_gap, self._lock))

    def original(self, descriptor: int) -> int:
        """A descriptor that leads where that one did before it was captured."""
        return next((x.sink for x in self._tees if descriptor in x.descriptors), descriptor)

    def _pass_text(self, call: Callable[..., Any], /, *args: Any) -> Any:
        passing = self._passing
        was_text, passing.is_text = passing.is_text, True
        try:
            return call(*args)
        finally:
            passing.is_text = was_text

    def _write_bytes(
        self, name: EntryKind, buffer: IO[Any], decode: Any, write: Any, data: Any, /
    ) -> Any:
        written = write(data)
        is_new = written and name in self._streams and not self._passing.is_text
        if is_new and self._tee_under(buffer) is None:
            with self._lock:
                self._add(name, decode(bytes(data)[:written]))
        return written

    def _write(
        self, name: EntryKind, stream: TextIO, write: Callable[[str], int], text: str, /
    ) -> int:
        if name not in self._streams:  # Whoever kept this function still reaches the stream.
            return write(text)
        if (tee := self._tee_under(stream)) is None:
            written = write(text)
            self._add(name, text)
            return written
        # Seen through to the end, so that the line gets its own tick and survives a crash.
        with self._lock:
            tee.sync()
            try:
                self._writing = name
                written = write(text)
                stream.flush()
                tee.sync()
            finally:
                self._writing = None
        return written

    def _tee_under(self, stream: IO[Any]) -> FdTee | None:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            for tee in self._tees:
                if stream.fileno() in tee.descriptors:
                    return tee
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
        # The app may have put a text stream of its own around a buffer.
        newer = (x for x in (sys.stdout, sys.stderr) if type(x) is io.TextIOWrapper)
        for stream in [*self._streams.values(), *newer] if self._streams else ():
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        for tee in self._tees:
            tee.sync()
        self._finish_lines()

    def close(self) -> None:
        self.flush()
        self._give_back_streams()
        while self._tees:
            self._tees.pop().close()
        self._finish_lines()

    def after_fork_in_child(self) -> None:
        """In a forked child, where the lock may be held by a thread that did not come along."""
        self._give_back_streams()
        for tee in self._tees:
            tee.after_fork_in_child()

    def start_again(self) -> bool:
        """In a woken checkpoint. Returns whether it had the descriptors, which it has no longer."""
        self._lock, tees, self._tees = threading.RLock(), self._tees, []
        for tee in tees:
            tee.after_fork_in_child()
        self._had_descriptors |= bool(tees)
        return self._had_descriptors

    def _give_back_streams(self) -> None:
        self._streams = {}
        self._patches.undo()
