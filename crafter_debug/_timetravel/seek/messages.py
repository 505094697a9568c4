"""What the old and the new generation say to each other during a seek, in that order.

    old                          new
    Plan                 ->
                         <-      Position, ten times a second
                         <-      Ready, or Failed
    Handover, sockets    ->
                         <-      Accepted, or Failed
    Ended                ->

Until `Accepted` the old generation has given up nothing, and goes on if the new one fails.
"""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from ..._core.profiling.tick_times import PackedTimes
from ..._protocol.errors import DebugError
from ..._protocol.escapes import from_wire, to_wire
from ..._session.session_state import SessionIdentity, SessionState
from ..checkpoints.messages import CheckpointInfo
from ..files.reads import Stamp
from ..tape.records import Original
from ..tape.snapshot import TapeSnapshot
from ..tape_files import Home


class _Message(Struct, array_like=True, tag=True):
    pass


class KeptBreak(Struct, array_like=True):
    """A break that the next generation sets again."""

    id: int
    params: dict[str, Any]
    hits: int


class Waking(Struct, array_like=True):
    """What a woken checkpoint must know besides."""

    #: The recording with which its own begins, if that is not the tape that it follows.
    past: TapeSnapshot | None
    changed_modules: list[str]
    #: The tick and the text of a difference from the tape that lies before the checkpoint.
    divergence: tuple[int, str] | None
    window_position: tuple[int, int] | None
    #: Whether it is to fail where it differs from the tape, since another way will be tried.
    must_match: bool


class Plan(_Message):
    """Where the new generation is to go, and with what."""

    identity: SessionIdentity
    tape: TapeSnapshot
    home: Home | None
    tick: int
    allows_effects: bool
    speed: float
    breaks: list[KeptBreak]
    #: The expressions that are outlined.
    outlined: list[str]
    #: Whether the client wants to be told of the progress.
    progress: bool
    #: With `hot`: the game's code as the old generation loaded it, by file.
    sources: dict[str, bytes] | None
    waking: Waking | None
    #: How long each tick took when it was played.
    tick_times: PackedTimes


class Position(_Message):
    """How far the new generation has got."""

    pid: int
    frame: int
    tick: int
    #: The line at which it sits, if it has not moved since the last time.
    at: dict[str, Any] | None


class Ready(_Message):
    """The new generation has arrived, has ended on the way, or is about to have a side effect."""


class Failed(_Message):
    """The new generation cannot arrive."""

    cause: str
    facts: dict[str, Any] = {}

    @classmethod
    def of(cls, error: DebugError) -> Failed:
        return cls(error.message, to_wire(error.data))

    def as_error(self) -> DebugError:
        return DebugError("failed", self.cause, from_wire(self.facts))


class CarriedRequest(Struct, array_like=True):
    """A request that the old generation has read, and the new one is to answer."""

    #: Its connection's place among those that are handed over.
    client: int
    #: As a client would send it, but for the token.
    message: dict[str, Any]


class Handover(_Message):
    """The session. Its sockets follow."""

    session: SessionState
    #: The seek itself, if its client is still there.
    seek: CarriedRequest | None
    is_cancelled: bool
    #: The requests that came during the seek.
    requests: list[CarriedRequest]
    #: By the id of each break that is still wanted: the connection that owns it, if one does.
    break_holders: dict[int, int | None]
    #: Of the files that the old game first changed during the seek.
    originals: list[Original]
    #: For a woken checkpoint: all of the run's, with their memory. Their sockets come last.
    checkpoints: list[tuple[CheckpointInfo, int]]
    #: And the files that have gone into them, as those were.
    read_files: dict[str, Stamp]


class Accepted(_Message):
    """The new generation has the session, and serves it once the old one's process is gone."""


class Ended(_Message):
    """What the old generation has left on the disk."""

    home: Home | None
    #: The folders that hold what earlier generations saved.
    saves: list[str]


class SharedSockets(_Message):
    """Sockets, as Windows passes them."""

    sockets: list[bytes]


Message = Plan | Position | Ready | Failed | Handover | Accepted | Ended | SharedSockets
