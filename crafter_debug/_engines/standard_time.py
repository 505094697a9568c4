"""Puts the standard library's clocks on game time, for the game alone.

Patched for everyone they would hang `queue`, trio and our own deadlines. So a call gets game time
only on the game's thread, and only from outside the standard library.
"""

from __future__ import annotations

import functools
import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from .._core.loop.clock import NOMINAL_FRAME, SECOND, GameClock
from .._core.loop.tape_hooks import Tape
from .._platform.code_origin import caller_beyond, is_game_or_client
from .._platform.patches import Patches, note_lasting, target_name
from .base import is_version_1
from .dates import patch_dates

_LONGEST_FRAME = 0.25
_CLOCKS = ("time", "monotonic", "perf_counter")
_CPU_CLOCKS = ("process_time", "thread_time")  # These stay real, but a tape records them.
_LONGEST_SLEEP = 2**63 / SECOND  # that `time.sleep` accepts
# The clocks of `clock_gettime` that count as one of those above. Python names neither of Linux's
# two coarse ones.
_NUMBERED_CLOCKS = {
    getattr(time, f"CLOCK_{kind}"): name
    for name, kinds in [
        ("time", "REALTIME TAI"),
        ("monotonic", "MONOTONIC MONOTONIC_RAW BOOTTIME UPTIME UPTIME_RAW HIGHRES"),
    ]
    for kind in kinds.split()
    if hasattr(time, f"CLOCK_{kind}")
} | ({5: "time", 6: "monotonic"} if sys.platform == "linux" else {})
# Where a seeded run's clocks start, since even the rounding of their differences must repeat.
_SEEDED_ORIGINS = {"time": 1_700_000_000 * SECOND, "monotonic": SECOND, "perf_counter": SECOND}


class StandardTime:
    """The patches on the `time` and `datetime` modules, and on asyncio's loop.

    They are made at once, since games bind these at import. All stays real until `start`.
    """

    def __init__(
        self, patches: Patches, games_thread: Callable[[], int], tape: Tape | None
    ) -> None:
        self._patches = patches
        self._games_thread = games_thread
        self._tape = tape
        self._clock: GameClock
        #: The one that an engine is on from its import, which may be long before `start`.
        self._engines_clock: GameClock | None = None
        self._origins: dict[str, int] = {}
        self._real = {name: getattr(time, f"{name}_ns") for name in _CLOCKS + _CPU_CLOCKS}
        for name in self._real if tape else _CLOCKS:
            patches.wrap(time, name, functools.partial(self._seconds, name))
            patches.wrap(time, f"{name}_ns", functools.partial(self._nanoseconds, name))
        patches.wrap(time, "sleep", self._sleep)
        if not is_version_1(tape):
            patches.wrap(time, "clock_gettime", functools.partial(self._by_number, SECOND))
            patches.wrap(time, "clock_gettime_ns", functools.partial(self._by_number, None))
        patch_dates(patches, self._date, all_ways=not is_version_1(tape))

    def report_waits_to(self, clock: GameClock) -> None:
        """Until `start`, the game's sleeps are real, and the engine's clock must hear of them."""
        self._engines_clock = clock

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
        try:
            frame = sys._getframe(depth + 1)
        except ValueError:  # Python itself has called, as it does for `atexit`.
            return False
        if (sched := sys.modules.get("sched")) and not is_version_1(self._tape):
            frame = caller_beyond(frame, sched)  # It keeps time for whoever calls it.
        return is_game_or_client(frame)

    def read(self, name: str) -> int:
        if name in self._origins:
            return self._origins[name] + self._clock.read(name)
        assert self._tape is not None
        now: int = self._tape.read(f"real {name}", self._real[name], sticky=True)
        return now

    def _date(self) -> float | None:
        """`time.time()`, if the caller's caller is the game."""
        return self.read("time") / SECOND if self.is_games(2) else None

    def _seconds(self, name: str, real: Callable[[], float]) -> float:
        return self.read(name) / SECOND if self.is_games(1) else real()

    def _nanoseconds(self, name: str, real: Callable[[], int]) -> int:
        return self.read(name) if self.is_games(1) else real()

    def _by_number(self, per_unit: int | None, real: Any, number: int, /) -> Any:
        """`clock_gettime` and `clock_gettime_ns`."""
        value = real(number)
        if not self.is_games(1):
            return value
        if (name := _NUMBERED_CLOCKS.get(number)) is not None:
            return self.read(name) / per_unit if per_unit else self.read(name)
        source = f"real {real.__name__}({number})"
        return self._tape.read(source, lambda: value, sticky=True) if self._tape else value

    def _sleep(self, sleep: Callable[[float], None], seconds: float, /) -> None:
        is_finite = isinstance(seconds, int | float) and 0 < seconds < _LONGEST_SLEEP
        if is_finite and self._origins and self.is_games(1):
            self._clock.sleep(math.ceil(seconds * SECOND))
            return
        sleep(seconds)
        is_games = is_finite and threading.get_ident() == self._games_thread()
        if is_games and self._engines_clock and not self._origins and not is_version_1(self._tape):
            self._engines_clock.note_real_wait(math.ceil(seconds * SECOND))

    def _patch_asyncio(self, asyncio: Any) -> None:
        """The game's loop lives in game time, and its waits are the game's."""

        def run_once(original: Callable[[Any], None], loop: Any) -> None:
            if threading.get_ident() == self._games_thread() and "time" not in vars(loop):
                _GameLoop(loop, self._clock, self._tape)
            original(loop)

        self._patches.wrap(asyncio.BaseEventLoop, "_run_once", run_once)


class _GameLoop:
    """Moves one asyncio loop onto game time."""

    def __init__(self, loop: Any, clock: GameClock, tape: Tape | None) -> None:
        self._clock = clock
        self._jobs = 0
        # Windows' loop has no selector, but a table of the operations that are under way.
        selector = loop._selector
        self._watched = getattr(selector, "get_map", lambda: getattr(selector, "_cache", ()))
        # A timer is due this much early, which on Windows would be most of a frame.
        loop._clock_resolution = 1 / SECOND
        self._select, self._run_in_executor = loop._selector.select, loop.run_in_executor
        # Timers that are already set went by the real clock.
        left = [timer.when() - loop.time() for timer in loop._scheduled]
        taped = tape.read("asyncio timers", lambda: left) if tape else left
        loop.time = lambda: clock.read_recorded("asyncio") / SECOND
        for timer, seconds in zip(loop._scheduled, [*taped, *left[len(taped) :]], strict=False):
            timer._when = loop.time() + seconds
        loop._selector.select, loop.run_in_executor = self.select, self.run_in_executor
        for owner, name in ((loop, "time"), (loop, "run_in_executor"), (loop._selector, "select")):
            note_lasting(target_name(owner, name))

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
