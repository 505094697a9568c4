"""Parts a checkpoint from the memory that a fork leaves shared, such as a window's pixels."""

from __future__ import annotations

import ctypes
import mmap
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .obstacles import Obstacle, is_drivers

# A pattern that began with the line would be tried at every byte of some hundred lines.
_SHARED = re.compile(rb" r(.).s \S+ \S+ \d+ *(.*)")
_KEPT = ("/SYSV", "/dev/zero")  # a window's pixels, and `mmap.mmap(-1, ...)`
_MOST_BYTES = 128 * 2**20
_MAP_FIXED = 0x10


class Region(NamedTuple):
    """Memory that the process shares with others, and may write to."""

    start: int
    size: int
    #: Empty if it is a driver's, and of no use to a copy.
    content: bytes


def read_all(is_changed: Callable[[Path], bool]) -> tuple[list[Region], list[Path]]:
    """Before the fork, since the game writes there again as soon as it goes on.

    It also gives the files that are mapped for reading. Those must stay as they are.
    """
    regions, read, maps = [], [], Path("/proc/self/maps").read_bytes()
    for found in _SHARED.finditer(maps):
        addresses = maps[maps.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        (start, end), file = (int(x, 16) for x in addresses.split(b"-")), os.fsdecode(found[2])
        is_kept, is_written = file.startswith(_KEPT), found[1] == b"w"
        is_too_large = is_kept and end - start > _MOST_BYTES
        if is_changed(Path(file)) or (is_written and (is_too_large or not is_drivers(file))):
            raise Obstacle(f"the game has mapped {file}, which may change, into its memory")
        if is_written:
            content = ctypes.string_at(start, (end - start) * is_kept)
            regions.append(Region(start, end - start, content))
        else:
            read.append(Path(file))
    return regions, read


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
