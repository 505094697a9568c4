"""The events of a tick, which are the same for a frame hook and for a loop that gates itself.

Between two ticks the game comes to a *sync point*: a place where the debugger may hold it. That is
the engine's frame hook, or a call that the game's own loop makes to `pump`, `advance` or
`take_steps`. The events come in this order:

    sync_begin    The game has come to a sync point.
    end           The tick that has just run is over. It comes once for each tick.
                  (Requests are served here, for as long as the game is paused.)
    begin         A tick is about to be admitted. It may come several times before that tick.
    sync_end      The game goes on.

A frame hook is one sync point for each tick. A loop that gates itself makes several.
"""

from __future__ import annotations

from collections.abc import Callable

from ..evaluation.expressions import Scope
from ..faults import Faults
from ..subscribers import Subscribers

#: A subscriber to a tick's end. It may evaluate expressions in the scope that it is given.
Watcher = Callable[[Scope], None]


class TickEvents:
    """The subscribers to each event of a tick. Only the owning thread uses it.

    An event without subscribers costs a frame nothing but a test of an empty list.
    """

    def __init__(self, faults: Faults, on_sync_subscriber: Callable[[], None]) -> None:
        self._faults = faults
        self._on_sync_subscriber = on_sync_subscriber
        #: It comes only while `end` has a subscriber too.
        self.begin: Subscribers[Callable[[], None]] = Subscribers()
        self.end: Subscribers[Watcher] = Subscribers()
        #: For housekeeping: it comes every few frames, the first included.
        self.periodic: Subscribers[Callable[[], None]] = Subscribers()
        self._sync_begin: list[Callable[[bool], None]] = []
        self._sync_end: list[Callable[[], None]] = []
        #: Whether the game is between `sync_begin` and `sync_end`.
        self.is_syncing = False

    def subscribe_to_sync(
        self, begin: Callable[[bool], None], end: Callable[[], None] | None = None
    ) -> None:
        """For the rest of the session. `begin` is told whether the frame's picture is complete."""
        self._sync_begin.append(begin)
        if end is not None:
            self._sync_end.append(end)
        self._on_sync_subscriber()

    def fire_sync_begin(self, has_picture: bool) -> None:
        for subscriber in self._sync_begin:
            subscriber(has_picture)
        self.is_syncing = True

    def fire_sync_end(self) -> None:
        self.is_syncing = False
        for subscriber in self._sync_end:
            subscriber()

    def fire_begin(self) -> None:
        for subscriber in self.begin.all.copy():
            try:
                subscriber()
            except Exception as error:
                self._faults.report(error, "preparing a tick")

    def fire_end(self, scope: Scope) -> None:
        for subscriber in self.end.all.copy():
            try:
                subscriber(scope)
            except Exception as error:
                self._faults.report(error, "watching a tick")

    def fire_periodic(self) -> None:
        for subscriber in self.periodic.all.copy():
            with self._faults.contained("keeping the breakpoints current"):
                subscriber()
