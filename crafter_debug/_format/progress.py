"""How far a long request has got and how long it has left, as every front end shows it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NamedTuple

_WINDOW = 5.0  # seconds over which the pace is measured
_LEAST_SPAN = 0.25


class Estimate(NamedTuple):
    """The ticks that are `done` of a `total`, and the same in words with the time left."""

    done: int
    total: int
    text: str

    def percent(self) -> int:
        return min(100 * self.done // max(self.total, 1), 100)


class ProgressMeter:
    """Works out one request's time left from the recent pace of its progress items."""

    def __init__(self, may_end_early: bool, clock: Callable[[], float] = monotonic) -> None:
        self._bound = "at most" if may_end_early else "about"
        self._clock = clock
        self._samples: deque[tuple[float, int]] = deque()

    @classmethod
    def of_request(cls, op: str, params: Mapping[str, Any]) -> ProgressMeter:
        return cls(may_end_early=op == "why" or params.get("until") is not None)

    def take(self, item: Mapping[str, int]) -> Estimate:
        done, total = item["ticks"], item["of"]
        text = f"{done}/{total} ticks"
        if (pace := self._pace(done)) and done < total:
            text += f", {self._bound} {duration((total - done) / pace)} left"
        return Estimate(done, total, text)

    def _pace(self, done: int) -> float | None:
        """In ticks a second."""
        now, samples = self._clock(), self._samples
        # At 0 the game is still loading, and a count that falls belongs to another run of it.
        if samples and not 0 < samples[-1][1] <= done:
            samples.clear()
        samples.append((now, done))
        while len(samples) > 2 and now - samples[1][0] >= _WINDOW:
            samples.popleft()
        then, done_then = samples[0]
        return (done - done_then) / (now - then) if now - then >= _LEAST_SPAN else None


def duration(seconds: float) -> str:
    """Rounded up, to the second or from an hour on to the minute."""
    whole = math.ceil(seconds)
    if whole < 60:
        return f"{whole} s"
    if whole < 3600:
        return f"{whole // 60} min {whole % 60} s"
    hours, minutes = divmod(math.ceil(whole / 60), 60)
    return f"{hours} h {minutes} min"
