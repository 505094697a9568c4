"""Reads the window's back buffer through whatever OpenGL context is current."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint, c_void_p
from typing import Any

from .._core.pixels import Pixels

_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)

_RGBA, _UNSIGNED_BYTE, _VERSION = 0x1908, 0x1401, 0x1F02
_PACK_ROW_LENGTH, _PACK_ALIGNMENT = 0x0D02, 0x0D05
_READ_FRAMEBUFFER, _READ_FRAMEBUFFER_BINDING = 0x8CA8, 0x8CAA
_PACK_BUFFER, _PACK_BUFFER_BINDING = 0x88EB, 0x88ED


def read_pixels(address_of: Callable[[str], int], size: tuple[int, int]) -> Pixels:
    """Leaves the context's state as the game had it."""

    def function(name: str, *takes: Any, gives: Any = None) -> Any:
        return _PROTOTYPE(gives, *takes)(address_of(name))

    # What to set, the name by which it is set, that by which it is read, and its value here.
    store = function("glPixelStorei", c_uint, c_int)
    settings = [(store, _PACK_ALIGNMENT, _PACK_ALIGNMENT, 4)]
    version = function("glGetString", c_uint, gives=c_char_p)(_VERSION) or b""
    if version.removeprefix(b"OpenGL ES ")[:1] >= b"3":
        bind_frame, bind = (
            function(x, c_uint, c_uint) for x in ("glBindFramebuffer", "glBindBuffer")
        )
        settings.append((store, _PACK_ROW_LENGTH, _PACK_ROW_LENGTH, 0))
        settings.append((bind_frame, _READ_FRAMEBUFFER, _READ_FRAMEBUFFER_BINDING, 0))
        settings.append((bind, _PACK_BUFFER, _PACK_BUFFER_BINDING, 0))

    before = [c_int() for _ in settings]
    for (change, name, query, value), old in zip(settings, before, strict=True):
        function("glGetIntegerv", c_uint, c_void_p)(query, ctypes.byref(old))
        change(name, value)
    data = ctypes.create_string_buffer(4 * size[0] * size[1])
    read = function("glReadPixels", c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p)
    read(0, 0, *size, _RGBA, _UNSIGNED_BYTE, data)
    for (change, name, _, _), old in zip(settings, before, strict=True):
        change(name, old.value)
    return Pixels(data.raw, size, "RGBA", bottom_up=True)
