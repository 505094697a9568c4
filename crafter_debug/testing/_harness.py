from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from .._client.channel import Channel
from .._client.client import Client
from .._host import calls
from .._host.session import Session
from .._protocol.framing import Message
from .._protocol.limits import DEFAULT_TIMEOUT


class Harness(Client):
    """A `Client` over a paused `session` of its own. The loop turns only while a request waits.

    Give `frame`, one turn of the host's loop, which calls `pump()` and the gate; or `tick`, one
    step of the simulation, around which the harness supplies the loop. What either raises
    comes out of the request that was waiting.
    """

    def __init__(
        self,
        *,
        frame: Callable[[], object] | None = None,
        tick: Callable[[], object] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if tick is not None and frame is None:
            frame = _loop_around(tick)
        elif frame is None or tick is not None:
            raise TypeError("Give one of Harness(frame=game.frame) and Harness(tick=world.tick).")
        self.session = Session(listen=False, start_paused=True)
        self.session._core.pump.may_wait = False
        super().__init__(Channel(_LoopLink(self.session, frame), self.session.token, timeout))


def _loop_around(tick: Callable[[], object]) -> Callable[[], None]:
    def frame() -> None:
        calls.pump()
        if calls.advance():
            tick()

    return frame


class _LoopLink:
    """A `Link` on which waiting means turning the host's loop. It is its own `Exchange`."""

    def __init__(self, session: Session, frame: Callable[[], object]) -> None:
        self._session = session
        self._frame = frame
        self._arrived: deque[Message] = deque()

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
