"""Knows the files that the game has read, and so whether one has been edited since.

A checkpoint holds what the game made of a level or a picture. After an edit, only a game that runs
from its first line would see the new one.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._engines.registry import FILE_READERS, FILE_READING_CLASSES
from ..._platform.constructors import wrap_constructor
from ..._platform.patches import Patches
from ..tape.store import is_scratch
from .callers import is_games_call, unwatched
from .paths import locate

_MOST_FILES = 50_000

#: A file's size and the time of its last change. Empty if there is no such file.
Stamp = list[int]


def stamp_of(file: str) -> Stamp:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


class ReadFiles:
    """Each file that the game has opened for reading, as it was the first time."""

    def __init__(self, patches: Patches, on_first: Callable[[Path, bool], None]) -> None:
        """`on_first` gets each file, and whether its name was relative. It runs `unwatched`."""
        self._on_first = on_first
        self.stamps: dict[str, Stamp] = {}
        self._seen: set[object] = set()

        def wrap(names: tuple[str, ...], module: Any) -> None:
            for name in names:
                patches.wrap(module, name, self._load)

        def wrap_classes(names: tuple[str, ...], module: Any) -> None:
            for name in names:
                wrap_constructor(patches, getattr(module, name), self._load_into)

        for wrapper, table in ((wrap, FILE_READERS), (wrap_classes, FILE_READING_CLASSES)):
            for module, names in table.items():
                patches.after_import(module, functools.partial(wrapper, names))

    def _load(self, real: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        self.note(args[0] if args else named.get("file", named.get("filename")))
        return real(*args, **named)

    def _load_into(self, real: Any, made: object, /, *args: Any, **named: Any) -> None:
        self._load(functools.partial(real, made), *args, **named)

    def note(self, file: object) -> None:
        """Call just before the game opens it."""
        if not isinstance(file, str | Path) or (name := str(file)).endswith(".pyc"):
            return
        if len(self._seen) < _MOST_FILES and is_games_call():
            with unwatched(), contextlib.suppress(OSError):
                if (key := os.path.abspath(name)) not in self._seen:  # noqa: PTH100
                    self._seen.add(key)
                    if (path := locate(name)) is not None and not is_scratch(path):
                        self.stamps.setdefault(str(path), stamp_of(str(path)))
                        self._on_first(path, not os.path.isabs(name))  # noqa: PTH117

    def inherit(self, stamps: dict[str, Stamp]) -> None:
        self.stamps = stamps | self.stamps

    def first_edited(self, but: set[Path]) -> str | None:
        """Any thread may ask."""
        with unwatched():
            for file, stamp in self.stamps.copy().items():
                is_changed = stamp_of(file) != stamp
                if is_changed and but.isdisjoint((Path(file), *Path(file).parents)):
                    return file
        return None
