"""What is known of a checkpoint outside it, and the order that wakes it."""

from __future__ import annotations

from msgspec import Struct


class CheckpointInfo(Struct, array_like=True):
    """Where on the run a checkpoint stands."""

    id: int
    pid: int
    tick: int
    #: How many segments lie before it.
    segments: int
    #: The seconds of processor time that the game took to get there.
    work: float
    #: Whether it was left near a tick that a user went to or asked about.
    is_visit: bool
    #: Two replays must agree on a value that the tape lacks. Each has its own checkpoints, 0 or 1.
    replay: int


#: In place of an order: the checkpoint is to compress its picture, and then send this back.
PACK = b"pack"


class Order(Struct, array_like=True):
    """What a copy is to be. Its descriptors come with it, in the order of `descriptors`."""

    #: The file that holds its query. Without one, it is to be the next generation.
    query_file: str | None
    #: A name for each: `stdin`, `stdout`, `stderr`, `channel`, and others that the role knows.
    descriptors: list[str]
