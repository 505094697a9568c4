"""raylib's file functions that need more than a path in the sandbox. `declaration.py` has the rest.

These make or list folders, or work out a path in C. Here they do that through Python, whose file
operations a replay already leads into its sandbox.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ..._core.loop.tape_hooks import Tape
from .library import Library

_EVERYTHING, _ALL_FILES, _ALL_FOLDERS = b"*.*", b"FILES*", b"DIRS*"  # in a listing's filter


class RaylibFiles:
    """The patches on those functions, for a run that has a tape."""

    def __init__(self, library: Library, tape: Tape) -> None:
        self._raylib, self._c, self._ffi = library.module, library.c, library.ffi
        self._tape = tape
        self._screenshot_folder = b""
        wrappers: dict[str, Callable[..., Any]] = {
            "InitWindow": self._noting_folder,
            "GetWorkingDirectory": self._noting_folder,
            "TakeScreenshot": self._take_screenshot,
            "MakeDirectory": self._make_folder,
            "FileCopy": self._after_making_folder,
            "FileMove": self._after_making_folder,
            "LoadDirectoryFiles": self._load_listing,
            "LoadDirectoryFilesEx": self._load_listing,
            "GetDirectoryFileCount": lambda real, *args: len(self._listing(*args)),
            "GetDirectoryFileCountEx": lambda real, *args: len(self._listing(*args)),
            "OpenURL": self._open_url,
        }
        for name, wrapper in wrappers.items():
            library.lasting.wrap(library.module, name, wrapper)

    def _text(self, text: Any) -> bytes:
        return text if type(text) is bytes else self._ffi.string(text) if text else b""

    def _noting_folder(self, real: Callable[..., Any], /, *args: Any) -> Any:
        """raylib keeps a pointer to the text that `GetWorkingDirectory` last gave."""
        self._screenshot_folder = os.fsencode(os.getcwd())  # noqa: PTH109
        return real(*args)

    def _take_screenshot(self, real: object, name: Any, /) -> None:
        path = os.path.join(self._screenshot_folder, self._text(name))  # noqa: PTH118
        image = self._c.LoadImageFromScreen()
        try:
            self._raylib.ExportImage(image, path)
        finally:
            self._c.UnloadImage(image)

    def _make_folder(self, real: object, path: Any, /) -> int:
        try:
            os.makedirs(self._text(path), exist_ok=True)  # noqa: PTH103
        except OSError:
            return -1
        return 0

    def _after_making_folder(self, real: Callable[..., int], source: Any, target: Any, /) -> int:
        if self._raylib.FileExists(source):
            self._make_folder(None, os.path.dirname(self._text(target)))  # noqa: PTH120
        return real(source, target)

    def _open_url(self, real: Callable[[Any], None], url: Any, /) -> None:
        sys.audit("os.system", f"open {os.fsdecode(self._text(url))}")  # as raylib does in C
        real(url)

    # Listings, whose order differs between disks

    def _listing(self, folder: Any, wanted: Any = _EVERYTHING, deep: Any = False) -> list[bytes]:
        folder, wanted = self._text(folder), self._text(wanted)
        paths = self._tape.read("listing", lambda: [*self._scan(folder, wanted, deep)])
        return [bytes(path) for path in paths]

    def _scan(self, folder: bytes, wanted: bytes, deep: bool) -> Iterator[bytes]:
        names = []
        with contextlib.suppress(OSError):
            names = os.listdir(folder)  # noqa: PTH208
        for path in (folder + os.sep.encode() + name for name in names):
            if os.path.isfile(path):  # noqa: PTH113
                is_any = not wanted or _EVERYTHING in wanted or _ALL_FILES in wanted
                if is_any or self._c.IsFileExtension(path, wanted):
                    yield path
                continue
            if _EVERYTHING in wanted or _ALL_FOLDERS in wanted:
                yield path
            if deep:
                yield from self._scan(path, wanted, deep)

    def _load_listing(self, real: object, /, *args: Any) -> Any:
        """In raylib's own memory, which `UnloadDirectoryFiles` frees."""
        ffi, allocate, paths = self._ffi, self._c.MemAlloc, self._listing(*args)
        listing = ffi.new("FilePathList *", {"count": len(paths)})
        listing.paths = allocate(len(paths) * ffi.sizeof("char *"))
        for at, path in enumerate(paths):
            listing.paths[at] = allocate(len(path) + 1)
            ffi.memmove(listing.paths[at], path, len(path))
        return listing[0]
