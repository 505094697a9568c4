"""What a tape holds. Users keep tapes for good, so a change here needs a new `VERSION`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT = "crafter-debug tape"
VERSION = 2

#: The most that one chunk holds, before compression.
MAX_CHUNK = 2**20
MAX_RECORD = 96 * 2**20
#: zlib's `wbits` for a stream that is taken up after its head.
MID_STREAM = -15

Anchor = Literal["program", "cwd", "home", "root"]
Ending = Literal["exit", "crash", "cut", "paused"]
_Natural = Annotated[int, Meta(ge=0)]


def first_checksum(version: int) -> int:
    """Where the chunks' running CRC starts, so that it covers the version in the head too."""
    return version - 1


class _Record(Struct, array_like=True):
    pass


class Start(_Record, tag="start"):
    """The first record. Only the seeds are used; the rest is for explaining a difference."""

    #: In decimal, since it may be of any size.
    seed: Annotated[str, Meta(pattern=r"^-?[0-9]{1,4000}\Z")]
    hash_seed: Annotated[int, Meta(ge=0, lt=2**32)]
    python: str
    program: str
    args: list[str]


class Engine(_Record, tag="engine"):
    version: str


class Source(_Record, tag="source"):
    """One of the game's modules was loaded."""

    module: str
    digest: int


class Original(_Record, tag="original"):
    """What stood at a path before the run first changed it. A folder's contents follow it."""

    anchor: Anchor
    parts: Annotated[list[str], Meta(min_length=1)]
    kind: Literal["absent", "file", "folder"]
    content: bytes = b""
    modified: Annotated[float, Meta(ge=0, le=2**33)] = 0.0


class Effect(_Record, tag="effect"):
    """The run did something that no sandbox can contain."""

    tick: int
    what: str


class FileRead(_Record, tag="read"):
    """The run first read a file that is not on the tape. It only serves to explain a difference."""

    tick: int
    anchor: Anchor
    parts: Annotated[list[str], Meta(min_length=1)]
    #: None if there was no such file.
    size: int | None
    #: In nanoseconds.
    modified: int = 0
    #: Of its content, unless it is large.
    digest: int | None = None


class SocketRead(_Record, tag="received"):
    """The run first read from a socket. It only serves to explain a difference."""

    tick: int
    #: Such as "connected to ('127.0.0.1', 80)".
    socket: str


class Mark(_Record, tag="mark"):
    """A bookmark that the user has made."""

    tick: _Natural
    text: str


class Branch(_Record, tag="branch"):
    """At `tick` the run left the tape that it had been replaying."""

    tick: _Natural
    #: The name of the file in which that tape was kept.
    tape: str


class Mutation(_Record):
    """A request that changed the game, or `times` further turns of a command that spans frames."""

    op: Literal["set", "exec", "call", "reload", "resume", "drop"]
    number: int
    params: dict[str, Any] = {}
    #: For each handle that it names: a variable, and the way from there to the object.
    handles: dict[str, tuple[str, list[_Natural]]] = {}
    times: Annotated[int, Meta(ge=1)] = 1
    failed: bool = False
    #: If it was made at a line stop: the module, the line, and a digest of the variables there.
    at: tuple[str, int, int] | None = None


class Check(_Record):
    """What the game was like at a sync point."""

    #: A digest of the pixel format, and one of the pixels.
    picture: tuple[int, int] | None = None
    rng_digest: int | None = None
    #: The variables that have come into the sample, and those that have changed in it.
    first: dict[str, Any] = {}
    changed: dict[str, Any] = {}
    #: In version 1: whether `changed` had no room for all.
    partial: bool = False
    #: From version 2 on: the variables that have left the sample.
    gone: list[str] = []


class Timeout(_Record):
    """The game waited for a command in vain."""

    #: The seconds that it gave, and those that the error named.
    asked: float
    reported: float
    #: How many bytes of each stream the error held.
    stdout: _Natural | None
    stderr: _Natural | None


class CommandResult(_Record, eq=False):
    """A reading: what the game got from a command. It is filled in until its segment ends."""

    #: If not, the game used the process in some other way, and a replay has to start it.
    is_complete: bool = False
    status: int | None = None
    #: What each read gave. An empty one is the stream's end.
    stdout: list[bytes] = []
    stderr: list[bytes] = []
    #: A digest of what the game sent it, or 0.
    input: int = 0
    timeouts: list[Timeout] = []
    #: If it could not be started: `errno`, `strerror`, `filename` and `winerror`.
    error: tuple[int | None, str | None, str | None, int | None] | None = None


class Segment(_Record, tag="stretch"):
    """What reached the game between two sync points: first the mutations, then its own run."""

    tick: _Natural
    #: Of game time, in nanoseconds.
    duration: _Natural
    #: By source: a value, how many times in a row it was read, the next value, and so on.
    readings: dict[str, list[Any]]
    mutations: list[Mutation]
    check: Check | None
    #: Set if the run ended within it. `detail` is the exit status or the exception's class.
    ending: Ending | None = None
    detail: str = ""


Record = (
    Start | Engine | Source | Original | Effect | FileRead | SocketRead | Mark | Branch | Segment
)
