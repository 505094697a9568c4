"""What must be known of a tape before any of it is played."""

from __future__ import annotations

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..._protocol.limits import MAX_EFFECTS, MAX_MARKS
from .records import Branch, Effect, Ending, Engine, Mark, Original, Record, Segment, Source, Start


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

    def add(self, record: Record) -> None:
        match record:
            case Segment():
                self.mutations += [
                    (self.last_tick, mutation.op, mutation.params)
                    for mutation in record.mutations
                    if mutation.op in ("set", "exec", "call", "reload")
                ]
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
        )
