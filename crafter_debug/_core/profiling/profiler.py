"""Runs the standard library's profiler over whole ticks."""

from __future__ import annotations

import _lsprof  # cProfile's core. cProfile imports `profile`, which may be a module of the game's.
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ..._platform.code_origin import app_frames
from ..._protocol.errors import DebugError
from .functions import Functions
from .tick_times import TickTime, milliseconds
from .work_timer import WorkTimer

COLLECTION = "(garbage collection)"


class TickProfiler:
    """cProfile, on a clock that moves only while the game works. Only the owning thread uses it.

    To switch cProfile off for each wait would make it forget which functions are running.
    """

    def __init__(self, timer: WorkTimer, keep_to_this_thread: Callable[[], None]) -> None:
        self._timer = timer
        self._keep_to_this_thread = keep_to_this_thread
        self._profile = _lsprof.Profiler(self._clock)
        #: The ticks that it has counted.
        self.ticks: list[TickTime] = []
        self._is_on = self._is_counting = False
        self._earlier: list[Any] = []
        self._seen = timer.ended
        self._seconds = 0.0  # of those ticks, without garbage collection
        #: The game's frames that were running at each sync point so far, innermost first.
        self._loop: list[FrameType] = []

    def start(self) -> None:
        """It sees the calls that begin from now on. Their time counts once `count` is called."""
        try:
            if sys.getprofile() is not None:
                raise ValueError
            self._profile.enable()
        except ValueError:  # Python 3.12 and later raise it themselves.
            message = "Another profiler is running in the game. Stop that, or wait for it to end."
            raise DebugError("busy", message) from None
        self._is_on = True
        self._keep_to_this_thread()
        self._timer.note_profiler(True)
        self._loop = app_frames(sys._getframe())

    def count(self) -> None:
        """Call between two ticks."""
        if not self._is_counting:
            self._earlier = self._profile.getstats()
            self._is_counting, self._seen = True, self._timer.ended

    def _clock(self) -> float:
        if not self._is_counting:
            return self._seconds
        if self._seen != self._timer.ended:
            self._note_tick()
        return self._seconds + self._timer.so_far()

    def _note_tick(self) -> None:
        self._seen, time = self._timer.ended, self._timer.last()
        self._seconds += time.work - time.collecting
        self.ticks.append(time)

    def note_sync_point(self) -> None:
        """Call after each tick."""
        running = app_frames(sys._getframe())
        self._loop = [frame for frame in self._loop if frame in running] or self._loop[-1:]

    def stop(self) -> None:
        """It may be called again, and then leaves alone any profiler that has started since."""
        if self._is_on:
            self._profile.disable()
            self._seconds = self._clock()  # A breakpoint may have cut the last tick short.
            self._timer.note_profiler(False)
            self._is_on = self._is_counting = False

    def functions(self) -> list[dict[str, Any]]:
        """After `stop`: where the time went, garbage collection aside. The most costly first."""
        loop: CodeType | None = self._loop[0].f_code if self._loop else None
        return Functions(self._profile.getstats(), self._earlier, loop, self._seconds).describe()


def with_collection(functions: list[dict[str, Any]], seconds: float) -> list[dict[str, Any]]:
    """`functions`, and in its place among them a row for that much garbage collection."""
    if not (ms := milliseconds(seconds)):
        return functions
    row = {"function": COLLECTION, "file": None, "line": None, "self_ms": ms, "total_ms": ms}
    at = sum(each["self_ms"] > ms for each in functions)
    moved = [x | {"callers": [n + (n >= at) for n in x["callers"]]} for x in functions]
    return [*moved[:at], row | {"calls": None, "callers": []}, *moved[at:]]
