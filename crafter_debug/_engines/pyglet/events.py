"""The queue through which a pyglet game gets the events of its windows and controllers.

pyglet calls a game's handlers from inside the platform's code, at moments that no replay could
repeat. So that is split in two. *Gathering* runs the platform's code, whose events only join this
queue. *Delivering* passes the queue through the tape, and then calls the handlers.
"""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from ..._core.loop.tape_hooks import MISSING, Tape

_MOST_QUEUED = 1_000
_MOTIONS = ("on_mouse_motion", "on_mouse_drag")

#: The kinds of `Source`.
WINDOW, DEVICE = "window", "device"

#: What a person means by a real event during a replay: to play on from there, or to quit.
Intent = Literal["play", "quit"] | None


class Event(NamedTuple):
    """One event from outside the game, as a tape holds it."""

    #: Whose it is: a kind of `Source`, and a number among the objects of that source.
    kind: str
    number: int
    name: str
    args: Sequence[Any]


class Source(Protocol):
    """The objects of one kind that have events, such as the windows."""

    def dispatch(self, event: Event) -> None:
        """Give it to the game. It may have come from a tape."""

    def withhold(self, event: Event) -> Intent:
        """It is a real one, and a tape is being replayed."""

    def catch_up(self, events: list[Event], *, has_left_tape: bool) -> list[Event]:
        """What the live game must get before `events`, to agree with the real devices."""

    def gathering(self) -> contextlib.AbstractContextManager[None]:
        """Within it, the platform's code runs."""


def is_games_turn(tape: Tape | None) -> bool:
    """Whether the game's handlers may be called, which an evaluation must not do."""
    return tape is None or tape.has_ended or tape.is_games()


class EventQueue:
    """The events that the game has yet to get, real or injected. Only the game's thread uses it."""

    def __init__(self, tape: Tape | None) -> None:
        self._tape = tape
        self._events: deque[Event] = deque()
        self._was_replaying = tape is not None and tape.replaying
        #: By kind.
        self.sources: dict[str, Source] = {}
        self.is_gathering = False

    def add(self, event: Event) -> None:
        if len(self._events) < _MOST_QUEUED or event.name not in _MOTIONS:
            self._events.append(event)

    def has(self, name: str) -> bool:
        return any(event.name == name for event in self._events)

    def gather(self, call: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        """Makes a call of the platform's, with no handler of the game's called within it."""
        if self.is_gathering:
            return call(*args, **named)
        with contextlib.ExitStack() as stack:
            for source in self.sources.values():
                stack.enter_context(source.gathering())
            self.is_gathering = True
            try:
                return call(*args, **named)
            finally:
                self.is_gathering = False

    @contextlib.contextmanager
    def set_aside(self) -> Iterator[None]:
        """Within it, the queue holds only the events that come meanwhile."""
        earlier, self._events = self._events, deque()
        try:
            yield
        finally:
            self._events = earlier + self._events

    def deliver(self, place: str) -> None:
        """`place` names the call of the game's that this is part of, and so the tape's source."""
        tape = self._tape
        if self.is_gathering or not is_games_turn(tape):
            return
        events = [*self._events]
        self._events.clear()
        if tape is not None:
            events = self._through(tape, place, events)
        for event in events:
            self.sources[event.kind].dispatch(event)

    def _through(self, tape: Tape, place: str, real: list[Event]) -> list[Event]:
        if tape.replaying:
            real = self._from_takeover(tape, real)
        if tape.replaying:
            taped = tape.take(place)
            events = [] if taped is MISSING else [*map(Event._make, taped)]
        else:
            has_left, self._was_replaying = self._was_replaying, False
            late = (each.catch_up(real, has_left_tape=has_left) for each in self.sources.values())
            events = [event for part in (*late, real) for event in part]
        if not tape.has_ended:
            tape.note(place, events)
        return events

    def _from_takeover(self, tape: Tape, real: list[Event]) -> list[Event]:
        """If a person has pressed something, and so left the tape: that event and the rest."""
        for position, event in enumerate(real):
            intent = self.sources[event.kind].withhold(event)
            if intent == "quit":
                tape.branch("the window was asked to close", to_end=True)
            elif intent == "play" and not tape.fast_forwarding:
                tape.branch("input in the window")
            if not tape.replaying:
                return real[position:]
        return []
