"""What one generation of a session leaves to the next."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from .._transport.socket_state import OpenConnection


class SessionIdentity(Struct, array_like=True):
    """What a new generation starts with."""

    name: str
    has_default_name: bool
    token: str
    generation: int
    # Numbers go on, so that none from before can mean something else now.
    handles_made: int
    breaks_made: int


class SessionState(Struct, array_like=True):
    """What it gets when it takes the session over, beside the sockets themselves."""

    connections: list[OpenConnection]
    #: The path of the vitals page.
    page: str
    #: The timeline's entries, in the wire's form.
    entries: list[Any]
    last_seq: int
