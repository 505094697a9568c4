"""Parts a checkpoint from the memory that a fork leaves shared, such as a window's pixels."""

from __future__ import annotations

import ctypes
import mmap
import re
from pathlib import Path
from typing import NamedTuple

from .obstacles import Obstacle, is_drivers

_SHARED = re.compile(rb"^(\w+)-(\w+) rw.s \S+ \S+ \d+ *(.*)$", re.MULTILINE)
_KEPT = ("/SYSV", "/dev/zero")  # a window's pixels, and `mmap.mmap(-1, ...)`
_MOST_BYTES = 128 * 2**20
_MAP_FIXED = 0x10


class Region(NamedTuple):
    """Memory that the process shares with others, and may write to."""

    start: int
    size: int
    #: Empty if it is a driver's, and of no use to a copy.
    content: bytes


def read_all() -> list[Region]:
    """Before the fork, since the game writes there again as soon as it goes on."""
    regions = []
    for found in _SHARED.finditer(Path("/proc/self/maps").read_bytes()):
        start, end, file = int(found[1], 16), int(found[2], 16), found[3].decode(errors="replace")
        is_kept = file.startswith(_KEPT)
        if not is_drivers(file) or (is_kept and end - start > _MOST_BYTES):
            raise Obstacle(f"the game has mapped {file} into its memory for writing")
        regions.append(Region(start, end - start, ctypes.string_at(start, (end - start) * is_kept)))
    return regions


def make_private(regions: list[Region]) -> None:
    """After the fork, in the child. It empties the list."""
    map_memory = ctypes.CDLL(None)["mmap"]
    map_memory.restype = ctypes.c_void_p
    map_memory.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
    access, kind = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    while regions:
        start, size, content = regions.pop()
        if map_memory(start, size, access, kind | _MAP_FIXED, -1, 0) != start:
            raise MemoryError
        ctypes.memmove(start, content, len(content))
