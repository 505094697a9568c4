"""Passes what the game reads from its clock through a tape."""

from __future__ import annotations

from .._core.loop.clock import GameClock, PlayTime
from .._core.loop.tape_hooks import Tape

# A game that spins on a flowing clock would fill the tape with thousands of reads a frame.
# Past this many, time creeps evenly, which takes no room, and catches up once a millisecond.
_EXACT_READS = 32
_CREEP, _MOST_LAG = 100, 1_000_000


class RecordedClock:
    """Records and replays game time. A value is the time since its source's last in the segment.

    Each source has its own, so that a read which an edit of the code adds or removes upsets no
    other.
    """

    def __init__(self, tape: Tape, clock: GameClock, play_time: PlayTime) -> None:
        self._tape = tape
        self._clock = clock
        self._synced_at = self._latest = 0
        self._told: dict[str, int] = {}
        self._reads = 0
        clock.record_with(self._on_read, replaying=tape.replaying)
        play_time.record_with(lambda lost: tape.read("time paused", lambda: lost, sticky=True))
        tape.on_live.append(clock.go_live)

    def replay_from_here(self) -> None:
        self._clock.replay_from(self._synced_at)

    def _on_read(self, source: str, now: int) -> int:
        tape = self._tape
        if not tape.is_games():
            return now
        self._reads += 1
        if self._reads > _EXACT_READS and not self._clock.is_virtual():
            now = self._latest + _CREEP if now - self._latest < _MOST_LAG else now
        before = self._told.get(source, self._synced_at)
        self._told[source] = self._latest = now = before + tape.read(source, lambda: now - before)
        if tape.replaying:
            self._clock.set(now)
        return now

    def end_segment(self, taped: int | None, *, paced: bool) -> int:
        """Returns how long the segment has lasted, which is `taped` if that is given."""
        clock = self._clock
        if taped is None:
            duration = max(clock.now() - self._synced_at, 0)
        else:
            if paced:
                clock.keep_pace(taped)
            clock.set(self._synced_at + (duration := taped))
        self._synced_at = self._latest = self._synced_at + duration
        self._reads = 0
        self._told.clear()
        return duration
