"""Game time: what an unmodified game reads in place of the real clock.

It *flows* with real time, at `speed`, while a game in a window runs. Otherwise it is *virtual*:
it moves only by what the game waits for, so that a run is the same on every machine. A virtual
clock keeps a running game to its normal pace, and skips the waits of a step.

A loop with no engine has no frames to measure virtual time by, so its clock always flows.

In a replay, the tape says what each read gives and how long each frame lasts.

Only the game's thread moves it. Any thread may read it or call `set_speed`.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from time import perf_counter, sleep

from ..gate import Gate
from ..profiling.work_timer import WorkTimer

SECOND = 10**9  # Times are integers of nanoseconds, so that they add up exactly.
#: What a frame lasts if the game does not say.
NOMINAL_FRAME = math.ceil(SECOND / 60)

#: Waits up to that many real seconds. True if something came up that ends the game's wait.
Waiter = Callable[[float], bool]

_MANY_SLEEPS = 20
_SLICE = 0.05  # A slowed game must still notice a pause.
_MAX_LAG = 0.1  # A game that falls further behind its pace does not try to catch up.
# A game that waits by reading the time in a loop must get on. Reads are free at first, then
# cost what they really do, and once only such a loop can explain their number, much more.
_FREE_READS, _FAIR_READS = 1_000, 20_000
_FAIR_READ, _SPIN_READ = 1_000, 100_000


def _real_sleep(seconds: float) -> bool:
    if seconds > 0:
        sleep(seconds)
    return False


class GameClock:
    """The time that a game is told, and its waits. It stands still at a sync point."""

    def __init__(
        self, gate: Gate, timer: WorkTimer, *, always_virtual: bool, has_engine: bool = True
    ) -> None:
        self._gate = gate
        self._wait = timer.leave_out
        self._run_state = gate.run_state
        #: Whether time is virtual even while the game runs freely: it is headless, or has a seed.
        self.always_virtual = always_virtual
        self._has_engine = has_engine
        self.speed = 1.0
        #: What each tick lasts instead of its nominal frame, during a `step` with `dt`.
        self.forced_dt: int | None = None
        #: What this tick was forced to last.
        self.forced_frame_ns: int | None = None
        self._on_read: Callable[[str, int], int] = lambda source, now: now
        self._is_replaying = False
        self.held = False
        self.reads = 0
        self.has_waited = False  # in this frame
        # The time at a real moment, and its rate since. One tuple, for other threads' sake.
        self._anchor = (0, perf_counter(), 0.0 if self.is_virtual() else 1.0)
        self._credit = 0  # what a forced frame has already taken of this frame's waits
        self._sleeps = 0
        self._waited = 0  # in this frame
        self._taken = 0  # of the next frame's waits, by the debugger's own work
        self._frame_began = 0
        self._due = perf_counter()

    def add_engine(self, *, always_virtual: bool) -> None:
        """The game has imported an engine, perhaps long after its loop began."""
        self.always_virtual, self._has_engine = always_virtual, True
        self._steer()

    def record_with(self, on_read: Callable[[str, int], int], *, replaying: bool) -> None:
        """`on_read` takes who reads the time and what it is, and gives what they are told."""
        self._on_read, self._is_replaying = on_read, replaying

    def replay_from(self, now: int) -> None:
        """At a sync point: a tape takes over."""
        self._is_replaying, self.forced_dt, self._taken = True, None, 0
        self.set(now)

    def go_live(self) -> None:
        """The replay is over, so the game's waits count again."""
        self._is_replaying = False

    def now(self) -> int:
        base, moment, rate = self._anchor
        return base + int((perf_counter() - moment) * rate * SECOND) if rate else base

    def read_recorded(self, source: str) -> int:
        """`now`, for whatever the game's course may depend on."""
        return self._on_read(source, self.now())

    def read(self, source: str) -> int:
        """`read_recorded`, for the game's own code, which may be spinning on it."""
        self.reads += 1
        if self.reads > _FREE_READS and not self._anchor[2]:
            duration = _FAIR_READ if self.reads <= _FAIR_READS else _SPIN_READ
            self._steer(duration)
            self._due += duration / SECOND / self._rate()
        return self._on_read(source, self.now())

    def set(self, now: int) -> None:
        self._anchor = (now, 0.0, 0.0)

    def note_real_wait(self, duration: int) -> None:
        """The game has waited that long without this clock, which a virtual one has missed."""
        if not self.held and not self._anchor[2]:
            self._steer(duration)

    def keep_pace(self, duration: int) -> None:
        """Let as much real time pass as a frame of that length is due."""
        self._sleep_virtually(duration, _real_sleep)

    def is_virtual(self) -> bool:
        return self.always_virtual or self._is_replaying or self._skips_waits()

    def _skips_waits(self) -> bool:
        if not (self._has_engine or self._is_replaying):
            return False
        if self._run_state.paused:
            return self._gate.gated_by_engine() or self._gate.step_budget is not None
        return self.speed == math.inf

    def _rate(self) -> float:
        return self.speed if self.speed < math.inf else 1.0

    def _steer(self, jump: int = 0) -> None:
        base, _, rate = self._anchor
        base = (self.now() if rate else base) + jump
        if self.held or self.is_virtual():
            self._anchor = (base, 0.0, 0.0)
        else:
            self._anchor = (base, perf_counter(), self._rate())

    def sleep(self, duration: int, waiter: Waiter | None = None, *, for_real: bool = False) -> None:
        """The game waits. `waiter` is called at least once.

        A wait `for_real` is for something outside the game, so not even a step skips it.
        """
        if self.held:  # It is a command or an expression, which lives in real time.
            (waiter or _real_sleep)(duration / SECOND)
            return
        if duration > 0:
            self.has_waited, self.reads = True, 0
            self._sleeps += 1
            self._waited += duration
        if self._credit or duration < 0:
            paid = min(duration, self._credit)
            self._credit -= max(paid, 0)
            duration -= paid
        # A game that sleeps again and again within one frame is polling a thread or a sound.
        for_real |= self._sleeps > _MANY_SLEEPS and self.now() - self._frame_began > SECOND
        if self._is_replaying and not for_real:
            if waiter is None or not waiter(0):
                self.set(self.now() + duration)
            return
        if not self.is_virtual():
            duration = self._sleep_flowing(duration, waiter or _real_sleep)
            if not duration:
                return
        if waiter is None or not waiter(0):
            self._sleep_virtually(duration, waiter or _real_sleep, for_real)

    def _sleep_flowing(self, duration: int, waiter: Waiter) -> int:
        """Returns what is left of it, if the clock turns virtual meanwhile."""
        self._steer()
        end = self.now() + duration
        while not self._wait(waiter, min(max(end - self.now(), 0) / SECOND / self._rate(), _SLICE)):
            self._steer()
            if (left := end - self.now()) <= 0 or self.is_virtual():
                return max(left, 0)
        return 0

    def _sleep_virtually(self, duration: int, waiter: Waiter, for_real: bool = False) -> None:
        if for_real or not self._skips_waits():
            if perf_counter() - self._due > _MAX_LAG:
                self._due = perf_counter()
            self._due += duration / SECOND / self._rate()
            while (for_real or not self._skips_waits()) and (
                left := self._due - perf_counter()
            ) > 0:
                if self._wait(waiter, min(left, _SLICE)):
                    early = int((self._due - perf_counter()) * self._rate() * SECOND)
                    duration -= min(max(early, 0), duration)
                    break
            self._due = min(self._due, perf_counter())
        else:
            self._due = 0.0
        self._steer(duration)

    def set_speed(self, speed: float) -> None:
        """As a multiple of real time. Any thread may call it."""
        self.speed = speed

    def note_frame_limit(self) -> None:
        """The game has asked for a frame rate, which counts as a wait even if none was due."""
        self.has_waited = True

    def take_from_wait(self, duration: int) -> None:
        """Our work at this sync point took that long. The next frame sleeps less, if it can."""
        self._taken = 0 if self.is_virtual() else min(duration, self._waited)

    def forget_reads(self) -> None:
        """Those so far are no sign of a loop that spins on the clock."""
        self.reads = 0

    def hold(self) -> None:
        """The frame is over, and time stands still until `release`."""
        self.held, self.reads = True, 0
        if self._anchor[2]:
            self._steer()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Time stands still in the middle of a frame."""
        was_held, reads = self.held, self.reads
        self.hold()
        try:
            yield
        finally:
            self.held, self.reads = was_held, reads
            self._steer()

    def release(self) -> None:
        """The next frame begins. One in which the game did not wait has lasted a nominal one."""
        self.held = False
        self.forced_frame_ns = forced_frame_ns = self.forced_dt
        self._credit = forced_frame_ns or 0
        skips_waits = self._skips_waits()
        if (
            self._is_replaying
            or forced_frame_ns is not None
            or not (skips_waits or self.always_virtual)
        ):
            self._steer(self._taken if forced_frame_ns is None else forced_frame_ns)
        elif not self.has_waited or not skips_waits:
            lasted = NOMINAL_FRAME if self.has_waited else self.now() - self._frame_began
            self._sleep_virtually(max(NOMINAL_FRAME - lasted, 0), _real_sleep)
        self._begin_frame()

    def begin_turn(self) -> None:
        """A loop that gates itself leaves a sync point. With no engine, that begins a frame."""
        if not self._has_engine and not self.held:
            self._steer()
            self._begin_frame()

    def _begin_frame(self) -> None:
        self.reads = self._sleeps = self._waited = self._taken = 0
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
        self._on_read: Callable[[int], int] = lambda lost: lost
        self._seen: tuple[int, int, int] | None = None  # the time, frame and tick
        self._frame_began = 0

    def record_with(self, on_read: Callable[[int], int]) -> None:
        """`on_read` takes the time lost to pauses, and gives what it counts as."""
        self._on_read = on_read

    def of(self, now: int) -> int:
        """While the host gates itself, call it at least once a frame."""
        if self._gate.gated_by_engine():
            self._seen = None
            return now - self._lost
        gate = self._gate
        then, frame, tick = self._seen or (now, -1, gate.tick)
        self._seen = (now, gate.frame, gate.tick)
        if gate.frame != frame:
            self._frame_began = now
        if gate.run_state.paused:
            if now - self._frame_began < self._PATIENCE:
                self._lost += now - then
            self._lost -= (gate.tick - tick) * NOMINAL_FRAME
        self._lost = self._on_read(self._lost)
        return now - self._lost
