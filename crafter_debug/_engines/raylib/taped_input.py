"""Reads the player's input from a raylib game's tape. It needs no raylib: the codes are GLFW's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._plans import builder
from ..._plans.builder import PlanBuilder
from ..._plans.keys import keys_to_type

# By its first code, a row of keys.
_ROWS = {
    256: "escape return tab backspace insert delete right left down up pageup pagedown home end",
    280: "capslock",
    283: "printscreen pause",
    290: "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15",
    320: "kp0 kp1 kp2 kp3 kp4 kp5 kp6 kp7 kp8 kp9",
    330: "kp_period kp_divide kp_multiply kp_minus kp_plus kp_enter",
    340: "lshift lctrl lalt lgui rshift rctrl ralt rgui menu",
}
_KEYS = {code: keys_to_type(chr(code))[-1] for code in range(32, 97)}
_KEYS |= {
    code: name for first, row in _ROWS.items() for code, name in enumerate(row.split(), first)
}
_BUTTONS = {0: "left", 1: "right", 2: "middle"}
_LEFT_OUT = {
    "close": builder.CLOSING,
    "drop": builder.FILES,
    "scroll": builder.WHEEL,
    "size": builder.RESIZING,
}


class RaylibInputReader:
    """The `InputReader` for raylib, whose tape has the events that its polling calls answer by."""

    def __init__(self, plan: PlanBuilder) -> None:
        self._plan = plan

    def read(self, readings: Mapping[str, list[Any]]) -> None:
        plan = self._plan
        if any(readings.get("gamepads", [])[::2]):
            plan.leave_out(builder.JOYSTICK)
        for kind, *args in (x for poll in readings.get("events", [])[::2] for x in poll):
            if kind == "key":
                plan.key(_KEYS.get(args[0]), bool(args[2]))
            elif kind == "button":
                plan.button(_BUTTONS.get(args[0]), bool(args[1]))
            elif kind == "move":
                plan.move(*args)
            elif kind == "char" and args[0] > 0x7F:
                plan.leave_out("text that a US keyboard cannot type")
            elif kind in _LEFT_OUT:
                plan.leave_out(_LEFT_OUT[kind])
