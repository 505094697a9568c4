"""Puts pyglet's loop for Apple silicon, `CocoaAlternateEventLoop`, on game time.

That loop never waits. Cocoa runs the program, and fires a timer at the interval that was given to
`pyglet.app.run`. Each firing calls what is due on pyglet's clock, so on a virtual clock nothing
would ever be. Here Cocoa's timer fires as often as it can, and the interval is a wait of ours.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..._core.loop.clock import NOMINAL_FRAME, SECOND, GameClock

_LONGEST_WAIT = 3 * NOMINAL_FRAME  # Cocoa delivers no input until a firing has returned.


class CocoaTimer:
    """The wrappers of `nsapp_start` and `nsapp_step`."""

    def __init__(
        self, clock: GameClock, app: Any, wait: Callable[[None, float | None], object]
    ) -> None:
        """`wait` is what the ordinary loop calls between two turns, with so many seconds."""
        self._clock = clock
        self._app = app
        self._wait = wait
        self._interval = self._due = 0

    def start(self, start: Callable[[float], None], interval: float) -> None:
        # One nanosecond over, or rounding would leave the redraw due but not yet called.
        self._interval = math.ceil(interval * SECOND) + 1 if interval else 0
        self._due = self._clock.now() + self._interval
        start(0)

    def fire(self, step: Callable[[], None]) -> None:
        seconds = self._seconds_to_wait()
        if seconds is not None and seconds * SECOND > _LONGEST_WAIT:
            self._clock.sleep(NOMINAL_FRAME)
            if self._interval:
                return
        else:
            self._wait(None, seconds)
            # Like Cocoa's timer, it does not make up for the firings that it has missed.
            self._due = self._clock.now() + self._interval
        step()

    def _seconds_to_wait(self) -> float | None:
        if self._interval:
            return max(self._due - self._clock.now(), 0) / SECOND
        seconds: float | None = self._app.event_loop.clock.get_sleep_time(True)
        return seconds
