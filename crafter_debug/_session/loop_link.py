"""A client's way to a session on its own thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from .._protocol.framing import Message
from .session import Session


class LoopLink:
    """A `Link` on which waiting means turning the host's loop. It is its own `Exchange`."""

    def __init__(self, session: Session, frame: Callable[[], object]) -> None:
        self._session = session
        self._frame = frame
        self._arrived: deque[Message] = deque()
        session._core.pump.never_wait()

    def send(self, message: Message, timeout: float) -> None:
        self._session.handle(message, self, client=self)

    def receive(self, timeout: float) -> Message | None:
        # The session's threads finish first, so the turns never depend on how fast they are.
        self._session._core.settle()
        if not self._arrived and timeout > 0:
            self._frame()
        return self._arrived.popleft() if self._arrived else None

    def close(self) -> None:
        self._session.close()

    def reply(self, message: dict[str, Any]) -> None:
        self._arrived.append(message)

    def stream(self, message: dict[str, Any]) -> bool:
        self._arrived.append(message)
        return True

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object]) -> None:
        self.reply(message)
        after_sent()
