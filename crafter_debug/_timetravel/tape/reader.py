"""Reads a tape, which may come from anyone, in flat memory."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack
import msgspec

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_KEPT_BYTES, MAX_KEPT_FILE
from .file import TapeFile
from .records import (
    FORMAT,
    MAX_CHUNK,
    MAX_RECORD,
    MID_STREAM,
    VERSION,
    FileRead,
    Original,
    Record,
    Segment,
    Start,
    first_checksum,
)
from .summary import EntryPoint, TapeSummary

_UNREADABLE = (ValueError, TypeError, zlib.error, msgpack.UnpackException, msgspec.ValidationError)
_START: bytes = msgpack.packb({"format": FORMAT, "version": 0}).partition(b"\xa7version")[0]


def is_file_name(name: object) -> bool:
    """Whether it can only name something inside a folder."""
    if type(name) is not str or name in ("", ".", "..") or "\0" in name:
        return False
    return Path(name).name == name


def is_tape(path: Path) -> bool:
    """Whether it begins as a tape of any version does."""
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except OSError:
        return False


class _Cursor:
    """A position in a tape's file, for msgpack to read from."""

    def __init__(self, file: TapeFile, offset: int) -> None:
        self._file = file
        self._offset = offset

    def read(self, most: int) -> bytes:
        data = self._file.read(self._offset, most)
        self._offset += len(data)
        return data


class TapeReader:
    """An iterable of records. With `size`, of those in that many bytes of a tape that grows."""

    def __init__(
        self, tape: Path | TapeFile, size: int | None = None, start: EntryPoint | None = None
    ) -> None:
        self._file = TapeFile.to_read(tape) if isinstance(tape, Path) else tape
        self.path = self._file.path
        self._size = size
        self._start = start
        self._tick: int | None = None
        self._version = VERSION
        #: Set at the end, if the file stops in the middle of a chunk or a record.
        self.is_truncated = False
        #: That of the last chunk that was read.
        self.checksum = 0

    def __iter__(self) -> Iterator[Record]:
        try:
            yield from self._records()
        except OSError as error:
            raise DebugError("failed", f"Cannot read {self.path}: {error.strerror}.") from None
        except _UNREADABLE:
            where = "from its start" if self._tick is None else f"after tick {self._tick:,}"
            message = f"The tape {self.path} is damaged {where}. Get another copy, or record again."
            raise DebugError("bad_request", message, {"tick": self._tick}) from None

    def _records(self) -> Iterator[Record]:
        items = msgpack.Unpacker(
            read_size=2**14,
            max_buffer_size=MAX_RECORD,
            max_array_len=2**22,
            max_map_len=2**22,
            strict_map_key=False,
            unicode_errors="surrogatepass",
        )
        fed = whole = kept = 0
        for data in self._chunks():
            items.feed(data)
            fed += len(data)
            for item in items:
                record: Record = msgspec.convert(item, Record)
                if (type(record) is Start) != (whole == 0 and self._start is None):
                    raise ValueError
                whole = items.tell()
                self._check(record)
                if type(record) is Original:
                    kept += len(record.content)
                    if len(record.content) > MAX_KEPT_FILE or kept > MAX_KEPT_BYTES:
                        raise self._holds_too_much()
                yield record
        self.is_truncated |= whole < fed

    def _check(self, record: Record) -> None:
        if type(record) is Segment:
            if any(len(runs) % 2 for runs in record.readings.values()):
                raise ValueError
            self._tick = record.tick
        elif isinstance(record, Original | FileRead) and not all(map(is_file_name, record.parts)):
            raise ValueError

    def _chunks(self) -> Iterator[bytes]:
        size = self._file.size() if self._size is None else self._size
        offset = self._start.offset if self._start else 0
        items = msgpack.Unpacker(
            _Cursor(self._file, offset), read_size=2**14, max_buffer_size=2 * MAX_CHUNK
        )
        if self._start is None:
            self._check_head(items, size)
            self.checksum, decompressor = first_checksum(self._version), zlib.decompressobj()
        else:
            self.checksum, decompressor = self._start.checksum, zlib.decompressobj(MID_STREAM)
        while offset + items.tell() < size:
            try:
                expected, chunk = items.unpack()
            except msgpack.OutOfData:
                self.is_truncated = True
                return
            self.checksum = zlib.crc32(chunk, self.checksum)
            if self.checksum != expected:
                raise ValueError
            data = decompressor.decompress(chunk, MAX_CHUNK + 1)
            if len(data) > MAX_CHUNK:
                raise ValueError
            yield data

    def read_checksums(self) -> None:
        """Go through the file without reading its records. Raises ValueError or zlib.error."""
        for _ in self._chunks():
            pass

    def _check_head(self, items: Any, size: int) -> None:
        try:
            head = items.unpack()
        except msgpack.OutOfData:
            head = None
            if not size or self._file.read(0, len(_START)) == _START:
                raise self._holds_nothing() from None
        except _UNREADABLE:
            head = None
        if type(head) is not dict or head.get("format") != FORMAT:
            message = f"{self.path} is not a tape, or its start is damaged."
            raise DebugError("bad_request", f"{message} Give a file that `run --record` wrote.")
        if type(version := head.get("version")) is int and version > VERSION:
            raise DebugError(
                "unsupported",
                f"The tape {self.path} is of version {version}, which is newer than this "
                f"crafter-debug reads ({VERSION}). Upgrade crafter-debug.",
            )
        if type(version) is not int or version < 1:
            raise ValueError
        self._version = version

    def _holds_too_much(self) -> DebugError:
        return DebugError(
            "too_large",
            f"The tape {self.path} holds more of the game's files than a recording does: the limit "
            f"is {MAX_KEPT_FILE >> 20} MiB each and {MAX_KEPT_BYTES >> 20} MiB in all. "
            "Get another copy, or record again.",
        )

    def _holds_nothing(self) -> DebugError:
        message = f"The tape {self.path} is empty, or truncated before its first frame."
        return DebugError("bad_request", f"{message} Get another copy, or record again.")

    def summarize(self) -> TapeSummary:
        """Reads all of it, and so raises for any fault in it."""
        found = None
        for record in self:
            if type(record) is Start:
                found = TapeSummary(record, self._version)
            elif found is not None:
                found.add(record)
        if found is None or not found.segments:
            raise self._holds_nothing()
        found.is_truncated = self.is_truncated
        return found
