"""`pygame.time` on game time."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from threading import get_ident
from typing import Any

from .._core.clock import SECOND, GameClock
from .adapter import Loop

_MS = SECOND // 1000
_MOST_AT_ONCE = 1_000  # events of one timer, after a long hitch


@dataclass
class _Timer:
    event: Any
    period: int
    due: int
    left: float


class PygameTime:
    def __init__(self, loop: Loop, pygame: Any) -> None:
        assert loop.clock is not None and loop.play_time is not None
        self._pygame = pygame
        self._clock = loop.clock
        self._play_time = loop.play_time
        self._loop = loop
        self.real_clock = pygame.time.Clock
        self._timers: dict[int, _Timer] = {}
        patches = loop.patches
        patches.wrap(pygame.time, "get_ticks", self._get_ticks)
        patches.wrap(pygame.time, "wait", self._wait)
        patches.wrap(pygame.time, "delay", self._wait)
        patches.wrap(pygame.time, "set_timer", self._set_timer)
        patches.set(pygame.sprite, "get_ticks", pygame.time.get_ticks)  # It was bound at import.
        # Clock can be neither changed nor subclassed.
        clock_type = type("Clock", (_Clock,), {"_time": self, "__module__": "pygame.time"})
        patches.set(pygame.time, "Clock", clock_type)
        if hasattr(pygame, "Clock"):
            patches.set(pygame, "Clock", clock_type)

    def now(self) -> int:
        return self._clock.show("Clock")

    def games_clock(self) -> GameClock | None:
        """None on another thread, whose waits are real and move nothing."""
        return self._clock if get_ident() == self._loop.thread else None

    def _get_ticks(self, original: object) -> int:
        clock = self.games_clock()
        return self._play_time.of(clock.read("get_ticks") if clock else self._clock.now()) // _MS

    def _wait(self, original: Any, milliseconds: int) -> Any:
        if (clock := self.games_clock()) is None or type(milliseconds) is not int:
            return original(milliseconds)
        clock.sleep(max(milliseconds, 0) * _MS)
        return max(milliseconds, 0)

    def _set_timer(self, original: Any, event: Any, millis: int, loops: int = 0) -> None:
        original(event, 0)  # For its checks of the event.
        if isinstance(event, int):
            event = self._pygame.event.Event(event)
        self._timers.pop(event.type, None)
        if (period := int(millis) * _MS) > 0:
            due = self._play_time.of(self._clock.show("set_timer")) + period
            self._timers[event.type] = _Timer(event, period, due, loops if loops > 0 else math.inf)

    def forget_timers(self) -> None:
        self._timers.clear()

    def is_idle(self) -> bool:
        return not self._timers and not self._loop.gates_itself()

    def fire_timers(self) -> int:
        """Post the events that are due. Returns the time, in milliseconds."""
        now = self._play_time.of(self._clock.show("timers") if self._timers else self._clock.now())
        for kind, timer in list(self._timers.items()):
            times = int(min((now - timer.due) // timer.period + 1, timer.left))
            if times > 0:
                for _ in range(min(times, _MOST_AT_ONCE)):
                    self._pygame.event.post(timer.event)
                timer.due += times * timer.period
                timer.left -= times
            if not timer.left:
                del self._timers[kind]
        return now // _MS


class _Clock:
    """Stands in for `pygame.time.Clock`."""

    _time: PygameTime

    def __init__(self) -> None:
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
        began = clock.show("Clock") if framerate else clock.read("Clock")
        if framerate > 0 and clock.hitch is None:
            clock.sleep(self._last + math.ceil(SECOND / framerate) - began)
        clock.has_waited |= framerate > 0
        last, self._last = self._last, (now := clock.show("Clock"))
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
