"""The two parts of raylib's own state that no function sets: the gamepads and the frame time.

C functions such as `UpdateCamera` read them directly, so a patch on a getter would not reach them.
Both lie in raylib's global `CORE`. Not every build exports that, but the text that `GetGamepadName`
returns lies inside it.
"""

from __future__ import annotations

import ctypes
from ctypes import c_bool, c_char, c_double, c_float, c_int, c_uint, c_ulonglong

from .library import Library

_PADS = 4
_UNUSUAL_FPS = 7919


class _Gamepads(ctypes.Structure):
    """`CORE.Input.Gamepad`, in raylib's rcore.c."""

    _fields_ = (
        ("last_button", c_int),
        ("axis_counts", c_int * _PADS),
        ("are_ready", c_bool * _PADS),
        ("names", c_char * 128 * _PADS),
        ("buttons", c_char * 32 * _PADS),
        ("previous_buttons", c_char * 32 * _PADS),
        ("axes", c_float * 8 * _PADS),
    )


class _Time(ctypes.Structure):
    """`CORE.Time`, which follows it."""

    _fields_ = (
        *((name, c_double) for name in ("current", "previous", "update", "draw")),
        ("last_frame", c_double),
        ("target_frame", c_double),
        ("base", c_ulonglong),
        ("frames_drawn", c_uint),
    )


GAMEPADS_SIZE = ctypes.sizeof(_Gamepads)


class CoreState:
    """A view of those two parts."""

    def __init__(self, names_address: int) -> None:
        start = names_address - _Gamepads.names.offset
        self._gamepads = (c_char * GAMEPADS_SIZE).from_address(start)
        end = start + GAMEPADS_SIZE
        self.times = _Time.from_address(end + -end % ctypes.alignment(_Time))

    @classmethod
    def find(cls, library: Library) -> CoreState | None:
        """None if this build lays them out otherwise. Call it before the game uses raylib."""
        c = library.c
        if not (names := int(library.ffi.cast("size_t", c.GetGamepadName(0)))):
            return None
        found = cls(names)
        c.SetTraceLogLevel(c.LOG_NONE)
        c.SetTargetFPS(_UNUSUAL_FPS)
        is_right = found.times.target_frame == 1 / _UNUSUAL_FPS
        c.SetTargetFPS(0)
        c.SetTraceLogLevel(c.LOG_INFO)
        return found if is_right else None

    def read_gamepads(self) -> bytes:
        """Without the zeros at its end, so it is empty where there has been no gamepad."""
        state = self._gamepads.raw
        return state.rstrip(b"\0") if state != _NO_GAMEPADS else b""

    def write_gamepads(self, state: bytes) -> None:
        self._gamepads.raw = state[:GAMEPADS_SIZE].ljust(GAMEPADS_SIZE, b"\0")


_NO_GAMEPADS = bytes(GAMEPADS_SIZE)
