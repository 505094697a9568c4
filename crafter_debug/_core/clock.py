"""Game time: what an unmodified game reads in place of the real clock.

It *flows* with real time, at `speed`, while a game in a window runs. Otherwise it is *virtual*:
it moves only by what the game waits for, so that a run is the same on every machine. A virtual
clock keeps a running game to its normal pace, and hurries through steps.

Only the game's thread moves it. Any thread may read it or set `speed`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter, sleep

from .gate import Gate

SECOND = 10**9  # Times are integers of nanoseconds, so that they add up exactly.
#: What a frame lasts if the game does not say.
NOMINAL_FRAME = math.ceil(SECOND / 60)

#: Waits up to that many real seconds. True if something came up that ends the game's wait.
Waiter = Callable[[float], bool]

_SLICE = 0.05  # A slowed game must still notice a pause.
_MAX_LAG = 0.1  # A game that falls further behind its pace does not try to catch up.
# A game that waits by reading the time in a loop must get on. Reads are free at first, then
# cost what they really do, and once only such a loop can explain their number, much more.
_FREE_READS, _FAIR_READS = 1_000, 20_000
_FAIR_READ, _SPIN_READ = 1_000, 100_000


def _doze(seconds: float) -> bool:
    if seconds > 0:
        sleep(seconds)
    return False


class GameClock:
    def __init__(self, gate: Gate, *, always_virtual: bool) -> None:
        self._gate = gate
        self._always_virtual = always_virtual
        self.speed = 1.0
        #: False where the host gates its own ticks, and its loop goes round while paused.
        self.driven = True
        #: What each tick lasts instead of its nominal frame, during a `step` with `dt`.
        self.forced_dt: int | None = None
        #: What this tick was forced to last.
        self.hitch: int | None = None
        self.held = False
        self.reads = 0
        self.has_waited = False  # in this frame
        # The time at a real moment, and its rate since. One tuple, for other threads' sake.
        self._course = (0, perf_counter(), 0.0 if self.is_virtual() else 1.0)
        self._credit = 0
        self._frame_began = 0
        self._due = perf_counter()

    def now(self) -> int:
        base, moment, rate = self._course
        return base + int((perf_counter() - moment) * rate * SECOND) if rate else base

    def read(self) -> int:
        """`now`, for the game itself."""
        self.reads += 1
        if self.reads > _FREE_READS and not self._course[2]:
            self._pass(_FAIR_READ if self.reads <= _FAIR_READS else _SPIN_READ)
        return self.now()

    def is_virtual(self) -> bool:
        return self._always_virtual or self._is_hurried()

    def _is_hurried(self) -> bool:
        if self._gate.paused:
            return self.driven or self._gate.grant is not None
        return self.speed == math.inf

    def _rate(self) -> float:
        return self.speed if self.speed < math.inf else 1.0

    def _steer(self, jump: int = 0) -> None:
        rate = 0.0 if self.held or self.is_virtual() else self._rate()
        self._course = (self.now() + jump, perf_counter(), rate)

    def _pass(self, duration: int) -> None:
        self._steer(duration)
        self._due += duration / SECOND / self._rate()

    def sleep(self, duration: int, waiter: Waiter = _doze) -> None:
        """The game waits. `waiter` is called at least once."""
        if self.held:  # It is a command or an expression, which lives in real time.
            waiter(duration / SECOND)
            return
        if duration > 0:
            self.has_waited, self.reads = True, 0
            paid = min(duration, self._credit)
            self._credit -= paid
            duration -= paid
        self._steer()
        if self.is_virtual():
            self._sleep_virtually(duration, waiter)
            return
        end = self.now() + duration
        while not waiter(min(max(end - self.now(), 0) / SECOND / self._rate(), _SLICE)):
            self._steer()
            if (left := end - self.now()) <= 0:
                return
            if self.is_virtual():
                self._sleep_virtually(left, waiter)
                return

    def _sleep_virtually(self, duration: int, waiter: Waiter) -> None:
        if self._is_hurried() or perf_counter() - self._due > _MAX_LAG:
            self._due = perf_counter()
        if waiter(0):
            return
        due = self._due + duration / SECOND / self._rate()
        while not self._is_hurried() and (left := due - perf_counter()) > 0:
            if waiter(min(left, _SLICE)):
                early = int((due - perf_counter()) * self._rate() * SECOND)
                duration -= min(max(early, 0), duration)
                break
        self._pass(duration)
        if self._is_hurried():
            self._due = perf_counter()

    def hold(self) -> None:
        """The frame is over, and time stands still until `release`."""
        self.held, self.reads = True, 0
        self._steer()

    def release(self, *, is_whole_frame: bool) -> None:
        """The next frame begins. A whole one in which the game did not wait lasts a nominal one."""
        unpaced = is_whole_frame and not self.has_waited
        shortfall = NOMINAL_FRAME - (self.now() - self._frame_began)
        self.held, self.reads, self.hitch = False, 0, self.forced_dt
        self._credit = self.hitch or 0
        self._steer(self._credit)
        if self.hitch is None and self.is_virtual():
            self._sleep_virtually(max(shortfall, 0) if unpaced else 0, _doze)
        self.has_waited, self._frame_began = False, self.now()


class PlayTime:
    """Game time without the pauses of a host that gates itself.

    Such a host's loop needs a clock that runs on while it is paused. Its rules want one that
    does not, and that moves by one nominal frame a step.
    """

    _PATIENCE = SECOND // 10  # A frame that waits on this clock for longer is let go.

    def __init__(self, clock: GameClock, gate: Gate) -> None:
        self._clock = clock
        self._gate = gate
        self._lost = 0
        self._seen = (0, 0, 0)  # the time, frame and tick
        self._frame_began = 0

    def of(self, now: int) -> int:
        """Call it at least once a frame."""
        gate, (then, frame, tick) = self._gate, self._seen
        self._seen = (now, gate.frame, gate.tick)
        if gate.frame != frame:
            self._frame_began = now
        if gate.paused and not self._clock.driven:
            if now - self._frame_began < self._PATIENCE:
                self._lost += now - then
            self._lost -= (gate.tick - tick) * (self._clock.forced_dt or NOMINAL_FRAME)
        return now - self._lost
