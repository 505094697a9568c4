"""A tape's file, held open."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import ClassVar
from weakref import WeakValueDictionary

from ..._discovery.folder import create_private
from ..._protocol.errors import DebugError

_BINARY = getattr(os, "O_BINARY", 0)
_BLOCK = 2**20


class TapeFile:
    """An open tape, which stays the same tape if its name is moved, removed or given to another.

    Any thread may read it, and so may a process that has inherited its descriptor. It is closed
    with the last reference to it.
    """

    #: All that are open, by their descriptor.
    open_ones: ClassVar[WeakValueDictionary[int, TapeFile]] = WeakValueDictionary()

    def __init__(self, path: Path, descriptor: int) -> None:
        #: Where it was when it was opened.
        self.path = path
        self.descriptor = descriptor
        self.open_ones[descriptor] = self
        self._close = os.close  # The module may be gone by the time that this object goes.

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        try:
            self._close(descriptor)
        except OSError:  # It is closed already, perhaps by the game.
            pass

    @classmethod
    def close_all(cls) -> None:
        """In a woken checkpoint, where a thread that is gone may hold one for good."""
        while cls.open_ones:
            cls.open_ones.popitem()[1].close()

    @classmethod
    def to_read(cls, path: Path) -> TapeFile:
        if not path.is_file():
            raise DebugError("not_found", f"There is no tape {path}. --record makes one.")
        try:
            return cls(path, os.open(path, os.O_RDONLY | _BINARY))
        except OSError as error:
            raise DebugError("failed", f"Cannot read {path}: {error.strerror}.") from None

    @classmethod
    def to_append(cls, path: Path) -> TapeFile:
        """Raises OSError."""
        return cls(path, os.open(path, os.O_RDWR | os.O_APPEND | _BINARY))

    @classmethod
    def create(cls, path: Path) -> TapeFile:
        """An empty one, in the place of any other. Raises OSError."""
        create_private(path).close()
        return cls.to_append(path)

    @classmethod
    def inherit(cls, path: Path, descriptor: int) -> TapeFile:
        """One that the process which started this one holds."""
        if sys.platform == "win32":  # A file that is open cannot lose its name there.
            return cls.to_read(path)
        os.set_inheritable(descriptor, False)
        return cls(path, descriptor)

    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def read(self, offset: int, most: int) -> bytes:
        """It moves no position, since other threads and processes share that."""
        if sys.platform == "win32":
            with self.path.open("rb") as file:
                file.seek(offset)
                return file.read(most)
        return os.pread(self.descriptor, most, offset)

    def bytes_before(self, offset: int) -> bytes:
        """The last few, which tell this tape from another that has been copied over it."""
        return self.read(start := max(offset - 64, 0), offset - start)

    def append(self, data: bytes) -> None:
        while data:
            data = data[os.write(self.descriptor, data) :]

    def append_from(self, other: TapeFile, size: int) -> None:
        """The first `size` bytes of `other`."""
        for offset in range(0, size, _BLOCK):
            self.append(other.read(offset, min(_BLOCK, size - offset)))

    def copy_to(self, path: Path) -> None:
        """Raises OSError, and then leaves nothing at `path`."""
        try:
            with create_private(path) as copy:
                while data := self.read(copy.tell(), _BLOCK):
                    copy.write(data)
        except OSError:
            path.unlink(missing_ok=True)
            raise
