"""The hooks through which what reaches a game can be recorded, and later handed back."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

#: What `take` gives where the tape has no more.
MISSING: Any = object()


class Tape(Protocol):
    """Readings are plain data that msgpack can carry. Lists and tuples both come back as lists."""

    #: Of the format. A run that began by following a tape keeps that tape's version, and gives
    #: the game what a run of that version gave it.
    version: int
    #: Whether readings come from the tape, not from the world.
    replaying: bool
    #: Called as the game stops following.
    on_live: list[Callable[[], None]]

    @property
    def fast_forwarding(self) -> bool:
        """Whether the game is on its way to a tick, and nobody is watching."""

    def is_games(self) -> bool:
        """Whether the caller is the game or an edit, not another thread or a client's look."""

    def read(self, source: str, live: Callable[[], T], *, sticky: bool = False) -> T:
        """The next reading of `source`. One that `sticky` holds until there is a new one."""

    def take(self, source: str) -> Any:
        """Half of `read`: the next reading on the tape that is being followed."""

    def note(self, source: str, value: object) -> None:
        """The other half: record what the game was given."""

    def begin_sync(self) -> None:
        """The game has come to the frame hook."""

    def end_sync(self) -> None:
        """It is about to go on."""

    def branch(self, cause: str, *, to_end: bool = False) -> str | None:
        """Stop following. A game that leaves only `to_end` its run keeps its tape as it is.

        Returns what to tell the user, if a branch has begun.
        """

    def evaluating(self) -> AbstractContextManager[None]:
        """Within it, clients look at the game in the middle of a tick."""

    def begin_mutation(self) -> None:
        """The request at hand is about to change the game."""

    def describe(self) -> dict[str, Any] | None:
        """For `status`. Any thread may ask."""
