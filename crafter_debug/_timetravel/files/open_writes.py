"""Knows which files the game is in the middle of writing, so that its process is not ended there.

An open file is not always a write in progress: a log or a shelf stays open for the whole run, and
is whole once it has been flushed. So a file that was opened before the first frame counts only
while it is being changed, and one that was opened later counts for as long as it is open.
"""

from __future__ import annotations

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic, sleep, time
from typing import NamedTuple

from ..._platform.code_origin import games_other_threads
from .callers import unwatched
from .connections import in_transaction, open_connections
from .paths import open_files

#: How long a write is waited for. A file that a thread opened at the start and has kept open for
#: longer than this is taken for a log.
SECONDS_FOR_A_WRITE = 5.0
_SECONDS_FOR_A_LULL = 1.0  # in the writing of threads, which may never come
_LULL = 0.2  # A save may take several files in a row.
_MOST_FILES = 1_000

_in_native_code: dict[object, Path | None] = {}


@contextlib.contextmanager
def native_write(path: Path | None) -> Iterator[None]:
    """Around a call in which native code writes `path`. On Windows no descriptor shows that."""
    _in_native_code[key := object()] = path
    try:
        yield
    finally:
        del _in_native_code[key]


class _Write(NamedTuple):
    """The latest change that was begun on one file."""

    thread: threading.Thread
    tick: int
    at: float
    #: Those of `os.open`, or 0 if it was not opened.
    flags: int
    #: Whether the file was there when that tick first changed it.
    existed: bool


class _State(NamedTuple):
    size: int
    modified: int


class OpenWrites:
    """The files that the game has begun to change. Any thread may call any method."""

    def __init__(self, games_thread: Callable[[], int], has_database: Callable[[], bool]) -> None:
        self._has_database = has_database
        self._games_thread = games_thread
        self._writes: dict[Path, _Write] = {}
        self._held: set[threading.Thread] = set()
        self._has_opened = False  # since `begin_tick`
        # The files that have stayed open since before the first frame, with their descriptors and
        # their state as the tick began. One that was opened later needs no watching.
        self._lasting: dict[Path, tuple[int, _State | None]] = {}
        self._had_content: set[Path] = set()  # of those

    def note(self, path: Path, tick: int, flags: int) -> None:
        """Call just before the game changes `path`. A thread that is held waits here."""
        thread = threading.current_thread()
        while thread in self._held:
            sleep(0.01)
        last = self._writes.pop(path, None)
        existed = last.existed if last and last.tick == tick else os.path.lexists(path)
        if flags and not flags & os.O_APPEND and not tick:
            self._has_opened = True
            self._lasting.pop(path, None)
            self._had_content.discard(path)
        flags = flags or (last.flags if last else 0)
        self._writes[path] = _Write(thread, tick, monotonic(), flags, existed)
        if len(self._writes) > _MOST_FILES:
            self._writes.pop(next(iter(self._writes.copy())), None)

    def begin_tick(self) -> None:
        """Only the game's thread calls this one. It costs nothing while no file is open."""
        if self._has_opened:
            self._has_opened, files = False, _open_for_writing().items()
            self._lasting = {path: (x, None) for path, x in files if path in self._writes}
        if self._lasting:
            states = ((path, x, _state_of(x)) for path, (x, _) in self._lasting.copy().items())
            self._lasting = {path: (x, state) for path, x, state in states if state}
            lasting = self._lasting.copy().items()
            self._had_content.update(path for path, (_, x) in lasting if x and x.size)

    @contextlib.contextmanager
    def moving(self, seen: Callable[[Path], Path], real: Callable[[Path], Path]) -> Iterator[None]:
        """Within it the game's files move, and no write is the game's.

        `seen` gives a file's name for the game before, and `real` gives its place afterwards.
        """
        writes = {seen(path): each for path, each in self._writes.items()}
        lasting = {seen(path): each for path, each in self._lasting.items()}
        had_content, has_opened = {*map(seen, self._had_content)}, self._has_opened
        self.release_threads()
        yield
        self._writes = {real(path): each for path, each in writes.items()}
        self._lasting = {real(path): each for path, each in lasting.items()}
        self._had_content, self._has_opened = {*map(real, had_content)}, has_opened

    def has_opened(self, path: Path) -> bool:
        """Whether the game has opened it for writing through Python."""
        return (write := self._writes.get(path)) is not None and bool(write.flags)

    def has_any(self) -> bool:
        return bool(self._writes) or self._has_database()

    def hold_threads(self) -> None:
        """From now on, the game's threads wait where they would begin to change a file."""
        self._held = set(games_other_threads())

    def release_threads(self) -> None:
        self._held = set()

    def hold_writers(
        self, tick_in_progress: Callable[[], int | None], seconds: float
    ) -> list[Path]:
        """Wait until no file is half written. From then on the game's threads begin no write.

        If that takes longer than `seconds`, nothing is held, and the files are returned.
        """
        deadline, last_unfinished = monotonic() + seconds, monotonic() - _LULL
        while True:
            self.hold_threads()  # First, so that what is seen next stays true.
            unfinished, now = self._unfinished(tick_in_progress()), monotonic()
            last_unfinished = now if unfinished else last_unfinished
            is_lull = now - last_unfinished >= _LULL and not self._is_a_thread_busy()
            is_late = now >= min(deadline, last_unfinished + _SECONDS_FOR_A_LULL)
            if not unfinished and (is_lull or is_late):
                return []
            self._held = set()
            # With no thread left that could finish them, there is nothing to wait for.
            is_hopeless = tick_in_progress() is None and not self._has_other_threads()
            if now >= deadline or (is_hopeless and (unfinished := self._unfinished(None))):
                return unfinished
            sleep(0.02)

    def _is_other_thread(self, write: _Write) -> bool:
        return write.thread.is_alive() and write.thread.ident != self._games_thread()

    def _is_a_thread_busy(self) -> bool:
        """Whether one has just begun a change, or just written to a file."""
        for path, write in self._writes.copy().items():
            if self._is_other_thread(write):
                with contextlib.suppress(OSError), unwatched():
                    if monotonic() - write.at < _LULL or time() - path.stat().st_mtime < _LULL:
                        return True
        return False

    def _unfinished(self, tick: int | None) -> list[Path]:
        writes = self._writes.copy()
        descriptors = _open_for_writing() if writes else {}
        found = in_transaction(only_without_journal=True)
        logs, native = _of_logging(), _in_native_code.copy().values()
        # The descriptor is then sqlite's, whatever the game had done to the file before.
        databases = {path for _, state in open_connections() for path in state.files}
        for path, write in writes.items():
            if path in databases and path in descriptors:
                continue
            if path in native:
                found.append(path)
            elif path in descriptors and not (
                write.flags & os.O_APPEND or descriptors[path] in logs
            ):
                with contextlib.suppress(OSError):
                    found += [path] * self._is_half_written(path, descriptors[path], write, tick)
            elif tick == write.tick and write.existed:
                found += [path] * (not os.path.lexists(path))  # Its successor may be yet to come.
        return found

    def _is_half_written(
        self, path: Path, descriptor: int, write: _Write, tick: int | None
    ) -> bool:
        if write.tick:  # The game may go on with it in a later tick, or hand it to a thread.
            return True
        status = os.fstat(descriptor)
        quiet_for = time() - status.st_mtime
        if self._is_other_thread(write):
            return min(monotonic() - write.at, quiet_for) < SECONDS_FOR_A_WRITE
        before = self._lasting.get(path, (0, None))[1]
        if tick is not None:
            if before is None:  # It was opened in this tick.
                return True
            may_be_rewritten = write.flags & os.O_RDWR or status.st_size < before.size
            if may_be_rewritten and _state_of(descriptor) != before:
                return True
        is_emptied = not status.st_size and path in self._had_content
        return is_emptied or (quiet_for < _SECONDS_FOR_A_LULL and self._has_other_threads())

    def _has_other_threads(self) -> bool:
        return any(thread.ident != self._games_thread() for thread in games_other_threads())


def _state_of(descriptor: int) -> _State | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return _State(status.st_size, status.st_mtime_ns)


def _open_for_writing() -> dict[Path, int]:
    with unwatched():
        return dict(open_files(for_writing=True))


def _of_logging() -> set[int]:
    """The descriptors that `logging` writes to. A log is whole after each of its records."""
    found = set()
    for reference in vars(logging)["_handlerList"].copy():
        with contextlib.suppress(Exception):
            found.add(reference().stream.fileno())
    return found
