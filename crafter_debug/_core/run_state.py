"""The run state: whether the game runs, and if it does not, why.

The game is always in one `State`. Only an `Event` changes that, and `TRANSITIONS` lists where each
event may lead from each state.

At the bottom, a game is running, paused or stepping. Three conditions can lie on top of that. From
the weakest to the strongest: its thread is held at a line, it has ended, and a seek is under way.
The strongest that applies names the state. What lies under it is remembered, and may still change:
a client can resume a game that is held at a line, and that game is running as soon as its thread
has left the line. So an event that ends such a condition can lead to several states.

`RunState` holds these facts, and nothing else does. It writes them to the vitals page at each
transition. A transition that the table lacks is a fault of ours. It is reported and then made all
the same, since the event has happened and the game must not suffer for it.
"""

from __future__ import annotations

import enum
import threading
from collections.abc import Callable
from typing import Any

from .._discovery import vitals
from .._protocol.errors import DebugError


class State(enum.StrEnum):
    """What the game is doing."""

    RUNNING = "running"  # Every tick may begin.
    PAUSED = "paused"  # No tick may begin.
    STEPPING = "stepping"  # Only the ticks of one request may begin.
    AT_LINE = "at a line"  # Its thread is held in the middle of a tick.
    SEEKING = "seeking"  # It is on its way to another tick, and queued requests wait.
    CRASHED = "crashed"  # An exception has ended it, and it is held for inspection.
    EXITED = "exited"  # It has ended by itself, and is held likewise.


class Event(enum.StrEnum):
    """What changes the state."""

    PAUSE = "pause"
    RESUME = "resume"
    BEGIN_STEP = "begin step"
    END_STEP = "end step"
    STOP_AT_LINE = "stop at line"
    LEAVE_LINE = "leave line"
    BEGIN_SEEK = "begin seek"
    END_SEEK = "end seek"
    CRASH = "crash"
    EXIT = "exit"


_FROM_THE_BOTTOM = {
    Event.PAUSE: {State.PAUSED},
    Event.RESUME: {State.RUNNING},
    # From a pause too, since the tick in which the pause came runs to its end.
    Event.STOP_AT_LINE: {State.AT_LINE},
    Event.BEGIN_SEEK: {State.SEEKING},
    Event.CRASH: {State.CRASHED},
    Event.EXIT: {State.EXITED},
}


def _from_the_end(state: State) -> dict[Event, set[State]]:
    """Only a seek leads away. A breakpoint can still be hit in the game's exit handlers."""
    stays = (Event.PAUSE, Event.RESUME, Event.STOP_AT_LINE, Event.LEAVE_LINE)
    return {event: {state} for event in stays} | {Event.BEGIN_SEEK: {State.SEEKING}}


TRANSITIONS: dict[State, dict[Event, set[State]]] = {
    State.RUNNING: _FROM_THE_BOTTOM | {Event.BEGIN_STEP: {State.STEPPING}},
    State.PAUSED: _FROM_THE_BOTTOM | {Event.BEGIN_STEP: {State.STEPPING}},
    State.STEPPING: _FROM_THE_BOTTOM | {Event.END_STEP: {State.PAUSED}},
    State.AT_LINE: {
        Event.PAUSE: {State.AT_LINE},
        Event.RESUME: {State.AT_LINE},
        Event.BEGIN_STEP: {State.AT_LINE},
        Event.END_STEP: {State.AT_LINE},
        Event.LEAVE_LINE: {State.RUNNING, State.PAUSED, State.STEPPING},
        Event.BEGIN_SEEK: {State.SEEKING},
    },
    # A seek that is refused leaves the game as it was, whatever that is.
    State.SEEKING: {event: {State.SEEKING} for event in Event} | {Event.END_SEEK: set(State)},
    State.CRASHED: _from_the_end(State.CRASHED),
    State.EXITED: _from_the_end(State.EXITED),
}

_ENDINGS = {State.CRASHED: vitals.CRASHED, State.EXITED: vitals.EXITED}


class RunState:
    """The one owner of the run state. Any thread may read a field or call a method.

    Only its methods write the fields. To read several that agree, hold `lock`.
    """

    def __init__(self, on_unforeseen: Callable[[str], object]) -> None:
        self._on_unforeseen = on_unforeseen
        #: Reentrant, since a signal handler or a finalizer may call `pause()` anywhere.
        self.lock = threading.RLock()
        #: The vitals page. The pump adds the frame, the tick and their times.
        self.page = vitals.new_page()
        #: Whether ticks wait for steps. It is true during a step too.
        self.paused = False
        #: Why it is paused, as clients are told.
        self.stop: dict[str, Any] | None = None
        #: Goes up whenever `stop` is set, which tells one stop from the next.
        self.stop_count = 0
        #: The line at which the owning thread is held.
        self.line: dict[str, Any] | None = None
        #: Once the game has ended: the error for a request that needs ticks.
        self.end_error: DebugError | None = None
        #: The old generation's half of a seek: it stands still while the new one is on its way.
        self.is_departing = False
        #: The new generation's half: the game replays its tape up to a tick, unwatched.
        #: A query's process is in this state throughout.
        self.is_fast_forwarding = False
        self._is_stepping = False
        self._ending: State | None = None
        self._transitions = 0

    @property
    def state(self) -> State:
        if self.is_departing or self.is_fast_forwarding:
            return State.SEEKING
        if self._ending is not None:
            return self._ending
        if self.line is not None:
            return State.AT_LINE
        if self._is_stepping:
            return State.STEPPING
        return State.PAUSED if self.paused else State.RUNNING

    def is_seeking(self) -> bool:
        return self.is_departing or self.is_fast_forwarding

    def is_at_line(self) -> bool:
        """Whether the owning thread is held at a line, even if a seek has begun there."""
        return self.line is not None

    def has_ended(self) -> bool:
        """Whether the game has crashed or exited, even if a seek has begun since."""
        return self._ending is not None

    # The gate calls these four, since it also has to end or admit the steps.

    def pause(self) -> None:
        with self.lock:
            before = self._before()
            self.paused, self._is_stepping = True, False
            self._after(Event.PAUSE, before)

    def resume(self) -> None:
        with self.lock:
            before = self._before()
            self.paused = self._is_stepping = False
            self.explain_stop(None)
            self._after(Event.RESUME, before)

    def begin_step(self) -> None:
        with self.lock:
            before = self._before()
            self.paused = self._is_stepping = True
            self.explain_stop({"reason": "step", "message": "stepped"})
            self._after(Event.BEGIN_STEP, before)

    def end_step(self) -> None:
        """Does nothing if a pause or a resume has ended the step already."""
        with self.lock:
            if self._is_stepping:
                before = self._before()
                self._is_stepping = False
                self._after(Event.END_STEP, before)

    def explain_stop(self, stop: dict[str, Any] | None) -> None:
        with self.lock:
            self.stop, self.stop_count = stop, self.stop_count + 1

    def stop_at_line(self, line: dict[str, Any] | None) -> None:
        """With None the program has yet to reach its first line, which is a plain pause."""
        with self.lock:
            if line is not None:
                before = self._before()
                self.line = line
                self._after(Event.STOP_AT_LINE, before)

    def leave_line(self) -> None:
        with self.lock:
            if self.line is not None:
                before = self._before()
                self.line = None
                self._after(Event.LEAVE_LINE, before)

    def begin_departure(self) -> None:
        with self.lock:
            before = self._before()
            self.is_departing = True
            self._after(Event.BEGIN_SEEK, before)

    def cancel_departure(self) -> None:
        """The seek has failed. If the game stays paused, that is a plain pause now."""
        with self.lock:
            before = self._before()
            self.is_departing = False
            if self.stop is not None and self.stop["reason"] == "seeking":
                self.explain_stop(self.stop | {"reason": "pause"})
            self._after(Event.END_SEEK, before)

    def begin_fast_forward(self) -> None:
        with self.lock:
            before = self._before()
            self.is_fast_forwarding = True
            self._after(Event.BEGIN_SEEK, before)

    def end_fast_forward(self, arrival: dict[str, Any]) -> None:
        """`arrival` becomes the stop, unless something else has stopped the game on its way."""
        with self.lock:
            before = self._before()
            self.is_fast_forwarding = False
            if self.stop is not None and self.stop["reason"] == "seeking":
                self.explain_stop(arrival)
            self._after(Event.END_SEEK, before)

    def end(self, error: DebugError, *, has_crashed: bool) -> None:
        with self.lock:
            before = self._before()
            self.end_error, self._ending = error, State.CRASHED if has_crashed else State.EXITED
            self._after(Event.CRASH if has_crashed else Event.EXIT, before)

    def _before(self) -> tuple[State, int]:
        return self.state, self._transitions

    def _after(self, event: Event, before: tuple[State, int]) -> None:
        (old, count), new = before, self.state
        # A signal handler may have made a transition of its own in the middle of this one.
        is_alone, self._transitions = count == self._transitions, self._transitions + 1
        self.page[vitals.PAUSED] = self.paused
        self.page[vitals.ENDED] = _ENDINGS[self._ending] if self._ending else 0
        if is_alone and new not in TRANSITIONS[old].get(event, ()):
            self._on_unforeseen(f"`{event}` led from `{old}` to `{new}`")

    # The vitals page

    def move_page(self, page: memoryview[float]) -> None:
        """Go on in `page`, with all that the present one says."""
        with self.lock:
            page[:] = self.page
            self.page = page

    def after_fork_in_child(self) -> None:
        """The page is the parent's. This takes no lock, which a thread that is gone may hold."""
        self.page = vitals.new_page()
