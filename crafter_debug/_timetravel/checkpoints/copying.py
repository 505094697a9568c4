"""Estimates what a checkpoint costs the tick after it.

After a fork, the system copies each page of memory as the game first writes to it. That can make a
tick of 2 ms last 20. The number of page faults is known exactly, but not their time.
"""

from __future__ import annotations

import mmap
import resource
from time import perf_counter

_PAGES = 15
# On real games, a fault of the game's took 0.7 to 2.1 times as long as one of ours. Too much is
# the better guess, since the result is never less than the ticks before took.
_MARGIN = 2


class CopyingCost:
    """Counts the game's page faults, and times a few of its own. For the game's thread."""

    def __init__(self) -> None:
        self._pages = bytearray(b"\1" * _PAGES * mmap.PAGESIZE)
        self._each = 0.0
        self._faults = 0

    def calibrate(self) -> None:
        """Call after a fork."""
        times = []
        for at in range(0, len(self._pages), mmap.PAGESIZE):
            began = perf_counter()
            self._pages[at] = 1
            times.append(perf_counter() - began)
        self._each = _MARGIN * sorted(times)[_PAGES // 2]

    def begin(self) -> None:
        self._faults = _faults()

    def seconds(self) -> float:
        """Since `begin`."""
        return (_faults() - self._faults) * self._each


def _faults() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
