"""Times Python's garbage collections."""

from __future__ import annotations

import contextlib
import functools
import gc
from collections import deque
from time import perf_counter

_MOST_STAMPS = 100_000  # They also gather while the game is paused.


class CollectionTimer:
    """Notes when each collection starts and stops, on whichever thread. All hold up the game."""

    def __init__(self) -> None:
        self._starts: deque[float] = deque(maxlen=_MOST_STAMPS)
        #: Not empty if there is something to `take`.
        self.stops: deque[float] = deque(maxlen=_MOST_STAMPS)
        # The callback runs no Python code. A signal's handler could run in such code, and the
        # collector would swallow its KeyboardInterrupt. Called with a phase, it gets the
        # attribute of that name, which reads the clock.
        phases = {"start": _stamping(self._starts), "stop": _stamping(self.stops)}
        self._callback = functools.partial(getattr, type("Phases", (), phases)())

    def start(self) -> None:
        gc.callbacks.append(self._callback)

    def stop(self) -> None:
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(self._callback)

    def take(self, since: float) -> float:
        """The seconds of those that began after that moment. Each is counted only once."""
        seconds, starts, stops = 0.0, self._starts, self.stops
        while stops:
            stopped = started = stops.popleft()
            while starts and starts[0] <= stopped:
                started = starts.popleft()
            if started >= since:
                seconds += stopped - started
        return seconds


def _stamping(stamps: deque[float]) -> property:
    return property(functools.partial(next, map(stamps.append, iter(perf_counter, None))))
