"""Appends records to a tape, from a thread of its own."""

from __future__ import annotations

import threading
import zlib
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgpack

from .file import TapeFile
from .packing import pack
from .records import FORMAT, MAX_CHUNK, Original, Record, Segment, Start, first_checksum
from .snapshot import TapeSnapshot
from .summary import TapeSummary

_PERIOD = 0.25


class TapeWriter:
    """Appends records to a tape, from any thread. They wait in memory until `begin`.

    What it has written stays usable once it has failed or is closed.
    """

    def __init__(self, version: int, on_failure: Callable[[str], None]) -> None:
        self._version = version
        self._on_failure = on_failure
        self._waiting: deque[tuple[Record, bytes]] = deque()
        #: Those that came too late for the file too, since a replay needs them all the same.
        self.originals: list[Original] = []
        self._closed = threading.Event()
        self._lock = threading.RLock()  # guards the fields below
        self.file: TapeFile | None = None
        self._compressor = zlib.compressobj(2)
        self._checksum = first_checksum(version)
        self._limit: int | None = None
        self._is_whole = False  # Whether it was closed, and not abandoned.
        # These three tell of the whole records in the file.
        self._size = 0
        self._last_bytes = b""
        self._summary: TapeSummary | None = None

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    def last_tick(self) -> int | None:
        """The last that is in the file. None while that holds no segment."""
        summary = self._summary
        return summary.last_tick if summary and summary.segments else None

    def is_intact(self) -> bool:
        """Whether the file holds what was written to it, and no more."""
        with self._lock:
            found = self.file and (self.file.size(), self.file.bytes_before(self._size))
            return found == (self._size, self._last_bytes)

    def add(self, record: Record) -> None:
        if type(record) is Original:
            self.originals.append(record)
        try:
            if not self._closed.is_set() or (self._is_whole and type(record) is Original):
                self._waiting.append((record, pack(record)))
        except (TypeError, OverflowError, RecursionError) as error:
            self.flush()
            self._fail(f"the game was given something that a tape cannot hold ({error})")

    def begin(self, path: Path, limit: int | None) -> None:
        """Raises OSError."""
        with self._lock:
            self.file, self._limit = TapeFile.create(path), limit
            self._append(self.file, msgpack.packb({"format": FORMAT, "version": self._version}))
        threading.Thread(target=self._run, name="crafter-debug tape", daemon=True).start()

    def _run(self) -> None:
        while not self._closed.wait(_PERIOD):
            self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._closed.is_set():
                return
            if (problem := self._write_waiting()) is not None:
                self._fail(problem)
            elif self._limit is not None and self._size >= self._limit:
                self._is_whole = True
                full = f"the tape has reached {self._limit >> 20} MiB"
                self._fail(f"{full}. A tape that --record names has no limit")

    def _write_waiting(self) -> str | None:
        """Returns why it cannot be done, if so."""
        if (file := self.file) is None or not self._waiting:
            return None
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        data = b"".join(packed for _, packed in batch)
        chunks = [self._chunk(data[at : at + MAX_CHUNK]) for at in range(0, len(data), MAX_CHUNK)]
        try:
            if not self.is_intact():
                return f"another program has written over {file.path}"
            self._append(file, b"".join(chunks))
        except OSError as error:
            return f"{file.path} cannot be written: {error.strerror}"
        for record, _ in batch:
            if type(record) is Start:
                self._summary = TapeSummary(record, self._version)
            elif self._summary is not None:
                self._summary.add(record)
        return None

    def _chunk(self, data: bytes) -> bytes:
        chunk = self._compressor.compress(data) + self._compressor.flush(zlib.Z_SYNC_FLUSH)
        self._checksum = zlib.crc32(chunk, self._checksum)
        return bytes(msgpack.packb([self._checksum, chunk]))

    def _append(self, file: TapeFile, data: bytes) -> None:
        file.append(data)
        self._size += len(data)
        self._last_bytes = file.bytes_before(self._size)

    def _fail(self, cause: str) -> None:
        self.abandon()
        self._on_failure(cause)

    def snapshot(self, tail: Segment | None) -> TapeSnapshot | None:
        """All that has been added, or was written before it failed. None if that is nothing."""
        with self._lock:
            self.flush()
            if self.file is None or self._summary is None:
                return None
            summary, tail = self._summary.copy(), None if self._closed.is_set() else tail
            summary.originals = self.originals.copy()
            if tail is not None:
                summary.add(tail)
            if not summary.segments:
                return None
            return TapeSnapshot(self.file, self._size, self._last_bytes, summary, tail)

    def move_to(self, path: Path, limit: int | None) -> None:
        """Take the place of the file at `path`, all at once, and go on there. Raises OSError."""
        with self._lock:
            assert self.file is not None
            self.flush()
            self.file.copy_to(draft := path.with_name(f".{path.name}.draft"))
            try:
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            self.file, self._limit = TapeFile.to_append(path), limit

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._is_whole |= self.file is not None and not self._closed.is_set()
            self._closed.set()

    def append_late(self) -> None:
        """Write the originals of the files that were changed after `close`, as by a finalizer."""
        with self._lock:
            if self._is_whole:
                self._write_waiting()

    def abandon(self) -> None:
        with self._lock:
            self._closed.set()
            self._waiting.clear()
