"""The simplest way back for a reply."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any


class Inbox:
    """An `Exchange` that keeps the messages that it is given, in `replies` and `items`."""

    def __init__(self) -> None:
        self.replies: list[dict[str, Any]] = []
        self.items: list[dict[str, Any]] = []
        self._answered = threading.Event()

    def reply(self, message: dict[str, Any]) -> None:
        """Keep it, and wake whoever is in `wait`."""
        self.replies.append(message)
        self._answered.set()

    def stream(self, message: dict[str, Any]) -> bool:
        """Keep it. There is always room."""
        self.items.append(message)
        return True

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        """A reply that is kept has been sent."""
        self.reply(message)
        after_sent()

    def wait(self, timeout: float = 10.0) -> dict[str, Any]:
        """The first reply, which may come from another thread, as a picture's or a timeout's."""
        if not self._answered.wait(timeout):
            raise TimeoutError(f"No reply in {timeout} s. Does the request need a pump()?")
        return self.replies[0]
