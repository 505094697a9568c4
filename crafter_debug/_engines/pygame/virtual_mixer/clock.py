"""The time by which sounds end, and the events of those that have."""

from __future__ import annotations

import threading
from collections.abc import Callable
from inspect import unwrap
from time import perf_counter_ns, thread_time_ns
from typing import Any, NamedTuple, TypeVar

from ...._core.loop.clock import SECOND
from ...base import Loop

T = TypeVar("T", bool, int)

MS = SECOND // 1000
# A thread that keeps asking whether a sound is over, and is idle in between, is waiting for it.
# One that asks very often between two idle times has only been put aside by a busy machine.
_MANY_WAITS, _LONG_WAIT, _MOST_QUESTIONS = 10, SECOND, 50
_SHORTEST_WAIT, _IDLE_SHARE = MS // 2, 8


class _End(NamedTuple):
    """An end event that has not been posted yet."""

    moment: int
    event: Any
    #: Whether its moment depends on more than game time, so that a tape must hold the event.
    is_irregular: bool


class _RealWaits(threading.local):
    """One thread's waits in real time between its questions, since game time last moved."""

    #: At its last question. None if the debugger has held the game since.
    game_time: int | None = None
    asked_at = worked = questions = count = total = 0

    def add(self, game_time: int, *, even_if_busy: bool) -> int:
        """How much longer it has waited, once there is no doubt that it waits. Otherwise 0."""
        now, worked = perf_counter_ns(), thread_time_ns()
        gap, work = now - self.asked_at, worked - self.worked
        self.asked_at, self.worked = now, worked
        self.questions += 1
        if game_time != self.game_time or self.questions > _MOST_QUESTIONS:
            self.questions = self.count = self.total = 0
        elif even_if_busy or gap >= max(_SHORTEST_WAIT, work * _IDLE_SHARE):
            had_waited = self.is_waiting()
            self.questions, self.count, self.total = 0, self.count + 1, self.total + gap
            if self.is_waiting():
                return gap if had_waited else self.total
        return 0

    def is_waiting(self) -> bool:
        return self.count >= _MANY_WAITS and self.total >= _LONG_WAIT


class MixerClock:
    """Play time, in nanoseconds, as the mixer reads it. Any thread may use it."""

    def __init__(self, loop: Loop, pygame: Any) -> None:
        assert loop.clock is not None and loop.play_time is not None
        self._loop = loop
        self._clock = loop.clock
        self._play_time = loop.play_time
        self._pygame = pygame
        self._waits = _RealWaits()
        self._has_been_irregular = False
        self._ends: list[_End] = []

    def is_games_thread(self) -> bool:
        return threading.get_ident() == self._loop.thread

    def is_fast_forwarding(self) -> bool:
        return self._loop.tape is not None and self._loop.tape.fast_forwarding

    def now(self) -> int:
        return self._play_time.of(self._clock.read_recorded("mixer"))

    def now_for_a_question(self) -> tuple[int, bool]:
        """The time, and whether the caller is stuck. A loop that asks and asks must get on.

        The game's thread moves game time by its waits, of whatever kind. Another thread is stuck if
        it keeps asking while game time stands still. The game may be waiting for that thread, which
        must then be answered by the real clock.
        """
        clock, waits = self._clock, self._waits
        waited = waits.add(clock.now(), even_if_busy=not self.is_games_thread())
        if clock.held or not self.is_games_thread():
            now, is_stuck = self.now(), waits.is_waiting()
        else:
            if waited:
                clock.note_real_wait(waited)
            now, is_stuck = self._play_time.of(clock.read("mixer")), False
        waits.game_time = None if clock.held else clock.now()
        return now, is_stuck

    def note_held(self) -> None:
        """The game's thread is held, perhaps at a line, which is no wait of its own."""
        self._waits.game_time = None

    def sleep_until(self, moment: int) -> None:
        """Only the game's thread can wait for game time."""
        if self.is_games_thread() and not self._clock.held:
            self._clock.sleep(moment - self.now())

    def note_change(self, *, is_regular: bool = True) -> bool:
        """Whether the caller's change is irregular: a replay may make it at another moment."""
        is_irregular = not (is_regular and self.is_games_thread())
        self._has_been_irregular |= is_irregular
        return is_irregular

    def answer(self, source: str, value: T) -> T:
        """What the game is told. After an irregular change, that is on the tape."""
        if (tape := self._loop.tape) is None:
            return value
        taped = tape.read(source, lambda: value if self._has_been_irregular else None)
        return value if taped is None else taped

    def note_end(self, moment: int, kind: int, is_irregular: bool, **attributes: int) -> None:
        pygame = self._pygame
        if 0 < kind < pygame.NUMEVENTS and pygame.display.get_init():
            self._ends.append(_End(moment, pygame.event.Event(kind, attributes), is_irregular))

    def take_ends(self) -> list[tuple[int, Any]]:
        """Those to post as the game's own events, each after its moment. It posts the others."""
        ends, self._ends = sorted(self._ends, key=lambda end: end.moment), []
        if not self._pygame.display.get_init():
            return []
        for end in ends:
            if end.is_irregular:
                unwrap(self._pygame.event.post)(end.event)
        return [(end.moment, end.event) for end in ends if not end.is_irregular]


#: Takes the time, pygame's own function, and the arguments of the game's call.
Handler = Callable[..., Any]
