"""`pygame.time` on game time."""

from __future__ import annotations

import math
from collections import deque
from threading import get_ident
from typing import Any, NoReturn

from ..._core.loop.clock import SECOND, GameClock
from ..base import Loop, is_version_1
from .timers import TimedEvents, Timers

_MS = SECOND // 1000


class PygameTime:
    """Replaces `get_ticks`, `wait`, `delay`, `set_timer` and `Clock`.

    As in SDL, `get_ticks` counts from the start of any part of pygame, and gives 0 until
    `pygame.init` or a use of time has started SDL's timer. `pygame.quit` undoes both.
    """

    def __init__(self, loop: Loop, pygame: Any, sounds: TimedEvents | None) -> None:
        assert loop.clock is not None and loop.play_time is not None
        self._pygame = pygame
        self._clock = loop.clock
        self._play_time = loop.play_time
        self._loop = loop
        self._is_version_1 = is_version_1(loop.tape)
        self.real_clock = pygame.time.Clock
        self.timers = Timers(pygame, loop.tape, sounds)
        self.is_counting = self._is_version_1
        self._began = 0 if self._is_version_1 else None
        patches = loop.patches
        patches.on_undo(self.timers.pending.clear)
        patches.wrap(pygame.time, "get_ticks", self._get_ticks)
        patches.wrap(pygame.time, "wait", self._wait)
        patches.wrap(pygame.time, "delay", self._wait)
        patches.wrap(pygame.time, "set_timer", self._set_timer)
        patches.set(pygame.sprite, "get_ticks", pygame.time.get_ticks)  # It was bound at import.
        # Clock can be neither changed nor subclassed.
        attributes = {
            "_time": self,
            "__module__": "pygame.time",
            "__doc__": self.real_clock.__doc__,
        }
        if self._is_version_1:
            clock_type = type("Clock", (_Clock,), attributes)
        else:
            clock_type = type("Clock", (_StrictClock,), attributes | {"__slots__": ()})
        patches.set(pygame.time, "Clock", clock_type)
        if hasattr(pygame, "Clock"):
            patches.set(pygame, "Clock", clock_type)

    def now(self) -> int:
        return self._clock.read_recorded("Clock")

    def games_clock(self) -> GameClock | None:
        """None on another thread, whose waits are real and move nothing."""
        return self._clock if get_ident() == self._loop.thread else None

    def note_init(self, *, counts: bool) -> None:
        """A part of pygame is starting, which `counts` if SDL's timer is in it."""
        if self._began is None:
            self._began = self._play_time.of(self._clock.read_recorded("init time"))
        self.is_counting |= counts

    def note_quit(self) -> None:
        """`pygame.quit` is about to run. It stops SDL only if `pygame.init` started it."""
        self.timers.pending.clear()
        if self._pygame.get_init() and not self._is_version_1:
            self.is_counting, self._began = False, None

    def _get_ticks(self, original: object) -> int:
        if not self.is_counting or (began := self._began) is None:
            return 0
        clock = self.games_clock()
        now = self._play_time.of(clock.read("get_ticks") if clock else self._clock.now())
        return (now - began) // _MS

    def _wait(self, original: Any, milliseconds: int) -> Any:
        if not self.is_counting:
            self.note_init(counts=milliseconds > 0 or original.__name__ == "wait")
        clock = self.games_clock()
        if clock is None or (self._is_version_1 and type(milliseconds) is not int):
            return original(milliseconds)
        clock.sleep((waited := int(max(milliseconds, 0))) * _MS)
        return waited

    def _set_timer(self, original: Any, event: Any, millis: int, loops: int = 0) -> None:
        original(event, 0)  # For its checks of the event.
        self.catch_up("set_timer")
        self.timers.cancel(event)
        if int(millis) > 0:
            self.note_init(counts=True)
            now = self._play_time.of(self._clock.read_recorded("set_timer"))
            self.timers.start(event, int(millis), loops, now)

    def is_idle(self) -> bool:
        return not self.timers.is_pending() and not self._loop.gates_itself()

    def fire_timers(self) -> int:
        """Post the events that are due, before the game polls. Returns the time in ms."""
        if self.timers.is_pending():
            self.timers.fire(now := self._play_time.of(self._clock.read_recorded("timers")))
        else:
            now = self._play_time.of(self._clock.now())
        return now // _MS

    def catch_up(self, call: str) -> None:
        """Post the events that are due, before another call that bears on the queue."""
        if self.timers.is_pending() and not self._is_version_1 and (clock := self.games_clock()):
            self.timers.fire(self._play_time.of(clock.read_recorded(f"timers at {call}")))


class _Clock:
    """Stands in for `pygame.time.Clock`."""

    __slots__ = ("_elapsed", "_frames", "_last", "_own_thread", "_turn")
    _time: PygameTime

    def __init__(self) -> None:
        self._time.note_init(counts=True)
        self._last = self._time.now()
        self._elapsed = 0
        self._turn = 0, 0  # when the last frame began, and when its work was done
        self._frames: deque[int] = deque(maxlen=10)
        self._own_thread: Any = None

    def tick(self, framerate: float = 0) -> int:
        if (clock := self._time.games_clock()) is None:
            self._own_thread = self._own_thread or self._time.real_clock()
            self._elapsed = int(self._own_thread.tick(framerate))
            return self._elapsed
        began = clock.read_recorded("Clock") if framerate else clock.read("Clock")
        if framerate > 0 and clock.forced_frame_ns is None:
            clock.sleep(self._last + math.ceil(SECOND / framerate) - began)
        if framerate > 0:
            clock.note_frame_limit()
        last, self._last = self._last, (now := clock.read_recorded("Clock"))
        self._turn = last, began
        self._elapsed = now // _MS - last // _MS
        self._frames.append(now - last)
        return self._elapsed

    tick_busy_loop = tick

    def get_time(self) -> int:
        return self._elapsed

    def get_rawtime(self) -> int:
        return self._turn[1] // _MS - self._turn[0] // _MS

    def get_fps(self) -> float:
        total = sum(self._frames)
        return round(len(self._frames) * SECOND / total, 3) if total else 0.0

    def __repr__(self) -> str:
        return f"<Clock(fps={self.get_fps():.2f})>"


class _StrictClock(_Clock):
    """A `_Clock` that refuses what pygame's refuses."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if _StrictClock not in cls.__bases__:
            raise TypeError("type 'pygame.time.Clock' is not an acceptable base type")

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle 'pygame.time.Clock' object")

    def tick(self, framerate: Any = 0, /) -> int:
        if (kind := type(framerate)) is not int and kind is not float:
            if not hasattr(kind, "__float__") and not hasattr(kind, "__index__"):
                raise TypeError(f"must be real number, not {kind.__name__}")
            framerate = float(framerate)
        if framerate and not self._time.is_counting:
            self._time.note_init(counts=True)
        return _Clock.tick(self, framerate)

    tick_busy_loop = tick  # type: ignore[assignment]
