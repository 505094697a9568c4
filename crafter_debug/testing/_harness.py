"""A client that turns the game's loop itself."""

from __future__ import annotations

from collections.abc import Callable

from .._client.channel import Channel
from .._client.client import Client
from .._protocol.limits import DEFAULT_TIMEOUT
from .._session import calls


class Harness(Client):
    """A `Client` that runs a game inside the test's own process, with no socket.

    It opens a paused `session` of its own, and runs the game's loop only while a request is
    waiting. Give one of two functions. `frame` is one pass of the game's loop, which calls `pump()`
    and `advance()` itself. `tick` is one update of the game, and the harness supplies the loop
    around it. If the function raises an exception, the method that was waiting raises it.
    """

    def __init__(
        self,
        *,
        frame: Callable[[], object] | None = None,
        tick: Callable[[], object] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        # Not at the top: a test that only launches games needs nothing of the host's side.
        from .._session.loop_link import LoopLink
        from .._session.session import Session

        if tick is not None and frame is None:
            frame = _loop_around(tick)
        elif frame is None or tick is not None:
            raise TypeError("Give one of Harness(frame=game.frame) and Harness(tick=world.tick).")
        self.session = Session(listen=False, start_paused=True)
        super().__init__(Channel(LoopLink(self.session, frame), self.session.token, timeout))


def _loop_around(tick: Callable[[], object]) -> Callable[[], None]:
    def frame() -> None:
        calls.pump()
        if calls.advance():
            tick()

    return frame
