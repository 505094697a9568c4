"""The timers of `pygame.time.set_timer`, on game time.

No thread posts their events. Those that are due are posted before each call that could tell.
"""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Protocol

from ..._core.loop.clock import SECOND
from ..._core.loop.tape_hooks import Tape
from ..base import is_version_1

_MS = SECOND // 1000
_QUEUE_SIZE = 2**16 - 1  # SDL's
_MOST_AT_ONCE_IN_VERSION_1 = 1_000


@dataclass
class _Timer:
    """One call of `set_timer` that has firings left. Times are nanoseconds of play time."""

    #: Or just its type, in which case each firing makes a new one.
    event: Any
    period: int
    due: int
    left: float


class TimedEvents(Protocol):
    """Something else whose events fall due by game time."""

    def is_pending(self) -> bool:
        """Whether it needs to hear of the time."""

    def take_due(self, now: int) -> list[tuple[int, Any]]:
        """Its events up to `now`, each after the moment at which it fell due."""


class Timers:
    """The game's pending timers, of which each type of event has at most one."""

    def __init__(self, pygame: Any, tape: Tape | None, others: TimedEvents | None) -> None:
        """The events of `others` are posted in turn with the timers' own."""
        self._pygame = pygame
        self._others = others
        self._is_version_1 = is_version_1(tape)
        #: By the type of their event.
        self.pending: dict[int, _Timer] = {}
        #: To be set to one that the tape sees, so that these count as the game's own events.
        self.post = pygame.event.post

    def is_pending(self) -> bool:
        return bool(self.pending) or (self._others is not None and self._others.is_pending())

    def cancel(self, event: Any) -> None:
        self.pending.pop(_type_of(event), None)

    def start(self, event: Any, millis: int, loops: int, now: int) -> None:
        if self._is_version_1 and isinstance(event, int):
            event = self._pygame.event.Event(event)
        period, left = millis * _MS, loops if loops > 0 else math.inf
        self.pending[_type_of(event)] = _Timer(event, period, now + period, left)

    def fire(self, now: int) -> None:
        """Post the events that are due, in the order in which they fell due."""
        most = _MOST_AT_ONCE_IN_VERSION_1 if self._is_version_1 else _QUEUE_SIZE
        firings = self._others.take_due(now) if self._others else []
        for kind, timer in list(self.pending.items()):
            if (times := int(min((now - timer.due) // timer.period + 1, timer.left))) <= 0:
                continue
            if self._pygame.display.get_init():
                moments = range(timer.due, now + 1, timer.period)[: min(times, most)]
                firings += ((moment, timer.event) for moment in moments)
                timer.due += times * timer.period
                timer.left -= times
            else:  # pygame drops a timer that fires while there is no queue.
                timer.left = 0
            if not timer.left:
                self.pending.pop(kind, None)
        if firings:
            self._post_all(firings if self._is_version_1 else sorted(firings, key=itemgetter(0)))

    def _post_all(self, firings: list[tuple[int, Any]]) -> None:
        with contextlib.suppress(self._pygame.error):  # A full queue loses the rest.
            for _, event in firings:
                self.post(self._pygame.event.Event(event) if isinstance(event, int) else event)


def _type_of(event: Any) -> int:
    return int(event if isinstance(event, int) else event.type)
