"""Keeps a flood of requests from taking the GIL away from the game."""

from __future__ import annotations

import trio

_SHARED_RATE = 4_000  # requests a second, for all busy connections together
_QUIET_RATE = 50  # what any connection may send on its own account
_QUIET_BURST = 16
_BUSY_FOR = 0.25


class Pacer:
    """The limit on how fast the busy connections are read, which they share.

    Only the transport thread uses it.
    """

    def __init__(self) -> None:
        self._free_at = 0.0
        self._last_busy: object = None
        self._crowded_until = 0.0

    def delay(self, who: object, requests: int, pipelined: bool, now: float) -> float:
        if who is not self._last_busy and now < self._free_at + _BUSY_FOR:
            self._crowded_until = now + _BUSY_FOR
        self._last_busy = who
        # A lone client that waits for each answer can take no more than its share anyway.
        if not pipelined and now >= self._crowded_until:
            self._free_at = now
            return 0.0
        self._free_at = max(self._free_at, now) + requests / _SHARED_RATE
        return self._free_at - now


class Allowance:
    """One connection's account. A quiet client never queues behind the busy ones."""

    def __init__(self, pacer: Pacer) -> None:
        self._pacer = pacer
        self._credit = float(_QUIET_BURST)
        self._as_of = trio.current_time()

    def spend(self, requests: int) -> float:
        """Seconds to wait before reading on."""
        now = trio.current_time()
        self._credit = min(_QUIET_BURST, self._credit + (now - self._as_of) * _QUIET_RATE)
        self._as_of = now
        if requests <= min(self._credit, 2):
            self._credit -= requests
            return 0.0
        return self._pacer.delay(self, requests, requests > 1, now)
