"""The functions of SDL 2 that pygame does not offer."""

from __future__ import annotations

import ctypes
from typing import Any

_OVERRIDE = 2  # SDL_HINT_OVERRIDE: the hint counts for more than the environment.


class SurfaceStruct(ctypes.Structure):
    """`SDL_Surface`"""

    _fields_ = (
        ("flags", ctypes.c_uint32),
        ("format", ctypes.POINTER(ctypes.c_uint32)),  # Its first field names the format.
        ("size_and_pitch", ctypes.c_int * 3),
        ("pixels", ctypes.c_void_p),
        ("userdata", ctypes.c_void_p),
        ("locked", ctypes.c_int),
        ("list_blitmap", ctypes.c_void_p),
        ("clip_rect", ctypes.c_int * 4),
        ("map", ctypes.c_void_p),
        ("refcount", ctypes.c_int),
    )

    @classmethod
    def of(cls, surface: object) -> SurfaceStruct:
        """A pygame Surface holds the pointer as its first field."""
        pointer = ctypes.c_void_p.from_address(id(surface) + object.__basicsize__)
        return cls.from_address(pointer.value or 0)

    def keep(self) -> None:
        """SDL will not free it, nor its pixels."""
        self.refcount += 1

    def take_pixels_of(self, other: SurfaceStruct) -> None:
        for field in ("pixels", "locked", "clip_rect"):
            setattr(self, field, getattr(other, field))

    def layout(self) -> tuple[int, ...]:
        return self.format[0], *self.size_and_pitch


def library_of(module: Any) -> Any:
    """One of pygame's modules, through which the very libraries that it uses are reached."""
    return ctypes.CDLL(module.__file__)


def set_hints(sdl: Any, **hints: str) -> None:
    for name, value in hints.items():
        sdl.SDL_SetHintWithPriority(name.encode(), value.encode(), _OVERRIDE)
