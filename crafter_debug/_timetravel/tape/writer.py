"""Appends records to a tape, from a thread of its own."""

from __future__ import annotations

import contextlib
import shutil
import threading
import zlib
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import msgpack
import msgspec
from msgspec.structs import astuple

from ..._discovery.folder import create_private
from .records import FORMAT, MAX_CHUNK, Original, Record, first_checksum

_PERIOD = 0.25
_encode = msgspec.msgpack.encode


def _as_array(record: Any) -> tuple[Any, ...]:
    tag = record.__struct_config__.tag
    return astuple(record) if tag is None else (tag, *astuple(record))


def pack(record: object) -> bytes:
    try:
        return _encode(record)
    except UnicodeError:  # A file's name may hold a lone surrogate.
        return bytes(msgpack.packb(record, default=_as_array, unicode_errors="surrogatepass"))


def copy_private(source: Path, target: Path) -> None:
    with source.open("rb") as original, create_private(target) as copy:
        shutil.copyfileobj(original, copy)


class TapeWriter:
    """Appends records to a tape, from any thread. They wait in memory until `begin`."""

    def __init__(self, version: int, on_failure: Callable[[str], None]) -> None:
        self._version = version
        self._on_failure = on_failure
        self._waiting: deque[bytes] = deque()
        self._closed = threading.Event()
        self._lock = threading.RLock()  # guards the fields below
        self._file: BinaryIO | None = None
        self._compressor = zlib.compressobj(2)
        self._checksum = first_checksum(version)
        self._limit: int | None = None
        self._is_whole = False  # Whether it was closed, and not abandoned.
        self.path: Path | None = None
        self.size = 0

    def add(self, record: Record) -> None:
        try:
            if not self._closed.is_set() or (self._is_whole and type(record) is Original):
                self._waiting.append(pack(record))
        except (TypeError, OverflowError, RecursionError) as error:
            self.flush()
            self._fail(f"the game was given something that a tape cannot hold ({error})")

    def begin(self, path: Path, limit: int | None) -> None:
        """Raises OSError."""
        with self._lock:
            self._file, self.path, self._limit = create_private(path), path, limit
            self._write({"format": FORMAT, "version": self._version})
        threading.Thread(target=self._run, name="crafter-debug tape", daemon=True).start()

    def _run(self) -> None:
        while not self._closed.wait(_PERIOD):
            self.flush()

    def flush(self) -> int:
        """Returns the size of the file, which then ends with a whole record."""
        with self._lock:
            if self._file is None or not self._waiting:
                return self.size
            data = b"".join([self._waiting.popleft() for _ in range(len(self._waiting))])
            try:
                for start in range(0, len(data), MAX_CHUNK):
                    chunk = self._compressor.compress(data[start : start + MAX_CHUNK])
                    chunk += self._compressor.flush(zlib.Z_SYNC_FLUSH)
                    self._checksum = zlib.crc32(chunk, self._checksum)
                    self._write([self._checksum, chunk])
                if self._limit is not None and self.size >= self._limit:
                    full = f"the tape has reached {self._limit >> 20} MiB"
                    self._fail(f"{full}. A tape that --record names has no limit")
            except OSError as error:
                self._fail(f"{self.path} cannot be written: {error.strerror}")
            return self.size

    def _write(self, item: object) -> None:
        assert self._file is not None
        written = self._file.write(msgpack.packb(item))
        self._file.flush()
        self.size += written

    def _fail(self, cause: str) -> None:
        self.abandon()
        self._on_failure(cause)

    def move_to(self, path: Path) -> None:
        """Take the place of the file at `path`, all at once, and go on there. Raises OSError."""
        with self._lock:
            assert self.path is not None
            self.flush()
            draft = path.with_name(f".{path.name}.draft")
            try:
                copy_private(self.path, draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            if self._file is not None:
                self._file.close()
                self._file = path.open("ab")
            self.path = path

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._is_whole |= self._file is not None
            self.abandon()

    def append_late(self) -> None:
        """Write the originals of the files that were changed after `close`, as by a finalizer."""
        if self._waiting and self.path is not None:
            with contextlib.suppress(OSError):
                self._file = self.path.open("ab")
                self.close()

    def abandon(self) -> None:
        with self._lock:
            self._closed.set()
            self._waiting.clear()
            file, self._file = self._file, None
            if file is not None:
                with contextlib.suppress(OSError):
                    file.close()
