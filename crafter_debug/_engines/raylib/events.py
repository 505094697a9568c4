"""Stands between GLFW and raylib, so that input reaches raylib only when the game polls.

raylib learns of keys, the mouse and the window through callbacks that it gives GLFW. Ours take
their place and queue each event. At the game's poll, raylib's own callbacks are called with those
events, with injected ones, or with a tape's. So all of raylib sees the same input: the getters,
and also the camera and raygui, which read it in C.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from ..base import Hotkey, Loop
from .library import Library
from .window import Window

#: A kind, and then the arguments of its callback without the window.
Event = tuple[Any, ...]

RELEASE, PRESS = 0, 1
#: GLFW's bit for each modifier.
MODIFIER_BITS = {"shift": 1, "ctrl": 2, "alt": 4, "gui": 8}

_CALLBACKS = {
    "key": "glfwSetKeyCallback",
    "char": "glfwSetCharCallback",
    "button": "glfwSetMouseButtonCallback",
    "move": "glfwSetCursorPosCallback",
    "scroll": "glfwSetScrollCallback",
    "enter": "glfwSetCursorEnterCallback",
    "drop": "glfwSetDropCallback",
    "size": "glfwSetFramebufferSizeCallback",
    "close": "glfwSetWindowCloseCallback",
}
_HOTKEYS: dict[int, Hotkey] = {296: "F7", 297: "F8", 298: "F9", 299: "F10"}  # by raylib's key
_MOST_QUEUED = 1_000


def control_of(event: Event, action: int) -> tuple[str, int] | None:
    """The key or button of an event in which one is pressed, or released."""
    return event[:2] if event[0] in ("key", "button") and event[-2] == action else None


class Events:
    """The events that wait for the game's next poll, and the way to hand them to raylib."""

    def __init__(self, loop: Loop, library: Library, window: Window) -> None:
        self._loop = loop
        self._c, self._ffi = library.c, library.ffi
        self._window = window
        self._raylibs: dict[str, Callable[..., None]] = {}
        self._ours: dict[str, Any] = {}  # GLFW keeps only their addresses.
        self._real: deque[Event] = deque()
        self.injected: deque[Event] = deque()
        self._is_behind = False
        self._hotkeys: deque[Hotkey] = deque()
        self._held_hotkeys: set[int] = set()
        self._interruption: BaseException | None = None
        #: What `WindowShouldClose` says until the next poll.
        self.is_closing = False
        loop.patches.on_undo(self._step_aside)

    def attach(self) -> None:
        """Call once the window is open. A game that keeps its own time keeps its own input too."""
        self._real.clear()
        self.is_closing = False
        for kind, name in _CALLBACKS.items():
            set_callback = getattr(self._c, name)
            if kind not in self._ours:
                signature = self._ffi.typeof(set_callback).result
                queue = functools.partial(self._queue, kind)
                self._ours[kind] = self._ffi.callback(signature, queue, onerror=self._on_error)
            self._raylibs[kind] = set_callback(self._window.handle, self._ours[kind])
        if self._loop.clock is None:
            self._step_aside()

    def _step_aside(self) -> None:
        for kind, callback in self._raylibs.items() if self._window.handle else ():
            set_callback = getattr(self._c, _CALLBACKS[kind])
            if (found := set_callback(self._window.handle, callback)) != self._ours[kind]:
                set_callback(self._window.handle, found)  # The game has put its own there.

    # From GLFW

    def _queue(self, kind: str, handle: object, *args: Any) -> None:
        if kind == "close":
            self._c.glfwSetWindowShouldClose(handle, False)
        elif kind == "drop":
            if not (args := tuple(self._ffi.string(args[1][at]) for at in range(args[0]))):
                return
        elif kind == "key" and (args[0] < 0 or self._takes_hotkey(*args)):
            return
        if self._loop.headless and kind != "size":
            return
        if (
            kind in ("move", "size")
            and len(self._real) > _MOST_QUEUED
            and self._real[-1][0] == kind
        ):
            self._real.pop()
        self._real.append((kind, *args))

    def _takes_hotkey(self, key: int, scancode: int, action: int, modifiers: int) -> bool:
        if key in self._held_hotkeys:  # It repeats or comes up, and Ctrl may have come up first.
            if action == RELEASE:
                self._held_hotkeys.remove(key)
            return True
        is_ctrl_alone = modifiers & sum(MODIFIER_BITS.values()) == MODIFIER_BITS["ctrl"]
        if not (self._loop.on_hotkey and key in _HOTKEYS and action == PRESS and is_ctrl_alone):
            return False
        self._held_hotkeys.add(key)
        self._hotkeys.append(_HOTKEYS[key])
        return True

    def _on_error(self, kind: object, error: BaseException, traceback: object) -> None:
        """A signal's handler may run in a callback, where cffi would drop what it raises."""
        self._interruption = error

    def after_gathering(self) -> None:
        """Call when GLFW has looked for events, to do what a callback must not."""
        error, self._interruption = self._interruption, None
        if error is not None:
            raise error
        while self._hotkeys and self._loop.on_hotkey is not None:
            self._loop.on_hotkey(self._hotkeys.popleft())

    def gather_while_paused(self) -> bool:
        """True if the user has asked to close the window."""
        self._c.glfwPollEvents()
        self.after_gathering()
        self._is_behind = True
        return ("close",) in self._real

    # To raylib

    def take_real(self) -> list[Event]:
        """Those for this poll.

        raylib misses a key that goes down and up between two polls. So after a pause and in a
        step, such a release and all that follows it waits for the next.
        """
        events: list[Event] = []
        pressed = set()
        is_behind = self._is_behind or (self._loop.clock and self._loop.clock.is_virtual())
        while self._real:
            if is_behind and control_of(self._real[0], RELEASE) in pressed:
                return events
            events.append(self._real.popleft())
            if control := control_of(events[-1], PRESS):
                pressed.add(control)
        self._is_behind = False
        return events

    def take_injected(self) -> Iterator[Event]:
        while self.injected:
            yield self.injected.popleft()

    def deliver(self, event: Event) -> None:
        (kind, *args), handle, c = event, self._window.handle, self._c
        if kind == "close":
            self.is_closing = True
            return
        if kind == "drop":
            args = [len(args), [self._ffi.new("char[]", path) for path in args]]
        elif kind == "size":
            self._window.note_size(*args)
        self._raylibs[kind](handle, *args)
        if kind == "key" and c.glfwWindowShouldClose(handle):  # It was the exit key.
            c.glfwSetWindowShouldClose(handle, False)
            self.is_closing = True
