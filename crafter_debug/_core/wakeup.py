"""Wakes one sleeping thread."""

from __future__ import annotations

import threading

_LONGEST_WAIT = 3600.0


class Wakeup:
    """A flag on which one thread sleeps until another sets it.

    It is like `threading.Event`, but each call is one call into C, which Ctrl-C cannot split.
    """

    def __init__(self) -> None:
        self._silent = threading.Lock()
        self._silent.acquire()

    def set(self) -> None:
        if self._silent.locked():
            try:
                self._silent.release()
            except RuntimeError:  # Another thread set it first.
                pass

    def wait(self, seconds: float) -> bool:
        """Whether it was set, now or since the last wait. It may return early."""
        return self._silent.acquire(timeout=min(max(seconds, 0), _LONGEST_WAIT))
