"""Keeps an old checkpoint's picture compressed. It is a third of a small game's checkpoint."""

from __future__ import annotations

import ctypes
import mmap
import zlib
from pathlib import Path

_ENTRY_SIZE, _EXCLUSIVE_BYTE = 8, 7  # In `pagemap`, bit 56 says that no other process has the page.


class PackedPicture:
    """The whole pages of a picture, in a sleeping checkpoint. Nothing looks at them there."""

    def __init__(self, memory: range) -> None:
        """`memory` holds the addresses of its pixels."""
        self._start = memory.start + -memory.start % mmap.PAGESIZE
        self._size = max(memory.stop - self._start, 0) // mmap.PAGESIZE * mmap.PAGESIZE
        self._packed: bytes | None = None
        self._has_tried = False

    def pack(self) -> None:
        if self._has_tried or not self._size:
            return
        self._has_tried = True
        packed = zlib.compress((ctypes.c_char * self._size).from_address(self._start), 1)
        if 2 * len(packed) < self._unshared_bytes():
            self._packed = packed
            start, size = ctypes.c_void_p(self._start), ctypes.c_size_t(self._size)
            ctypes.CDLL(None).madvise(start, size, mmap.MADV_DONTNEED)

    def _unshared_bytes(self) -> int:
        """A part that the game has not redrawn is shared with other checkpoints, and is free."""
        with Path("/proc/self/pagemap").open("rb", buffering=0) as pages:
            pages.seek(self._start // mmap.PAGESIZE * _ENTRY_SIZE)
            entries = pages.read(self._size // mmap.PAGESIZE * _ENTRY_SIZE)
        return sum(byte & 1 for byte in entries[_EXCLUSIVE_BYTE::_ENTRY_SIZE]) * mmap.PAGESIZE

    def unpack(self) -> None:
        """In a copy."""
        if self._packed is not None:
            pixels, self._packed = zlib.decompress(self._packed, bufsize=self._size), None
            ctypes.memmove(self._start, pixels, self._size)
