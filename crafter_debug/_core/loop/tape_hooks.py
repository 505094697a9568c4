"""The interface through which what reaches a game is recorded, and later handed back."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

#: What `take` gives where the tape has no more.
MISSING: Any = object()


class Tape(Protocol):
    """The tape of a run, as the core and the engines use it.

    A recorded value is plain data that msgpack can carry. Lists and tuples both come back as lists.
    Its *source* names where it came from, such as a clock or the event queue.
    """

    #: Of the format. A run that began by replaying a tape keeps that tape's version, and gives
    #: the game what a run of that version gave it.
    version: int
    #: Called when the replay ends, and the game goes on live.
    on_live: list[Callable[[], None]]

    @property
    def replaying(self) -> bool:
        """Whether values come from the tape, not from the world."""

    @property
    def fast_forwarding(self) -> bool:
        """Whether the game is on its way to a tick, and nobody is watching."""

    @property
    def has_ended(self) -> bool:
        """Whether nothing more is recorded."""

    def is_games(self) -> bool:
        """Whether the caller is the game or a mutation, not another thread or an evaluation."""

    def read(self, source: str, live: Callable[[], T], *, sticky: bool = False) -> T:
        """The next value of `source`. A `sticky` one holds until there is a new one."""

    def take(self, source: str) -> Any:
        """Half of `read`: the next value on the tape that is being replayed."""

    def note(self, source: str, value: object) -> None:
        """The other half: record what the game was given."""

    def call(self, name: str, fn: Callable[[], T]) -> T:
        """`crafter_debug.recorded`."""

    def on_sync_begin(self, has_picture: bool) -> None:
        """The game has come to a sync point."""

    def on_sync_end(self) -> None:
        """It is about to go on."""

    def branch(self, cause: str, *, to_end: bool = False) -> str | None:
        """Stop replaying. A game that leaves only `to_end` its run keeps its tape as it is.

        Returns what to tell the user, if a branch has begun.
        """

    def diverge(self, what: str | None) -> None:
        """The game is about to get something else than it got on the tape, if `what` says so."""

    def abort(self, cause: str) -> None:
        """Record no more, since the game takes input that the tape cannot hold."""

    def evaluating(self) -> AbstractContextManager[None]:
        """Within it, the debugger evaluates expressions in the middle of a tick."""

    def begin_mutation(self) -> None:
        """The request at hand is about to change the game."""

    def describe(self) -> dict[str, Any] | None:
        """For `status`. Any thread may ask."""
