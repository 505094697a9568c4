"""Passes the events of each poll through a tape, with the gamepads and the window's size."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec

from ..._core.loop.tape_hooks import MISSING, Tape
from .core_state import CoreState
from .events import PRESS, RELEASE, Event, Events, control_of
from .library import Library
from .window import Window

_Int = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
_Length = Annotated[int, msgspec.Meta(ge=0, lt=2**15)]
# raylib indexes its arrays with these unchecked, and a tape may be a stranger's.
_ARGUMENTS: dict[str, Any] = {
    "key": tuple[Annotated[int, msgspec.Meta(ge=0, lt=512)], _Int, _Int, _Int],
    "char": tuple[Annotated[int, msgspec.Meta(ge=0, le=0x10FFFF)]],
    "button": tuple[Annotated[int, msgspec.Meta(ge=0, lt=8)], _Int, _Int],
    "move": tuple[float, float],
    "scroll": tuple[float, float],
    "enter": tuple[_Int],
    "drop": tuple[Annotated[bytes, msgspec.Meta(max_length=4_095)], ...],
    "size": tuple[_Length, _Length],
    "close": tuple[()],
}
_MODIFIER_KEYS = range(340, 348)


class TapedEvents:
    """Chooses between the real events and the tape's, and records those that raylib gets."""

    def __init__(
        self, tape: Tape, library: Library, window: Window, events: Events, core: CoreState
    ) -> None:
        self._tape = tape
        self._c = library.c
        self._window = window
        self._events = events
        self._core = core
        # While it replays: what the tape holds down, its mouse, and what is real.
        self._held: set[tuple[str, int]] = set()
        self._mouse: Event | None = None
        self._missed_size: Event | None = None  # the real window's last
        self._real_gamepads: bytes | None = None

    def choose(self, real: list[Event]) -> list[Event]:
        """The events for this poll."""
        tape = self._tape
        if tape.replaying:
            self._branch_on(real)
        if tape.replaying:
            self._missed_size = next((x for x in real[::-1] if x[0] == "size"), self._missed_size)
            events = self._decode(tape.take("events"))
        else:
            events = [*self._let_go(), *real, *self._events.take_injected()]
        if tape.is_games():
            tape.note("events", events)
        return events

    def _branch_on(self, real: list[Event]) -> None:
        """A person at the window leaves the tape by pressing something."""
        for event in real:
            if event[0] == "close":
                self._tape.branch("the window was asked to close", to_end=True)
            elif self._tape.fast_forwarding or event[1] in _MODIFIER_KEYS:
                continue
            elif control_of(event, PRESS):
                self._tape.branch("input in the window")

    def _decode(self, taped: Any) -> list[Event]:
        try:
            events = [
                (kind, *msgspec.convert(args, _ARGUMENTS[kind]))
                for kind, *args in (() if taped is MISSING else taped)
            ]
        except (ValueError, TypeError, KeyError):
            self._tape.diverge("the tape holds an event that raylib cannot take")
            return []
        for event in events:
            if control := control_of(event, PRESS):
                self._held.add(control)
            elif control := control_of(event, RELEASE):
                self._held.discard(control)
            elif event[0] == "move":
                self._mouse = event
            elif event[0] == "size" and all(event[1:]):
                self._window.resize(*event[1:])
        return events

    def _let_go(self) -> list[Event]:
        """After a replay: the releases that were to come are in the future that is left behind."""
        if self._mouse is not None and self._c.IsCursorHidden():
            # Or a camera that follows the mouse would jump at its first move.
            self._c.glfwSetCursorPos(self._window.handle, *self._mouse[1:])
        if not (self._held or self._mouse or self._missed_size):
            return []
        held = sorted(self._held)
        events: list[Event] = [
            (*x, 0, RELEASE, 0) if x[0] == "key" else (*x, RELEASE, 0) for x in held
        ]
        known = "size", self._c.GetRenderWidth(), self._c.GetRenderHeight()
        if self._missed_size not in (None, known):  # The user has resized it meanwhile.
            events.append(("size", *self._window.size()))
        self._held, self._mouse, self._missed_size = set(), None, None
        return events

    def before_poll(self) -> None:
        """raylib goes on from the real gamepads' state, and keeps their names there."""
        if self._real_gamepads is not None:
            self._core.write_gamepads(self._real_gamepads)
            self._real_gamepads = None

    def read_gamepads(self) -> None:
        real = self._core.read_gamepads()
        taped = self._tape.read("gamepads", lambda: real, sticky=True)
        if taped != real and type(taped) is bytes:
            self._real_gamepads = real
            self._core.write_gamepads(taped)

    def fit(self) -> None:
        """Give the window the size that it had on the tape, where the desktop has chosen that."""
        c, tape = self._c, self._tape
        if self._window.handle is None or not tape.is_games():
            return
        size = [c.GetScreenWidth(), c.GetScreenHeight()]
        if (taped := tape.read("screen size", lambda: size)) != size:
            for event in self._decode([["size", *taped]]):
                self._events.deliver(event)
            if [c.GetScreenWidth(), c.GetScreenHeight()] != taped:
                tape.diverge("the window cannot have the size that it had")
