"""Keeps the engine's log of draws open for as long as somebody needs it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from ..gate import Gate
from ..requests.tasks import WaitFor, Waiting
from .draw_log import DrawLog

_PUMPS_FOR_A_FRAME = 3


class Follower:
    """Somebody who needs the log to be open. These methods do nothing."""

    def begin(self, log: DrawLog) -> None:
        """The log is open."""

    def end_frame(self, log: DrawLog) -> None:
        """It holds a whole frame."""


class DrawnFrames:
    """The followers of the game's draws, and the log that they share. For the owning thread."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._open_log: Callable[[], DrawLog | None] = lambda: None
        #: Each with the first tick whose draws it needs.
        self.followers: dict[Follower, int] = {}
        self.log: DrawLog | None = None
        #: How many frames the log has seen to their end.
        self.count = 0

    def use_engine(self, open_log: Callable[[], DrawLog | None]) -> None:
        """`open_log` gives None where the engine has no log."""
        self._close()
        self._open_log = open_log
        self._open_if_due()

    def follow(self, follower: Follower, from_tick: int = 0) -> None:
        self.followers[follower] = from_tick
        if self.log is not None:
            follower.begin(self.log)
        self._open_if_due()

    def forget(self, follower: Follower) -> None:
        self.followers.pop(follower, None)
        if not self.followers:
            self._close()

    @contextlib.contextmanager
    def following(self, follower: Follower | None = None) -> Iterator[None]:
        self.follow(follower := follower or Follower())
        try:
            yield
        finally:
            self.forget(follower)

    def start_again(self) -> None:
        """In a woken checkpoint, or once the session has closed."""
        self.followers.clear()
        self._close()

    def _open_if_due(self) -> None:
        if self.log is None and any(x <= self._gate.tick + 1 for x in self.followers.values()):
            self.log = log = self._open_log()
            if log is not None:
                for follower in self.followers:
                    follower.begin(log)

    def _close(self) -> None:
        if self.log is not None:
            self.log.close()
        self.log, self.count = None, 0

    def end_frame(self) -> None:
        """For the frame hook, while there are followers."""
        if (log := self.log) is not None:
            log.end_frame()
            self.count += 1
            for follower in [*self.followers]:
                follower.end_frame(log)
        self._open_if_due()

    def next_frame(self) -> Waiting[bool]:
        """Waits for the game to draw. False if it does not, as when it is paused."""
        gate, seen = self._gate, self.count
        for _ in range(_PUMPS_FOR_A_FRAME):
            is_held = gate.run_state.is_at_line() or gate.run_state.has_ended()
            if self.log is None or is_held or (gate.is_closed() and gate.gated_by_engine()):
                break
            yield WaitFor.NEXT_FRAME
            if self.count > seen:
                return True
        return False
