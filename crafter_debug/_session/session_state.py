"""What one generation of a session leaves to the next, which an exec puts in its place."""

from __future__ import annotations

from msgspec import Struct

from .._transport.socket_state import SocketState


class SessionState(Struct):
    """What the next generation needs to go on as the same session."""

    name: str
    has_default_name: bool
    token: str
    generation: int
    sockets: SocketState
    #: The descriptor of the vitals page.
    page: int
    # Numbers go on, so that none from before can mean something else now.
    last_seq: int
    handles_made: int
    breaks_made: int
