"""A tape as it was at one moment, which another process can replay without reading ahead."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ..._protocol.errors import DebugError
from .file import TapeFile
from .reader import TapeReader
from .records import Record, Segment
from .summary import EntryPoint, TapeSummary


class TapeSnapshot(Struct, array_like=True):
    """The first `size` bytes of a tape's file, which may still grow, with their summary."""

    file: TapeFile
    size: int
    #: What the file held just before `size`.
    last_bytes: bytes
    summary: TapeSummary
    #: The segment that was still open, and so is not in the file.
    tail: Segment | None = None

    @classmethod
    def of_finished(cls, path: Path) -> TapeSnapshot:
        """Reads all of it, and so raises for any fault in it."""
        size = (file := TapeFile.to_read(path)).size()
        return cls(file, size, file.bytes_before(size), TapeReader(file, size).summarize())

    def is_intact(self) -> bool:
        return self.file.bytes_before(self.size) == self.last_bytes

    def require_intact(self) -> None:
        if not self.is_intact():
            message = f"Another program has written over {self.file.path}, which held this run's "
            raise DebugError("failed", f"{message}past. To go back, start the game again.")

    def records(self, start: EntryPoint | None = None) -> Iterator[Record]:
        yield from TapeReader(self.file, self.size, start)
        if self.tail is not None:
            yield self.tail

    def segments_after(self, count: int) -> Iterator[Segment]:
        start = self.summary.entry_point_before(count)
        segments = (x for x in self.records(start) if type(x) is Segment)
        return islice(segments, count - (start.segments if start else 0), None)
