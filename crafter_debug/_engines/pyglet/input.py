"""Injected input as pyglet's window events, which its state handlers follow too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core.loop.inputs import Point
from ..._plans.keys import KEYS
from .events import WINDOW, Event, EventQueue
from .windows import MAIN

_SYMBOLS = {
    "backquote": "GRAVE",
    "equals": "EQUAL",
    "leftbracket": "BRACKETLEFT",
    "rightbracket": "BRACKETRIGHT",
    "quote": "APOSTROPHE",
    "lgui": "LWINDOWS",
    "rgui": "RWINDOWS",
    "printscreen": "PRINT",
    "kp_enter": "NUM_ENTER",
    "kp_plus": "NUM_ADD",
    "kp_minus": "NUM_SUBTRACT",
    "kp_multiply": "NUM_MULTIPLY",
    "kp_divide": "NUM_DIVIDE",
    "kp_period": "NUM_DECIMAL",
    **{f"kp{n}": f"NUM_{n}" for n in range(10)},
    **{str(n): f"_{n}" for n in range(10)},
}
_MODIFIERS = {"shift": "MOD_SHIFT", "ctrl": "MOD_CTRL", "alt": "MOD_ALT", "gui": "MOD_WINDOWS"}
_MOTIONS = {name: f"MOTION_{name.upper()}" for name in ("up", "down", "left", "right", "delete")}
_MOTIONS |= {"backspace": "MOTION_BACKSPACE"}
_MOTIONS |= {"home": "MOTION_BEGINNING_OF_LINE", "end": "MOTION_END_OF_LINE"}


class PygletInput:
    """The `Device` for pyglet.

    Dispatching an event runs the game's code, so events wait in the queue until the game goes on.
    """

    def __init__(
        self,
        pyglet: Any,
        events: EventQueue,
        window: Callable[[], Any],
        on_tick: Callable[[], None],
    ) -> None:
        self._pyglet = pyglet
        self._window = window
        self._on_tick = on_tick
        self._events = events
        self._position: Point | None = None
        self._buttons = 0
        self._modifiers = 0

    def queue(self, name: str, *args: Any) -> None:
        self._events.add(Event(WINDOW, MAIN, name, args))

    def _note(self, modifiers: set[str]) -> None:
        self._modifiers = sum(getattr(self._pyglet.window.key, _MODIFIERS[x]) for x in modifiers)

    def code_of(self, name: str) -> int:
        return int(getattr(self._pyglet.window.key, _SYMBOLS.get(name, name.upper())))

    def key(self, name: str, down: bool, modifiers: set[str], text: str) -> None:
        keys = self._pyglet.window.key
        self._note(modifiers)
        symbol = self.code_of(name) if name in KEYS else ord(name)
        self.queue("on_key_press" if down else "on_key_release", symbol, self._modifiers)
        if down and name in _MOTIONS:
            self.queue("on_text_motion", getattr(keys, _MOTIONS[name]))
        elif down and (text or name == "return"):
            self.queue("on_text", text or "\r")

    def button(self, name: str, down: bool, modifiers: set[str]) -> None:
        self._note(modifiers)
        button = getattr(self._pyglet.window.mouse, name.upper())
        self._buttons = self._buttons | button if down else self._buttons & ~button
        event = "on_mouse_press" if down else "on_mouse_release"
        self.queue(event, *(self._position or (0, 0)), button, self._modifiers)

    def move(self, to: Point) -> None:
        if (window := self._window()) is None:
            return
        # pyglet counts from the bottom, and on a dense screen not in the picture's pixels.
        ratio = window.height / window.get_framebuffer_size()[1]
        x, y = int(to[0] * ratio), window.height - 1 - int(to[1] * ratio)
        before, self._position = self._position or (x, y), (x, y)
        motion = x, y, x - before[0], y - before[1]
        if self._buttons:
            self.queue("on_mouse_drag", *motion, self._buttons, self._modifiers)
        else:
            self.queue("on_mouse_motion", *motion)

    def begin_tick(self) -> None:
        self._on_tick()

    def end_tick(self) -> None:
        """pyglet has no state that lasts one tick."""
