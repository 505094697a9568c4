"""Captures descriptors 1 and 2 through the native tee. Importing it fails if that is not built."""

from __future__ import annotations

import codecs
import contextlib
import os
import threading
from collections.abc import Callable
from time import sleep

from . import _tee

ffi, lib = _tee.ffi, _tee.lib

_KEPT = 2**20  # bytes that may wait for the GIL
_TAKE = 2**14
_PAUSE_IN_A_FLOOD = 0.002  # between two helpings of a flood, which leaves the GIL to the game


class FdTee:
    """Sends `descriptors`, which lead to one place, through one pipe, so their order holds."""

    def __init__(
        self,
        descriptors: list[int],
        on_text: Callable[[str], None],
        on_gap: Callable[[int], None],
        lock: threading.RLock,
    ) -> None:
        """The callbacks run under `lock`."""
        self.descriptors = descriptors
        self._on_text = on_text
        self._on_gap = on_gap
        self._lock = lock
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._buffer, self._dropped = ffi.new("char[]", _TAKE), ffi.new("size_t *")
        with contextlib.ExitStack() as undo, contextlib.ExitStack() as always:
            self.sink = os.dup(descriptors[0])
            undo.callback(os.close, self.sink)
            self._source, inlet = _open_channel(self.sink)
            undo.callback(os.close, self._source)
            always.callback(os.close, inlet)
            self._tee = lib.cd_tee_start(self._source, self.sink, _KEPT)
            if not self._tee:
                raise OSError(ffi.errno, f"Cannot capture output: {os.strerror(ffi.errno)}")
            undo.pop_all()
            self._point_at(inlet)
        self._thread = threading.Thread(target=self._run, name="crafter-debug output", daemon=True)
        self._thread.start()

    def _point_at(self, target: int) -> None:
        lib.fflush(ffi.NULL)  # What C code has buffered belongs to the old target.
        for descriptor in self.descriptors:
            os.dup2(target, descriptor)

    def _run(self) -> None:
        while lib.cd_tee_wait(self._tee):
            self._take()
            sleep(_PAUSE_IN_A_FLOOD)

    def _take(self) -> int:
        with self._lock:
            size: int = lib.cd_tee_take(self._tee, self._buffer, _TAKE, self._dropped)
            if self._dropped[0]:
                self._on_gap(self._dropped[0])
            if size:
                self._on_text(self._decoder.decode(ffi.buffer(self._buffer, size)[:]))
            return size

    def sync(self) -> None:
        """Pass on all that has been written so far, to its target and to the callbacks."""
        with self._lock:
            if self._tee:
                lib.cd_tee_sync(self._tee)
                for _ in range(_KEPT // _TAKE + 1):
                    if self._take() < _TAKE:
                        break

    def close(self) -> None:
        lib.fflush(ffi.NULL)
        self.sync()  # Before the descriptors return, or new output could overtake the old.
        self._point_at(self.sink)
        lib.cd_tee_interrupt(self._tee)
        self._thread.join()
        with self._lock:
            self.sync()
            tee, self._tee = self._tee, None
        lib.cd_tee_release(tee)

    def after_fork_in_child(self) -> None:
        """In a forked child, whose output the parent's tee goes on forwarding."""
        if self._tee:
            self._tee = None
            os.close(self._source)
            os.close(self.sink)


def _open_channel(target: int) -> tuple[int, int]:
    """Its reading and writing end. A terminal's stand-in is a terminal, so colours stay on."""
    if not os.isatty(target):
        return os.pipe()
    import termios

    source, inlet = os.openpty()
    settings = termios.tcgetattr(inlet)
    settings[1] &= ~termios.OPOST  # The real terminal adds the carriage returns.
    termios.tcsetattr(inlet, termios.TCSANOW, settings)
    termios.tcsetwinsize(inlet, termios.tcgetwinsize(target))
    return source, inlet


def by_target() -> list[list[int]]:
    """Those of 1 and 2 that are open, together if they lead to the same place."""
    groups: dict[tuple[int, int], list[int]] = {}
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            groups.setdefault((status.st_dev, status.st_ino), []).append(descriptor)
    return list(groups.values())
