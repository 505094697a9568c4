"""Injected input as GLFW's events."""

from __future__ import annotations

from collections.abc import Callable

from ..._core.loop.inputs import Point
from ..._plans.keys import KEYS
from .events import MODIFIER_BITS, PRESS, RELEASE, Events
from .library import Library
from .window import Window

# Where GLFW's name is not ours in capitals. raylib's codes are GLFW's, but stop at F12.
_GLFW_NAMES = {
    "return": "ENTER",
    "backquote": "GRAVE_ACCENT",
    "equals": "EQUAL",
    "leftbracket": "LEFT_BRACKET",
    "rightbracket": "RIGHT_BRACKET",
    "quote": "APOSTROPHE",
    "pageup": "PAGE_UP",
    "pagedown": "PAGE_DOWN",
    "capslock": "CAPS_LOCK",
    "printscreen": "PRINT_SCREEN",
    "kp_plus": "KP_ADD",
    "kp_minus": "KP_SUBTRACT",
    "kp_period": "KP_DECIMAL",
    **{f"kp{n}": f"KP_{n}" for n in range(10)},
    **{
        f"{side[0].lower()}{ours}": f"{side}_{theirs}"
        for side in ("LEFT", "RIGHT")
        for ours, theirs in (
            ("shift", "SHIFT"),
            ("ctrl", "CONTROL"),
            ("alt", "ALT"),
            ("gui", "SUPER"),
        )
    },
}


class RaylibInput:
    """The `Device` for raylib. It queues events for the game's next poll."""

    def __init__(
        self, library: Library, window: Window, events: Events, on_tick: Callable[[], None]
    ) -> None:
        self._library = library
        self._window = window
        self._queue = events.injected.append
        self._on_tick = on_tick

    def code_of(self, name: str) -> int:
        return int(getattr(self._library.module, f"GLFW_KEY_{_GLFW_NAMES.get(name, name.upper())}"))

    def key(self, name: str, down: bool, modifiers: set[str], text: str) -> None:
        if name in KEYS:  # Any other is a character that only another layout has a key for.
            self._queue(
                ("key", self.code_of(name), 0, PRESS if down else RELEASE, _bits(modifiers))
            )
        for character in text if down else "":
            self._queue(("char", ord(character)))

    def button(self, name: str, down: bool, modifiers: set[str]) -> None:
        code = getattr(self._library.c, f"MOUSE_BUTTON_{name.upper()}")
        self._queue(("button", code, PRESS if down else RELEASE, _bits(modifiers)))

    def move(self, to: Point) -> None:
        density = self._window.density() if self._window.handle else 1
        if not self._library.c.IsCursorOnScreen():
            self._queue(("enter", 1))
        self._queue(("move", to[0] / density, to[1] / density))

    def begin_tick(self) -> None:
        self._on_tick()

    def end_tick(self) -> None:
        """raylib's own poll ends what lasts one tick."""


def _bits(modifiers: set[str]) -> int:
    return sum(MODIFIER_BITS[name] for name in modifiers)
