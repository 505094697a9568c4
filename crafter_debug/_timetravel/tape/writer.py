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
from .reader import TapeReader
from .records import (
    FORMAT,
    MAX_CHUNK,
    MID_STREAM,
    Mark,
    Original,
    Record,
    Segment,
    Start,
    first_checksum,
)
from .snapshot import TapeSnapshot
from .summary import TapeSummary

_PERIOD = 0.25
_SEGMENTS_BETWEEN_ENTRY_POINTS = 128


class TapeWriter:
    """Appends records to a tape, from any thread. They wait in memory until `begin`.

    What it has written stays usable once it has failed or is closed.
    """

    def __init__(self, version: int, on_failure: Callable[[str], None]) -> None:
        self._version = version
        self._on_failure = on_failure
        self.start_again()

    def start_again(self) -> None:
        """Be as new. In a woken checkpoint, the file and the thread are another process's."""
        self._waiting: deque[tuple[Record, bytes]] = deque()
        #: Those that came too late for the file too, since a replay needs them all the same.
        self.originals: list[Original] = []
        self._closed = threading.Event()
        self._lock = threading.RLock()  # guards the fields below
        self.file: TapeFile | None = None
        self._compressor = zlib.compressobj(2)
        self._checksum = first_checksum(self._version)
        self._limit: int | None = None
        self._is_whole = False  # Whether it was closed, and not abandoned.
        # These three tell of the whole records in the file.
        self._size = 0
        self._last_bytes = b""
        self._summary: TapeSummary | None = None
        #: A tape and a number of bytes, with which this one is to begin.
        self._beginning: tuple[TapeFile, int] | None = None

    def begin_like(self, past: TapeSnapshot, segments: int) -> None:
        """On a new one: take over what `past` holds, up to the end of that many segments."""
        if (start := past.summary.entry_point_before(segments)) is not None:
            self._beginning, self._summary = (past.file, start.offset), past.summary.up_to(start)
            self._compressor, self._checksum = zlib.compressobj(2, wbits=MID_STREAM), start.checksum
            self.originals, segments = self._summary.originals.copy(), segments - start.segments
        records = past.records(start)
        while segments:
            self.add(record := next(records))
            segments -= type(record) is Segment

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    def last_tick(self) -> int | None:
        """The last that is in the file. None while that holds no segment."""
        summary = self._summary
        return summary.last_tick if summary and summary.segments else None

    def marks(self) -> list[Mark]:
        with self._lock:
            self.flush()
            return self._summary.marks.copy() if self._summary else []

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
            if self._beginning is None:
                self.file.append(msgpack.packb({"format": FORMAT, "version": self._version}))
            else:
                self.file.append_from(*self._beginning)
            self._beginning, self._size = None, self.file.size()
            self._last_bytes = self.file.bytes_before(self._size)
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
        try:
            if not self.is_intact():
                return f"another program has written over {file.path}"
            left = len(self._waiting)
            while left:
                left -= self._write_some(file, left)
        except OSError as error:
            return f"{file.path} cannot be written: {error.strerror}"
        return None

    def _write_some(self, file: TapeFile, most: int) -> int:
        """No further than the next entry point. Returns how many records that was."""
        summary, batch = self._summary, list[tuple[Record, bytes]]()
        room = _SEGMENTS_BETWEEN_ENTRY_POINTS
        room -= summary.segments % room if summary else 0
        while room and len(batch) < most:
            batch.append(self._waiting.popleft())
            room -= type(batch[-1][0]) is Segment
        data = b"".join(packed for _, packed in batch)
        # After a full flush, the stream refers to nothing that came before.
        mode = zlib.Z_SYNC_FLUSH if room else zlib.Z_FULL_FLUSH
        parts = (data[at : at + MAX_CHUNK] for at in range(0, len(data), MAX_CHUNK))
        self._append(file, b"".join(self._chunk(part, mode) for part in parts))
        for record, _ in batch:
            if type(record) is Start:
                self._summary = summary = TapeSummary(record, self._version)
            elif summary is not None:
                summary.add(record)
        if not room and summary is not None:
            summary.add_entry_point(self._size, self._checksum)
        return len(batch)

    def _chunk(self, data: bytes, mode: int) -> bytes:
        chunk = self._compressor.compress(data) + self._compressor.flush(mode)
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


def append_to_finished(file: TapeFile, record: Mark) -> None:
    """Add a record to a tape that nobody is writing. Raises OSError if it is not whole."""
    reader, compressor = TapeReader(file), zlib.compressobj(wbits=MID_STREAM)
    try:
        reader.read_checksums()
    except (ValueError, zlib.error):
        reader.is_truncated = True
    if reader.is_truncated:
        raise OSError(f"{file.path} is damaged")
    chunk = compressor.compress(pack(record)) + compressor.flush(zlib.Z_SYNC_FLUSH)
    file.append(msgpack.packb([zlib.crc32(chunk, reader.checksum), chunk]))
