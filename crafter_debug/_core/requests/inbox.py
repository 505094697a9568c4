"""The simplest way back for a reply."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any


class Inbox:
    """An `Exchange` for tests, which keeps the answers to a request in `replies` and `items`."""

    def __init__(self) -> None:
        self.replies: list[dict[str, Any]] = []
        self.items: list[dict[str, Any]] = []
        self._answered = threading.Event()

    def reply(self, message: dict[str, Any]) -> None:
        """Add the final reply to `replies`, and wake any thread that is in `wait`."""
        self.replies.append(message)
        self._answered.set()

    def stream(self, message: dict[str, Any]) -> bool:
        """Add one item of a stream to `items`. It always returns True."""
        self.items.append(message)
        return True

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        """Add the final reply to `replies`, and then call `after_sent`."""
        self.reply(message)
        after_sent()

    def wait(self, timeout: float = 10.0) -> dict[str, Any]:
        """Wait for the first reply, and return it. Raise `TimeoutError` after `timeout` seconds.

        Some replies, such as a screenshot's or a timeout's, come later and from another thread.
        """
        if not self._answered.wait(timeout):
            raise TimeoutError(f"No reply in {timeout} s. Does the request need a pump()?")
        return self.replies[0]
