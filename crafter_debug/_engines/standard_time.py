"""Puts the standard library's clocks on game time, for the game alone.

Patched for everyone they would hang `queue`, trio and our own deadlines. So a call gets game time
only on the game's thread, and only from outside the standard library.
"""

from __future__ import annotations

import ctypes
import datetime
import gc
import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from .._core.clock import NOMINAL_FRAME, SECOND, GameClock
from .._core.frames import EXPRESSION_FILE, is_plumbing
from .patches import Patches

_LONGEST_FRAME = 0.25
_CLOCKS = ("time", "monotonic", "perf_counter")
# Where a seeded run's clocks start, since even the rounding of their differences must repeat.
_SEEDED_ORIGINS = {"time": 1_700_000_000 * SECOND, "monotonic": SECOND, "perf_counter": SECOND}


class StandardTime:
    """Patches at once, since games bind these at import. All stays real until `start`."""

    def __init__(self, patches: Patches, games_thread: Callable[[], int]) -> None:
        self._patches = patches
        self._games_thread = games_thread
        self._clock: GameClock
        self._origins: dict[str, int] = {}
        for name in _CLOCKS:
            patches.set(time, name, _Reader(self, name, getattr(time, name), SECOND))
            patches.set(time, f"{name}_ns", _Reader(self, name, getattr(time, f"{name}_ns"), None))
        patches.wrap(time, "sleep", self._sleep)

    def start(self, clock: GameClock, *, seeded: bool) -> None:
        if self._origins:
            return
        real = {name: getattr(time, f"{name}_ns")() - clock.now() for name in _CLOCKS}
        self._clock, self._origins = clock, _SEEDED_ORIGINS if seeded else real
        self._patch_datetime()
        self._patches.after_import("asyncio", self._patch_asyncio)

    def is_games(self, depth: int) -> bool:
        """Whether the call `depth` frames above the caller is the game's, or a client's."""
        if not self._origins or threading.get_ident() != self._games_thread():
            return False
        frame = sys._getframe(depth + 1)
        return not is_plumbing(frame) or frame.f_code.co_filename == EXPRESSION_FILE

    def read(self, name: str) -> int:
        return self._origins[name] + self._clock.read()

    def _sleep(self, sleep: Callable[[float], None], seconds: float) -> None:
        if isinstance(seconds, int | float) and 0 < seconds < math.inf and self.is_games(1):
            self._clock.sleep(math.ceil(seconds * SECOND))
        else:
            sleep(seconds)

    def _patch_datetime(self) -> None:
        real_now = datetime.datetime.__dict__["now"]

        def now(cls: Any, tz: datetime.tzinfo | None = None) -> Any:
            if self.is_games(1):
                return cls.fromtimestamp(self.read("time") / SECOND, tz)
            return real_now(cls, tz)

        # In the class itself. A subclass in its place would break `isinstance` and pickles.
        gc.get_referents(datetime.datetime.__dict__)[0]["now"] = classmethod(now)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))

    def _patch_asyncio(self, asyncio: Any) -> None:
        """The game's loop lives in game time, and its waits are the game's."""

        def run_once(original: Callable[[Any], None], loop: Any) -> None:
            if threading.get_ident() == self._games_thread() and "time" not in vars(loop):
                _GameLoop(loop, self._clock)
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

    def __init__(self, loop: Any, clock: GameClock) -> None:
        self._clock = clock
        self._jobs = 0
        self._watched = getattr(loop._selector, "get_map", dict)
        self._select, self._run_in_executor = loop._selector.select, loop.run_in_executor
        # Timers that are already set go by the real clock. Others can count from zero, which
        # rounds the same on every run.
        origin = loop.time() - clock.now() / SECOND if loop._scheduled else 0
        loop.time = lambda: origin + clock.now() / SECOND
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
