"""What `explore` and a game's process say to each other. A *trial* is one playing of one plan.

Ticks count from the plan's start. A *block* is a run of statements with no branch between them, and
blocks and comparisons are known by their file and their number in it.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from .._plans.moves import Move
from .._timetravel.checkpoints.messages import CheckpointInfo

Kind = Literal["crash", "hang", "assert", "goal"]
#: In a comparison's outcomes: it has been false, and it has been true.
BOTH_OUTCOMES = 0b11


class Condition(Struct, array_like=True, frozen=True):
    """An expression that ends a trial: an `assert` once it is false, and a `goal` once true."""

    kind: Kind
    expr: str


class Known(Struct, array_like=True):
    """What earlier trials have reached in one file."""

    #: For each block, 1 if it has run.
    reached: bytes
    #: For each comparison, its outcomes so far, and the least distance between its two numbers.
    outcomes: bytes
    distances: list[float]


class Trial(Struct, array_like=True):
    """A plan to play, and what to look out for."""

    plan: list[Move]
    conditions: list[Condition]
    hang_seconds: float
    #: The files and lines of loops that have hung before, which need not be waited for as long.
    known_hangs: list[tuple[str, int]] = []
    known: dict[str, Known] = {}
    #: The tape that is replayed first, and for how many ticks.
    tape: tuple[str, int] | None = None
    #: So many of its ticks have been played before, and tell nothing new.
    old_ticks: int = 0
    checkpoint_at: int | None = None
    #: Whether each tick sends a `Progress`, so that it is known in which one its process dies.
    tells_each_tick: bool = False
    #: Whether to wait at tick 0 until the game's other threads have ended. None to find that out.
    has_loaders: bool | None = False
    #: When to end it early, in seconds since the epoch.
    end_by: float | None = None


class _Message(Struct, tag=True):
    pass


class Loaded(_Message):
    """The game has loaded one of its files for the first time."""

    file: str
    #: The lines of each block.
    blocks: list[list[int]]
    #: For each block, a number that those of one function share.
    scopes: list[int]
    comparisons: int
    #: Each with its name, its line and its first block.
    functions: list[tuple[str, int, int]]
    keys: list[str]
    uses_mouse: bool


class Progress(_Message):
    """The game has run so many more ticks."""

    ticks: int
    #: The last tick of the plan that it has finished.
    tick: int = 0


class Checkpointed(_Message):
    """The checkpoint that was asked for is there."""

    info: CheckpointInfo


class Fault(Struct, array_like=True, frozen=True):
    """What has ended a trial, if it is to be a finding."""

    kind: Kind
    message: str
    #: Two faults with the same cause are one finding.
    cause: tuple[str, ...]
    file: str | None = None
    line: int | None = None
    #: Whether it has ended the process without an exception.
    is_native: bool = False


class Approach(Struct, array_like=True):
    """What has become of a comparison that had had only one outcome, or none."""

    file: str
    number: int
    outcomes: int
    #: Its first distance in this trial, its least, and the tick of that.
    first: float
    least: float
    tick: int


class Report(_Message):
    """How a trial has gone. It is the last message."""

    #: The tick in which it has ended.
    ticks: int
    fault: Fault | None = None
    has_exited: bool = False
    #: Why it could not be played at all.
    error: str | None = None
    #: By tick: the blocks that ran for the first time.
    new_blocks: list[tuple[int, list[tuple[str, int]]]] = []
    approaches: list[Approach] = []
    #: By tick: a digest of the picture, which small changes leave as it is.
    screens: list[tuple[int, int]] = []
    #: The keys that the game has asked about, and the rects that it has tested a point against.
    keys: list[str] = []
    targets: list[tuple[int, int, int, int]] = []
    size: tuple[int, int] | None = None
    #: For each condition that was looked at: None if it could be evaluated, or else the reason.
    unreadable: dict[str, str | None] = {}
    #: Whether the game has started threads before tick 0, and all have ended there.
    has_loaders: bool = False
    #: Why no checkpoint could be taken, and what the game was kept from doing.
    obstacle: str | None = None
    refusal: str | None = None


Message = Loaded | Progress | Checkpointed | Report
