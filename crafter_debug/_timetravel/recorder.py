"""Writes a run to a tape.

A run is a row of *segments*. Each lasts from one sync point to the next, and holds the mutations
that clients made, the values that the game was given, and a check of the game's state at its end.
"""

from __future__ import annotations

from collections.abc import Callable
from threading import RLock
from typing import Any

from .tape.records import Check, Ending, Segment
from .tape.snapshot import TapeSnapshot
from .tape.writer import TapeWriter

_MOST_VALUES = 500_000  # of one source in one segment


def note_in(runs: list[Any], value: object) -> None:
    """Add a value to a source's list, in which each is followed by its number of repeats."""
    if runs and type(runs[-2]) is type(value) and runs[-2] == value:
        runs[-1] += 1
    else:
        runs += value, 1


class Recorder:
    """Collects the open segment, and hands it to a `TapeWriter` at each sync point.

    It knows neither the session nor an engine. Only the game's thread may call `note` and `seal`.
    """

    def __init__(
        self, version: int, current_tick: Callable[[], int], on_abort: Callable[[str], None]
    ) -> None:
        self._current_tick = current_tick
        self._on_abort = on_abort
        self._sealing = RLock()  # held while a segment goes to the writer
        self.writer = TapeWriter(version, self.abort_recording)
        #: The open one.
        self.segment = Segment(0, 0, {}, [], None)
        #: The last that is on the recording.
        self.last_tick = 0
        #: How many have been sealed. It names the same moment on every tape of this past.
        self.segments = 0
        #: Whether a segment has been sealed, and the game has not gone on since.
        self.is_at_sync_point = False
        self.has_ended = False
        #: Why the recording ended before the run did, if so.
        self.abort_cause: str | None = None

    def note(self, source: str, value: object) -> None:
        """Record a value that the game was given."""
        if (runs := self.segment.readings.get(source)) is None:
            self.segment.readings[source] = [value, 1]
            return
        note_in(runs, value)
        if len(runs) > 2 * _MOST_VALUES:
            self.abort_recording(f"the game made over {_MOST_VALUES:,} readings without a frame")

    def seal(self, tick: int, duration: int, check: Check | None) -> None:
        """End the open segment at a sync point, and open the next."""
        with self._sealing:
            segment = self.segment
            segment.tick, segment.duration, segment.check = tick, duration, check
            self.writer.add(segment)
            self.segment, self.last_tick = Segment(tick, 0, {}, [], None), tick
            self.segments += 1
            self.is_at_sync_point = True

    def start_again(self) -> None:
        """In a woken checkpoint."""
        self._sealing = RLock()
        self.writer.start_again()

    def leave_sync_point(self) -> None:
        self.is_at_sync_point = False

    def snapshot(self, *, with_open_tick: bool) -> TapeSnapshot | None:
        """The recording up to its last sync point, with the mutations since. It goes on.

        `with_open_tick` adds what a tick that has not finished has been given so far.
        """
        with self._sealing:
            ending: Ending = "cut" if with_open_tick and not self.is_at_sync_point else "paused"
            return self.writer.snapshot(None if self.has_ended else self._copy_open_segment(ending))

    def finish(self, ending: Ending, detail: str, check: Check | None) -> bool:
        """Write the last segment. False if the recording had ended already.

        A `cut` is an end that the game did not choose. One at a sync point is written as `paused`.
        """
        with self._sealing:
            if self.has_ended:
                return False
            self.has_ended = True
            is_held = ending == "cut" and self.is_at_sync_point
            tail = self._copy_open_segment("paused" if is_held else ending, detail)
            tail.check, self.last_tick = check, tail.tick
            self.writer.add(tail)
            self.writer.flush()  # It stays open: a file may yet be changed on the way out.
            return True

    def _copy_open_segment(self, ending: Ending, detail: str = "") -> Segment:
        segment = self.segment
        values = {source: runs.copy() for source, runs in segment.readings.copy().items()}
        tick = segment.tick if ending == "paused" else self._current_tick()
        mutations = [x for x in segment.mutations.copy() if ending != "paused" or x.at is None]
        return Segment(tick, 0, values, mutations, None, ending, detail)

    def abort_recording(self, cause: str) -> None:
        """Record no more. The game goes on."""
        if self.abort_cause is None:
            self.abort_cause, self.has_ended = cause, True
            self.writer.close()
            self.segment.readings.clear()
            self._on_abort(cause)
