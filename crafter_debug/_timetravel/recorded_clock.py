"""Passes the game clock's readings through a tape."""

from __future__ import annotations

from .._core.loop.clock import GameClock, PlayTime
from .._core.loop.tape_hooks import Tape

# A game that spins on a flowing clock would fill the tape with thousands of readings a frame.
# Past this many, time creeps evenly, which takes no room, and catches up once a millisecond.
_EXACT_READINGS = 32
_CREEP, _MOST_LAG = 100, 1_000_000


class RecordedClock:
    """A reading is recorded as the time since its source's last one in the stretch.

    Each source has its own, so that a reading which an edit adds or removes upsets no other.
    """

    def __init__(self, tape: Tape, clock: GameClock, play_time: PlayTime) -> None:
        self._tape = tape
        self._clock = clock
        self._stopped_at = self._latest = 0
        self._told: dict[str, int] = {}
        self._readings = 0
        clock.on_read = self._on_read
        clock.replaying = tape.replaying
        play_time.on_read = lambda lost: tape.read("time paused", lambda: lost, sticky=True)
        tape.on_live.append(lambda: setattr(clock, "replaying", False))

    def _on_read(self, source: str, now: int) -> int:
        tape = self._tape
        if not tape.is_games():
            return now
        self._readings += 1
        if self._readings > _EXACT_READINGS and not self._clock.is_virtual():
            now = self._latest + _CREEP if now - self._latest < _MOST_LAG else now
        before = self._told.get(source, self._stopped_at)
        self._told[source] = self._latest = now = before + tape.read(source, lambda: now - before)
        if tape.replaying:
            self._clock.set(now)
        return now

    def stop(self, taped: int | None, *, paced: bool) -> int:
        """Returns how long the stretch has lasted, which is `taped` if that is given."""
        clock = self._clock
        if taped is None:
            duration = max(clock.now() - self._stopped_at, 0)
        else:
            if paced:
                clock.keep_pace(taped)
            clock.set(self._stopped_at + (duration := taped))
        self._stopped_at = self._latest = self._stopped_at + duration
        self._readings = 0
        self._told.clear()
        return duration
