"""The time that each tick's work took, for the last hours of a run."""

from __future__ import annotations

import enum
import heapq
import threading
from array import array
from typing import Any, NamedTuple

from ..._protocol.limits import MAX_TICK_TIMES

_UNMEASURED = -1.0


class Caveat(enum.IntEnum):
    """Why a tick's time is not simply that of its own work."""

    NONE = 0
    #: It is the mean of the ticks that one call of `take_steps` handed out.
    BATCH = 1
    #: A checkpoint came just before, and what that cost this tick is taken off by an estimate.
    CHECKPOINT = 2


class TickTime(NamedTuple):
    """One tick's time, in seconds."""

    tick: int
    work: float
    #: The part of `work` that went to garbage collection.
    collecting: float = 0.0
    caveat: Caveat = Caveat.NONE

    def describe(self) -> dict[str, Any]:
        return {
            "tick": self.tick,
            "ms": milliseconds(self.work),
            "gc_ms": milliseconds(self.collecting),
            "caveat": self.caveat.name.lower() if self.caveat else None,
        }


def milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 3)


#: The first tick and the bytes of each column.
PackedTimes = tuple[int, bytes, bytes, bytes]


class TickTimes:
    """A table with a row for each tick, at up to nine bytes a row.

    Only the owning thread writes. Another thread reads from a `copy`.
    """

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock  # held while rows move, so that no copy gives a time to another tick
        #: The tick of the first row.
        self.first = 1
        #: The `WorkTimer` appends to it directly, which is all that most ticks need.
        self.work = array("f")
        # These two end at their last row that is not zero.
        self._collecting = array("f")
        self._caveats = array("B")

    def next_tick(self) -> int:
        return self.first + len(self.work)

    def add(self, time: TickTime, ticks: int = 1) -> None:
        """Give `time` to as many ticks, of which its own is the last. They replace later ones."""
        row = time.tick - ticks + 1 - self.first
        if not 0 <= row <= len(self.work) + MAX_TICK_TIMES:
            self._begin_at(self.first + row, slice(None))
            row = 0
        self._drop(slice(row, None))
        _extend(self.work, row, _UNMEASURED, time.work, ticks)
        if time.collecting:
            _extend(self._collecting, row, 0, time.collecting, ticks)
        if time.caveat:
            _extend(self._caveats, row, 0, time.caveat, ticks)
        if len(self.work) > MAX_TICK_TIMES:
            dropped = len(self.work) - MAX_TICK_TIMES * 3 // 4
            self._begin_at(self.first + dropped, slice(dropped))

    def drop_after(self, tick: int) -> None:
        self._drop(slice(max(tick + 1 - self.first, 0), None))

    def _begin_at(self, first: int, dropped: slice) -> None:
        with self._lock:
            self._drop(dropped)
            self.first = first

    def _drop(self, rows: slice) -> None:
        del self.work[rows], self._collecting[rows], self._caveats[rows]

    def at(self, tick: int) -> TickTime | None:
        """None if it was not measured, or is no longer kept."""
        row = tick - self.first
        if not 0 <= row < len(self.work) or self.work[row] == _UNMEASURED:
            return None
        collecting = self._collecting[row] if row < len(self._collecting) else 0.0
        caveat = self._caveats[row] if row < len(self._caveats) else 0
        return TickTime(tick, self.work[row], collecting, Caveat(caveat))

    def page(self, first: int, most: int) -> dict[str, Any]:
        """The result of `tick_times`. Any thread may call it."""
        with self._lock:
            first = max(first, self.first)
            rows = self.work[first - self.first : first - self.first + most]
        ms = [None if each == _UNMEASURED else milliseconds(each) for each in rows]
        return {"from_tick": first, "ms": ms}

    def slowest(self, most: int) -> list[TickTime]:
        rows = heapq.nlargest(most, range(len(self.work)), key=self.work.__getitem__)
        return [*filter(None, (self.at(self.first + row) for row in rows))]

    def measured(self) -> int:
        """How many ticks have a time."""
        return len(self.work) - self.work.count(_UNMEASURED)

    def median(self) -> float | None:
        """Of up to about 10,000 ticks, evenly spread."""
        return _median(self.work[:: len(self.work) // 10_000 | 1])

    def usual_before(self, tick: int) -> float:
        """The median of the few ticks before that one. 0 if none has a time."""
        row = max(tick - self.first, 0)
        return _median(self.work[max(row - 9, 0) : row]) or 0.0

    def packed(self) -> PackedTimes:
        """Any thread may call it."""
        with self._lock:
            return (
                self.first,
                self.work.tobytes(),
                self._collecting.tobytes(),
                self._caveats.tobytes(),
            )

    def unpack(self, packed: PackedTimes) -> None:
        """Replace all rows."""
        self._begin_at(packed[0], slice(None))
        self.work.frombytes(packed[1])
        self._collecting.frombytes(packed[2])
        self._caveats.frombytes(packed[3])

    def copy(self) -> TickTimes:
        """Any thread may call it."""
        (times := TickTimes(self._lock)).unpack(self.packed())
        return times


def _median(rows: array[float]) -> float | None:
    ordered = sorted(each for each in rows if each != _UNMEASURED)
    return ordered[len(ordered) // 2] if ordered else None


def _extend(column: array[Any], row: int, filler: float, value: float, count: int) -> None:
    column += array(column.typecode, [filler]) * (row - len(column))
    column += array(column.typecode, [value]) * count
