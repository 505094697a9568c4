"""Reads the player's input out of a pygame game's tape. It needs no pygame: the codes are SDL's."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

from ..._plans import builder
from ..._plans.builder import PlanBuilder

_SYMBOLS = "minus equals leftbracket rightbracket backslash"
_MORE_SYMBOLS = "semicolon quote backquote comma period slash"
# By its first scancode: a row of keys, and the characters that are their key codes, if any.
_ROWS = {
    4: (" ".join(string.ascii_lowercase), string.ascii_lowercase),
    30: (" ".join("1234567890"), "1234567890"),
    40: (f"return escape backspace tab space {_SYMBOLS}", "\r\x1b\b\t -=[]\\"),
    51: (_MORE_SYMBOLS, ";'`,./"),
    57: ("capslock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 printscreen", ""),
    72: ("pause insert home pageup", ""),
    76: ("delete", "\x7f"),
    77: ("end pagedown right left down up", ""),
    84: ("kp_divide kp_multiply kp_minus kp_plus kp_enter", ""),
    89: ("kp1 kp2 kp3 kp4 kp5 kp6 kp7 kp8 kp9 kp0 kp_period", ""),
    104: ("f13 f14 f15", ""),
    118: ("menu", ""),
    224: ("lctrl lshift lalt lgui rctrl rshift ralt rgui", ""),
}
_BY_SCANCODE = {
    code: name for first, (row, _) in _ROWS.items() for code, name in enumerate(row.split(), first)
}
_BY_KEY_CODE = {2**30 | code: name for code, name in _BY_SCANCODE.items()} | {
    ord(character): _BY_SCANCODE[code]
    for first, (_, characters) in _ROWS.items()
    for code, character in enumerate(characters, first)
}
_BUTTONS = {1: "left", 2: "middle", 3: "right"}
_WHEEL_BUTTONS = (4, 5)
_KEYDOWN, _KEYUP, _MOTION, _BUTTONDOWN, _BUTTONUP = 0x300, 0x301, 0x400, 0x401, 0x402
_LEFT_OUT = {
    0x100: builder.CLOSING,
    0x403: builder.WHEEL,
    **dict.fromkeys([*range(0x600, 0x605), *range(0x650, 0x653)], builder.JOYSTICK),
    **dict.fromkeys(range(0x700, 0x703), "touches"),
    0x1000: builder.FILES,
    0x8001: builder.RESIZING,
}
_JOYSTICK_QUESTIONS = (".get_axis", ".get_button", ".get_hat", ".get_ball")


class PygameInputReader:
    """The `InputReader` for pygame, whose games may read events, or poll, or do both.

    Events come first, since only they have the order of two keys. Of a poll, only a change in its
    answer counts, and not if an event of that tick tells of the same key: a game that polls before
    it reads its events gets the answer a tick late.
    """

    def __init__(self, plan: PlanBuilder) -> None:
        self._plan = plan
        self._names: dict[int, str | None] = dict(_BY_SCANCODE)  # Events tell of another layout.
        self._keys: set[int] = set()
        self._buttons: set[int] = set()
        self._position = [0, 0]
        self._told: set[str | None] = set()  # the keys and buttons of this segment's events

    def read(self, readings: Mapping[str, list[Any]]) -> None:
        for position in readings.get("mouse.get_pos", [])[::2]:
            if type(position) is list and position != self._position:
                self._plan.move(*position)
                self._position = position
        self._told.clear()
        for kind, attributes in _events_in(readings):
            self._read_event(kind, attributes)
        self._read_polls(readings)

    def _read_polls(self, readings: Mapping[str, list[Any]]) -> None:
        plan = self._plan
        for down in map(set, readings.get("key.get_pressed", [])[::2]):
            for code in sorted(down ^ self._keys):
                if (name := self._names.get(code)) not in self._told:
                    plan.key(name, code in down)
            self._keys = down
        for source, runs in readings.items():
            if source.startswith("mouse.get_pressed"):
                for states in (x for x in runs[::2] if type(x) is list):
                    down = {number for number, state in enumerate(states, 1) if state}
                    for number in sorted(down ^ self._buttons):
                        if f"button {number}" not in self._told:
                            plan.button(_BUTTONS.get(number), number in down)
                    self._buttons = down
            elif any(question in source for question in _JOYSTICK_QUESTIONS):
                plan.leave_out(builder.JOYSTICK)

    def _read_event(self, kind: int, attributes: dict[str, Any]) -> None:
        plan = self._plan
        if kind in (_KEYDOWN, _KEYUP):
            plan.key(name := _name_of(attributes["key"]), kind == _KEYDOWN)
            self._told.add(name)
            if attributes.get("scancode"):
                self._names[attributes["scancode"]] = name
        elif kind in (_MOTION, _BUTTONDOWN, _BUTTONUP):
            plan.move(*attributes["pos"])
            if attributes.get("button") in _WHEEL_BUTTONS:
                plan.leave_out(builder.WHEEL)
            elif kind != _MOTION:
                plan.button(_BUTTONS.get(attributes["button"]), kind == _BUTTONDOWN)
                self._told.add(f"button {attributes['button']}")
        elif kind in _LEFT_OUT:
            plan.leave_out(_LEFT_OUT[kind])


def _events_in(readings: Mapping[str, list[Any]]) -> list[list[Any]]:
    """Those from outside: not the game's own, nor its threads'."""
    return [x for poll in readings.get("events", [])[::2] for x in poll if x and len(x) == 2]


def _name_of(code: int) -> str | None:
    """A letter of another layout is a key of its own."""
    if 0xA0 < code < 0x3000 and chr(code).isalpha():
        return chr(code)
    return _BY_KEY_CODE.get(code)
