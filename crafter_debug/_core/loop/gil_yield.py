"""Lets our threads have the GIL in a host that never sleeps.

Python takes the GIL from a thread only once it has held it for 5 ms on end. A loop with no frame
limiter lets go of it more often than that, in `flip` say, but has it back before a waiting thread
has woken. That thread can wait for 20 s and more.
"""

from __future__ import annotations

from collections.abc import Callable
from time import sleep

# Seconds: of a nap, and until the next.
_USUAL, _FOR_THE_WORKER = (0.0001, 0.02), (0.0005, 0.005)
_SLEEPLESS = 0.75  # of the time on the processor


class GilYielder:
    """Makes a busy loop sleep for a moment now and then. Only the owning thread uses it."""

    def __init__(
        self, backlog: Callable[[], int], processor_time: Callable[[float], float]
    ) -> None:
        self._processor_time = processor_time
        self._backlog = backlog
        self._then = self._busy = 0.0

    def maybe_yield(self, now: float) -> float:
        """Returns when the next is due."""
        nap, period = _FOR_THE_WORKER if self._backlog() else _USUAL
        busy = self._processor_time(now)
        if busy - self._busy > _SLEEPLESS * (now - self._then):
            sleep(nap)
        self._then, self._busy = now, busy
        return now + period
