"""Tells a difference that passes, such as the length of a loading bar, from a divergence.

A thread runs at its own pace in a replay, so what it writes may show on other ticks than it did. A
difference that begins while a thread is alive is therefore *open* at first. If the run agrees with
its tape again before anybody has looked at the game, the difference has passed. Otherwise it is a
divergence, from the tick on which it began.
"""

from __future__ import annotations

from .._format.rendering import count
from .replayer import Divergence

_TICKS_AFTER_THREADS = 120  # for the game to take a loading screen down
_MOST_TICKS = 3_600


class PassingDifferences:
    """The open difference of one replay, if it has one, and those that have passed."""

    def __init__(self) -> None:
        self.open: Divergence | None = None
        self._first_passed: Divergence | None = None
        self._ticks = self._last_tick = 0  # of all that have passed
        self._thread_tick: int | None = None
        self._thread_spans: list[range] = []  # the ticks at whose end a thread was alive

    def forget(self) -> None:
        """In a woken checkpoint, whose own past is what counts from now on."""
        self._first_passed, self._ticks = None, 0

    def note_thread(self, tick: int) -> None:
        """A thread of the game's was alive in this tick, on the tape or in the replay."""
        spans, first = self._thread_spans, tick
        if self._thread_tick is not None and tick <= self._thread_tick + 1:
            first = spans.pop().start
        spans.append(range(first, tick))
        self._thread_tick = tick

    def span_of_ended_threads(self, first: int, last: int, now: int) -> range | None:
        """The last row of ticks with a thread alive that these ticks touch. Any thread may ask.

        A thread that is still alive is left out, or a game with a pool could be asked little.
        """
        spans = reversed(self._thread_spans.copy())
        return next((x for x in spans if x and x.start <= last and first < x.stop < now), None)

    def has_thread_at(self, tick: int) -> bool:
        """Of the present tick."""
        return self._thread_tick == tick

    def may_pass(self, found: Divergence) -> bool:
        """Notes that the run differs at this sync point."""
        self.open = self.open or found
        if self._thread_tick is None or self.open.tick > self._thread_tick + 1:
            return False
        latest = min(self._thread_tick + _TICKS_AFTER_THREADS, self.open.tick + _MOST_TICKS)
        return found.tick <= latest

    def note_agreement(self, tick: int) -> None:
        if self.open is not None:
            self._ticks, self._last_tick = self._ticks + tick - self.open.tick, tick
            self._first_passed, self.open = self._first_passed or self.open, None

    def describe(self) -> str | None:
        if (first := self._first_passed) is None:
            return None
        return (
            f"While a thread of the game's was alive, the run differed from the tape on "
            f"{count(self._ticks, 'tick')}, first at tick {first.tick}: {first.what}. "
            f"From tick {self._last_tick} on it agreed again."
        )
