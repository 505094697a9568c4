"""What must be known of a tape before any of it is played."""

from __future__ import annotations

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..._protocol.limits import MAX_EFFECTS, MAX_MARKS, MAX_NOTED_READS
from .records import (
    Branch,
    Effect,
    Ending,
    Engine,
    FileRead,
    Mark,
    Original,
    Record,
    Segment,
    SocketRead,
    Source,
    Start,
)


class EntryPoint(Struct, array_like=True):
    """A place in a tape's file from which it can be read, with counts of what comes before it."""

    offset: int
    checksum: int
    segments: int
    last_tick: int
    effects: int
    originals: int
    mutations: int
    marks: int
    reads: int


class TapeSummary(Struct, array_like=True):
    """All that a tape holds, but for its segments. A reader or a writer adds each record to it."""

    start: Start
    version: int
    engine: str = ""
    sources: dict[str, int] = {}
    effects: list[Effect] = []
    originals: list[Original] = []
    #: The requests that would run code, each with its tick.
    mutations: list[tuple[int, str, dict[str, Any]]] = []
    segments: int = 0
    #: The last that can be reached.
    last_tick: int = 0
    is_truncated: bool = False
    marks: list[Mark] = []
    #: The latest.
    branch: Branch | None = None
    #: Of the last segment: how the run ended, and its exit status or its exception's class.
    ending: tuple[Ending, str] | None = None
    #: Only the writer knows them, so a tape of an earlier run has none.
    entry_points: list[EntryPoint] = []
    reads: list[FileRead | SocketRead] = []

    def add(self, record: Record) -> None:
        match record:
            case Segment():
                for mutation in record.mutations:
                    if mutation.op in ("set", "exec", "call", "reload"):
                        self.mutations.append((self.last_tick, mutation.op, mutation.params))
                self.segments += 1
                self.last_tick = record.tick
                self.ending = record.ending and (record.ending, record.detail)
            case Engine():
                self.engine = record.version
            case Source():
                self.sources.setdefault(record.module, record.digest)
            case Effect() if len(self.effects) < MAX_EFFECTS:
                self.effects.append(record)
            case Original():
                self.originals.append(record)
            case Mark() if len(self.marks) < MAX_MARKS:
                self.marks.append(record)
            case FileRead() | SocketRead() if len(self.reads) < MAX_NOTED_READS:
                self.reads.append(record)
            case Branch():
                self.branch = record

    def copy(self) -> TapeSummary:
        return replace(
            self,
            sources=self.sources.copy(),
            effects=self.effects.copy(),
            originals=self.originals.copy(),
            mutations=self.mutations.copy(),
            marks=self.marks.copy(),
            reads=self.reads.copy(),
            entry_points=self.entry_points.copy(),
        )

    def add_entry_point(self, offset: int, checksum: int) -> None:
        counts = len(self.effects), len(self.originals), len(self.mutations), len(self.marks)
        self.entry_points.append(
            EntryPoint(offset, checksum, self.segments, self.last_tick, *counts, len(self.reads))
        )

    def entry_point_before(self, segments: int) -> EntryPoint | None:
        """The last one that has at most that many segments before it."""
        return next((x for x in reversed(self.entry_points) if x.segments <= segments), None)

    def up_to(self, point: EntryPoint) -> TapeSummary:
        return TapeSummary(
            self.start,
            self.version,
            self.engine,
            self.sources.copy(),
            self.effects[: point.effects],
            self.originals[: point.originals],
            self.mutations[: point.mutations],
            point.segments,
            point.last_tick,
            marks=self.marks[: point.marks],
            reads=self.reads[: point.reads],
            entry_points=[x for x in self.entry_points if x.offset <= point.offset],
        )
