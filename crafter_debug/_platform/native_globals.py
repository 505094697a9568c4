"""The global variables of a C library that this process has loaded, on 64-bit Linux."""

from __future__ import annotations

import ctypes
import os
import struct
from pathlib import Path
from typing import Any

# From the ELF format: where the file's head describes its table of sections, and one entry of that.
_HEAD = struct.Struct("=40xQ10xHHH")
_SECTION = struct.Struct("=I12xQQQ")


class _SymbolInfo(ctypes.Structure):
    """`Dl_info`"""

    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


class NativeGlobals:
    """A copy of a library's variables, with which it can be made to forget what it did since."""

    def __init__(self, function: Any, sections: tuple[str, ...] = (".data", ".bss")) -> None:
        """`function` is any of the library's, from ctypes. Raises OSError or KeyError."""
        base, places = _look_up(function).base, _sections_of(file_of(function))
        spans = ((base + places[name][0], places[name][1]) for name in sections)
        self._kept = {start: ctypes.string_at(start, size) for start, size in spans}

    def restore(self) -> None:
        """No thread may be in the library."""
        for start, content in self._kept.items():
            ctypes.memmove(start, content, len(content))

    def forget(self, pointer: int) -> None:
        """Set the variables that hold `pointer` to null, and leave the others."""
        for start, content in self._kept.items():
            words = (ctypes.c_uint64 * (len(content) // 8)).from_address(start)
            words[:] = [0 if word == pointer else word for word in words]


def _look_up(function: Any) -> _SymbolInfo:
    ctypes.CDLL(None).dladdr(function, ctypes.byref(found := _SymbolInfo()))
    return found


def file_of(function: Any) -> Path:
    """The library in which a function from ctypes lies."""
    return Path(os.fsdecode(_look_up(function).file))


def _sections_of(library: Path) -> dict[str, tuple[int, int]]:
    """By name: where each lies from the library's base, and its size."""
    with library.open("rb") as file:
        offset, entry_size, count, names_entry = _HEAD.unpack(file.read(_HEAD.size))
        file.seek(offset)
        entries = [_SECTION.unpack_from(file.read(entry_size)) for _ in range(count)]
        file.seek(entries[names_entry][2])
        names = file.read(entries[names_entry][3])
    return {
        names[name : names.index(0, name)].decode(): (address, size)
        for name, address, _, size in entries
    }
