"""What a run has done that no sandbox can contain, when it did it, and what that has left open."""

from __future__ import annotations

import contextlib
import os
from collections import deque
from collections.abc import Callable

from .._protocol.limits import MAX_EFFECTS
from .files.audit import SideEffect
from .files.databases import DBM_EVENT, SQLITE_EVENT
from .tape.records import Effect

_MOST_TIMES = 10_000


class SideEffects:
    """The side effects of one run. A tape names only the first of each, and this knows the rest."""

    def __init__(self, record: Callable[[Effect], None]) -> None:
        self._record = record
        #: The first of each, as on the tape.
        self.first: list[Effect] = []
        self._times: deque[tuple[int, Effect]] = deque(maxlen=_MOST_TIMES)  # each with its segment
        #: The inodes of the sockets that it has used.
        self.sockets: set[int] = set()
        self.has_bound_a_socket = self.has_started_a_process = False

    def note_what_it_opens(self, happening: SideEffect) -> None:
        event, args, _ = happening
        if event.startswith("socket."):
            self.has_bound_a_socket |= event == "socket.bind"
            with contextlib.suppress(OSError, AttributeError):
                self.sockets.add(os.fstat(args[0].fileno()).st_ino)
        elif event not in (SQLITE_EVENT, DBM_EVENT):
            self.has_started_a_process = True

    def note(self, effect: Effect, segment: int) -> bool:
        """Returns whether it is the first of its kind."""
        if (segment, effect) != next(reversed(self._times), None):
            self._times.append((segment, effect))
        return self.add(effect)

    def add(self, effect: Effect) -> bool:
        """One from a tape. Returns whether it is new."""
        if is_new := len(self.first) < MAX_EFFECTS and all(
            effect.what != x.what for x in self.first
        ):
            self.first.append(effect)
            self._record(effect)
        return is_new

    def last_segment(self) -> int:
        """The last in which there was one, or -1."""
        return self._times[-1][0] if self._times else -1

    def between(self, start: tuple[int, int] | None, last_tick: float) -> list[Effect]:
        """The first of each kind in a span. `start` is its tick and its segment, if it has one."""
        tick, segment = start or (-1, 0)
        found = [x for x in self.first.copy() if x.tick > tick]
        found += [x for at, x in self._times.copy() if at >= segment]
        by_text = {x.what: x for x in sorted(found, key=lambda x: -x.tick) if x.tick <= last_tick}
        return sorted(by_text.values(), key=lambda x: x.tick)[:MAX_EFFECTS]
