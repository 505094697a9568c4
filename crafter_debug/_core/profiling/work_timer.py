"""Measures each tick's work, all the time.

A tick's work lasts from the moment that the game leaves the sync point which admitted it, to the
moment that it comes to the next. So pauses, requests, checks and checkpoints are outside it. The
timer is *suspended* for what is no work within it: a wait, a flip, or a stop at a line.

Under a frame hook we see every wait, so the work is real time, and includes waiting for a disk. A
loop that gates itself sleeps where we cannot see it, so there the work is the thread's processor
time.

`begin`, `begin_frame`, `end` and `leave_out` run on every tick of an idle game. Whatever is unusual
clears `_is_plain`, which sends that tick the long way.

A profiler reads `so_far` at every call, those made in here included. So each method changes the
fields in an order that keeps that true.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from time import perf_counter, thread_time
from typing import Protocol

from ..._protocol.limits import MAX_TICK_TIMES
from ..gate import Gate
from .collection_timer import CollectionTimer
from .tick_times import Caveat, TickTime, TickTimes

# Reading the processor's clock is a system call. For this many seconds after one, the thread is
# taken to have been running, which is also the most by which a time can be wrong.
_BETWEEN_READINGS = 0.0002


class Overhead(Protocol):
    """Estimates a cost of ours that falls within a tick."""

    def begin(self) -> None: ...

    def seconds(self) -> float: ...


class WorkTimer:
    """The stopwatch of the tick that is running. Only the owning thread uses it."""

    def __init__(self, gate: Gate, is_replaying: Callable[[], bool]) -> None:
        self._gate = gate
        self._is_replaying = is_replaying
        self.times = TickTimes(gate.lock)
        self._rows = self.times.work
        self.collections = CollectionTimer()
        self._collected = self.collections.stops
        #: Whether the work is processor time. The call that began the last tick decides.
        self.is_processor_time = False
        #: Whether a tick of a loop that gates itself is open, for its next call to `end`.
        self.is_in_loops_tick = False
        #: How many ticks have ended, whether they have a row in `times` or not.
        self.ended = 0
        #: Whether a profiler slows the game. Such ticks get no row.
        self.is_profiled = False
        #: Whether one slowed the tick that ended last.
        self.was_profiled = False
        self._ticks = 1  # that are open
        # The work so far is `_work`, and the real time since `_began` unless that is None.
        self._work = 0.0
        self._began: float | None = None
        self._collecting = 0.0
        self._copying: Overhead | None = None  # after a checkpoint
        self._is_plain = True  # whether the tick needs no more than its time appended
        self._offset = 0.0  # from real time to processor time, at the last reading
        self._reading_due = math.inf
        self._last: TickTime | None = TickTime(0, 0.0)  # None if it is the last row

    def begin_frame(self) -> None:
        """The frame hook lets the game go on."""
        if not self._is_plain or self.is_processor_time:
            self._prepare(1, is_processor_time=False)
        self._began = perf_counter()

    def begin(self, ticks: int) -> None:
        """A loop that gates itself goes on, with that many ticks. 0 if it counts none."""
        if ticks != 1 or not self._is_plain or not self.is_processor_time:
            self._prepare(ticks, is_processor_time=True)
        self.is_in_loops_tick = True
        if (now := perf_counter()) > self._reading_due:
            self._read_processor(now)
        self._began = now

    def begin_again(self) -> None:
        """The loop's tick that is open has been our work so far."""
        self._began, self._work = None, 0.0
        self.begin(self._ticks)

    def _prepare(self, ticks: int, *, is_processor_time: bool) -> None:
        self._ticks, self._work, self._is_plain = ticks, 0.0, False
        self.is_processor_time = is_processor_time
        self._reading_due = 0.0 if is_processor_time else math.inf
        if self._copying is not None:
            self._copying.begin()

    def _read_processor(self, now: float) -> float:
        """Returns for how long the thread has not run since the last reading."""
        earlier, self._offset = self._offset, thread_time() - now
        self._reading_due = now + _BETWEEN_READINGS
        return earlier - self._offset

    def end(self, now: float) -> None:
        """The game has come to a sync point, at that reading of `perf_counter`."""
        if (began := self._began) is None:
            return
        work = self._work + now - began
        if now > self._reading_due:
            work = max(work - self._read_processor(now), 0.0)
        self._began = self._last = None
        self._work, self.is_in_loops_tick = work, False
        rows = self._rows
        is_next = self._gate.tick - self.times.first == len(rows) < MAX_TICK_TIMES
        if is_next and self._is_plain and not self._collected:
            rows.append(work)
        else:
            self._keep(self._gate.tick, max(work, 0.0), began)
        self._work = self._collecting = 0.0
        self.ended += 1

    def _keep(self, tick: int, work: float, began: float) -> None:
        caveat, copying, self._copying = Caveat.NONE, self._copying, None
        if copying is not None and not self.is_profiled:
            least = min(work, self.times.usual_before(tick))
            work, caveat = max(work - copying.seconds(), least), Caveat.CHECKPOINT
        self._count_collections(began)
        collecting = min(self._collecting, work)
        ticks, share = self._ticks, 1 / max(self._ticks, 1)
        caveat = Caveat.BATCH if ticks > 1 else caveat
        self._last = time = TickTime(tick, work * share, collecting * share, caveat)
        self._ticks, self._is_plain = 1, not self.is_profiled
        self.was_profiled = self.is_profiled
        has_live_time = self._is_replaying() and tick < self.times.next_tick()
        if ticks and not has_live_time and not self.is_profiled:
            self.times.add(time, ticks)

    def last(self) -> TickTime:
        """The tick that ended last, as it has just run."""
        tick = self.times.next_tick() - 1
        return self._last or self.times.at(tick) or TickTime(tick, 0.0)

    def processor_time(self, now: float) -> float:
        """The thread's, at that reading of `perf_counter`. It spares the system call if it can."""
        is_known = self.is_processor_time and now <= self._reading_due
        return now + self._offset if is_known else thread_time()

    # Within a tick

    def so_far(self) -> float:
        """The work of the tick that is open, without garbage collection. 0 between ticks."""
        if (began := self._began) is None:
            return self._work - self._collecting
        if self._collected:
            self._count_collections(began)
        if (now := perf_counter()) > self._reading_due:
            self._work -= self._read_processor(now)
        return self._work + now - began - self._collecting

    def _count_collections(self, since: float) -> None:
        self._collecting += self.collections.take(since)
        self._is_plain = False

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """What happens within it is no work of the tick's."""
        if self._began is None:
            yield
            return
        self._work, self._began = max(self.so_far() + self._collecting, 0.0), None
        try:
            yield
        finally:
            if (now := perf_counter()) > self._reading_due:
                self._read_processor(now)
            self._began = now

    def leave_out(self, wait: Callable[[float], bool], seconds: float) -> bool:
        """Call `wait`, which sleeps, as within `suspended` but at a fraction of its cost."""
        if (began := self._began) is None or self.is_processor_time:
            return wait(seconds)  # A thread that sleeps uses no processor time.
        self._work += perf_counter() - began
        self._began = None
        if self._collected:
            self._count_collections(began)
        try:
            return wait(seconds)
        finally:
            self._began = perf_counter()

    # Between ticks

    def note_checkpoint(self, copying: Overhead) -> None:
        """The process has just forked, or is a copy that has just woken."""
        self._copying, self._is_plain = copying, False

    def note_profiler(self, is_on: bool) -> None:
        self.is_profiled, self._is_plain = is_on, False
