"""Puts the standard library's clocks on game time, for the game alone.

Patched for everyone they would hang `queue`, trio and our own deadlines. So a call gets game time
only on the game's thread, and only from outside the standard library.
"""

from __future__ import annotations

import datetime
import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from .._core.clock import NOMINAL_FRAME, SECOND, GameClock
from .._core.frames import EXPRESSION_FILE, is_plumbing
from .._core.tape import Tape
from .patches import Patches

_LONGEST_FRAME = 0.25
_CLOCKS = ("time", "monotonic", "perf_counter")
_CPU_CLOCKS = ("process_time", "thread_time")  # These stay real, but a tape records them.
# Where a seeded run's clocks start, since even the rounding of their differences must repeat.
_SEEDED_ORIGINS = {"time": 1_700_000_000 * SECOND, "monotonic": SECOND, "perf_counter": SECOND}


class StandardTime:
    """Patches at once, since games bind these at import. All stays real until `start`."""

    def __init__(
        self, patches: Patches, games_thread: Callable[[], int], tape: Tape | None
    ) -> None:
        self._patches = patches
        self._games_thread = games_thread
        self._tape = tape
        self._clock: GameClock
        self._origins: dict[str, int] = {}
        self._real = {name: getattr(time, f"{name}_ns") for name in _CLOCKS + _CPU_CLOCKS}
        for name in self._real if tape else _CLOCKS:
            patches.set(time, name, _Reader(self, name, getattr(time, name), SECOND))
            patches.set(time, f"{name}_ns", _Reader(self, name, self._real[name], None))
        patches.wrap(time, "sleep", self._sleep)
        self._patch_calendar()

    def start(self, clock: GameClock, *, seeded: bool) -> None:
        if self._origins:
            return

        def origins() -> dict[str, int]:
            real = {name: self._real[name]() - clock.now() for name in _CLOCKS}
            return _SEEDED_ORIGINS if seeded else real

        self._clock = clock
        self._origins = self._tape.read("origins", origins) if self._tape else origins()
        self._patches.after_import("asyncio", self._patch_asyncio)

    def is_games(self, depth: int) -> bool:
        """Whether the call `depth` frames above the caller is the game's, or a client's."""
        if not (self._origins or self._tape) or threading.get_ident() != self._games_thread():
            return False
        frame = sys._getframe(depth + 1)
        return not is_plumbing(frame) or frame.f_code.co_filename == EXPRESSION_FILE

    def read(self, name: str) -> int:
        if name in self._origins:
            return self._origins[name] + self._clock.read(name)
        assert self._tape is not None
        now: int = self._tape.read(f"real {name}", self._real[name], lasts=True)
        return now

    def _sleep(self, sleep: Callable[[float], None], seconds: float) -> None:
        is_finite = isinstance(seconds, int | float) and 0 < seconds < math.inf
        if is_finite and self._origins and self.is_games(1):
            self._clock.sleep(math.ceil(seconds * SECOND))
        else:
            sleep(seconds)

    def _patch_calendar(self) -> None:
        real_now, localtime = datetime.datetime.__dict__["now"], time.localtime

        def now(cls: Any, tz: datetime.tzinfo | None = None) -> Any:
            if self.is_games(1):
                return cls.fromtimestamp(self.read("time") / SECOND, tz)
            return real_now(cls, tz)

        def of_seconds(original: Any, seconds: float | None = None) -> Any:
            is_now = seconds is None and self.is_games(1)
            return original(self.read("time") / SECOND if is_now else seconds)

        def strftime(original: Any, format: str, *moment: Any) -> Any:
            if not moment and self.is_games(1):
                moment = (localtime(self.read("time") / SECOND),)
            return original(format, *moment)

        self._patches.set(datetime.datetime, "now", classmethod(now))
        for name in ("localtime", "gmtime", "ctime"):
            self._patches.wrap(time, name, of_seconds)
        self._patches.wrap(time, "strftime", strftime)

    def _patch_asyncio(self, asyncio: Any) -> None:
        """The game's loop lives in game time, and its waits are the game's."""

        def run_once(original: Callable[[Any], None], loop: Any) -> None:
            if threading.get_ident() == self._games_thread() and "time" not in vars(loop):
                _GameLoop(loop, self._clock, self._tape)
            original(loop)

        self._patches.wrap(asyncio.BaseEventLoop, "_run_once", run_once)


class _Reader:
    def __init__(self, owner: StandardTime, name: str, real: Any, per_unit: int | None) -> None:
        self._owner = owner
        self._name = name
        self._real = real
        self._per_unit = per_unit
        self.__name__ = self.__qualname__ = real.__name__
        self.__module__ = "time"

    def __reduce__(self) -> str:
        return str(self.__name__)

    def __call__(self) -> Any:
        if not self._owner.is_games(1):
            return self._real()
        now = self._owner.read(self._name)
        return now / self._per_unit if self._per_unit else now


class _GameLoop:
    """Moves one asyncio loop onto game time."""

    def __init__(self, loop: Any, clock: GameClock, tape: Tape | None) -> None:
        self._clock = clock
        self._jobs = 0
        self._watched = getattr(loop._selector, "get_map", dict)
        self._select, self._run_in_executor = loop._selector.select, loop.run_in_executor
        # Timers that are already set went by the real clock.
        left = [timer.when() - loop.time() for timer in loop._scheduled]
        taped = tape.read("asyncio timers", lambda: left) if tape else left
        loop.time = lambda: clock.show("asyncio") / SECOND
        for timer, seconds in zip(loop._scheduled, [*taped, *left[len(taped) :]], strict=False):
            timer._when = loop.time() + seconds
        loop._selector.select, loop.run_in_executor = self.select, self.run_in_executor

    def run_in_executor(self, *args: Any) -> Any:
        job = self._run_in_executor(*args)
        self._jobs += 1
        job.add_done_callback(self._job_done)
        return job

    def _job_done(self, job: object) -> None:
        self._jobs -= 1

    def select(self, timeout: float | None = None) -> Any:
        if not timeout:
            return self._select(timeout)
        if self._jobs and self._clock.is_virtual():
            # A thread needs real time. Skipping ahead would make its timeout fire first.
            timeout = min(timeout, NOMINAL_FRAME / SECOND)
            if ready := self._select(timeout):
                return ready
        found: list[Any] = []

        def waiter(seconds: float) -> bool:
            found.extend(self._select(seconds))
            return bool(found)

        # Every loop watches one descriptor, its own alarm. A long wait on others is for a peer.
        for_peer = timeout > _LONGEST_FRAME and len(self._watched()) > 1
        self._clock.sleep(math.ceil(timeout * SECOND), waiter, for_real=for_peer)
        return found
