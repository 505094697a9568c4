"""Reads the player's input out of a pyglet game's tape. It needs no pyglet: the codes are X11's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._plans import builder
from ..._plans.builder import PlanBuilder
from ..._plans.keys import keys_to_type

# By its first code, a row of keys.
_ROWS = {
    0xFF08: "backspace tab",
    0xFF0D: "return",
    0xFF13: "pause",
    0xFF1B: "escape",
    0xFF50: "home left up right down pageup pagedown end",
    0xFF61: "printscreen",
    0xFF63: "insert",
    0xFF67: "menu",
    0xFF8D: "kp_enter",
    0xFFAA: "kp_multiply kp_plus",
    0xFFAD: "kp_minus kp_period kp_divide kp0 kp1 kp2 kp3 kp4 kp5 kp6 kp7 kp8 kp9",
    0xFFBE: "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15",
    0xFFE1: "lshift rshift lctrl rctrl capslock",
    0xFFE9: "lalt ralt lgui rgui",
    0xFFFF: "delete",
}
_KEYS = {code: keys_to_type(chr(code))[-1] for code in range(0x20, 0x7F)}
_KEYS |= {code: chr(code) for code in range(0xC0, 0x100)}
_KEYS |= {
    code: name for first, row in _ROWS.items() for code, name in enumerate(row.split(), first)
}
_BUTTONS = {1: "left", 2: "middle", 4: "right"}
_LEFT_OUT = {
    "on_close": builder.CLOSING,
    "on_file_drop": builder.FILES,
    "on_mouse_scroll": builder.WHEEL,
}


class PygletInputReader:
    """The `InputReader` for pyglet and arcade, which get all their input as events."""

    def __init__(self, plan: PlanBuilder) -> None:
        self._plan = plan
        #: The first window's, in the game's units and in pixels.
        self._heights: tuple[int, int] | None = None
        self._window: int | None = None

    def read(self, readings: Mapping[str, list[Any]]) -> None:
        for source, runs in readings.items():
            if source.startswith(("events", "window.")):
                for events in runs[::2]:
                    for event in events if type(events) is list else ():
                        self._read_event(source, *event)

    def _read_event(self, source: str, kind: str, number: int, name: str, args: list[Any]) -> None:
        plan = self._plan
        if kind != "window":
            plan.leave_out(builder.JOYSTICK)
        elif name == "sizes" and self._window in (None, number):
            if self._heights is not None and source.startswith("events"):
                plan.leave_out(builder.RESIZING)
            self._window, self._heights = number, (args[0][1], args[1][1])
        elif name in ("on_key_press", "on_key_release"):
            plan.key(_KEYS.get(args[0]), name == "on_key_press")
        elif name in ("on_mouse_motion", "on_mouse_drag", "on_mouse_press", "on_mouse_release"):
            if self._heights is None or number not in (self._window, -1):
                plan.leave_out("the mouse in another window")
                return
            height, pixels = self._heights
            plan.move(args[0] * pixels / height, (height - 1 - args[1]) * pixels / height)
            if name in ("on_mouse_press", "on_mouse_release"):
                plan.button(_BUTTONS.get(args[2]), name == "on_mouse_press")
        elif name in _LEFT_OUT:
            plan.leave_out(_LEFT_OUT[name])
