"""Keeps in a checkpoint's memory the files that the game has changed, as they are at its tick.

For a file that the game first changes later, the tape has what it held.
"""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from ..._protocol.limits import MAX_KEPT_BYTES
from ..files.sandbox import SavedFile
from ..interceptors import Interceptors
from .obstacles import Obstacle

_MOST_FILES = 5_000
_COARSEST_TIME = 2 * 10**9  # A file that is written twice within this may keep its time.


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class SavedFiles:
    """Reads those files. Checkpoints share the content of one that has not changed between them."""

    def __init__(self, interceptors: Interceptors) -> None:
        self._interceptors = interceptors
        self._known: dict[Path, SavedFile] = {}

    def read_all(self) -> list[SavedFile]:
        sandbox, files, room = self._interceptors.sandbox, list[SavedFile](), MAX_KEPT_BYTES
        changed = self._interceptors.changed_so_far()
        tops = (
            sandbox.folder.iterdir()
            if sandbox
            else (x for x in changed.copy() if changed.isdisjoint(x.parents))
        )
        known, self._known, now = self._known, {}, time.time_ns()
        for real, status in (each for top in tops for each in _all_under(top)):
            path = sandbox.as_seen(real) if sandbox else real
            room -= status.st_size * stat.S_ISREG(status.st_mode)
            if room < 0 or len(files) >= _MOST_FILES:
                limit = f"{MAX_KEPT_BYTES >> 20} MiB or {_MOST_FILES:,} files"
                raise Obstacle(f"the game has written more than {limit}")
            if (saved := known.get(path)) is None or _version(saved.status) != _version(status):
                content = None if stat.S_ISDIR(status.st_mode) else real.read_bytes()
                saved = SavedFile(path, content, status)
            if now - status.st_ctime_ns > _COARSEST_TIME:
                self._known[path] = saved
            files.append(saved)
        return files


def _all_under(top: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """The files and folders, each folder before what is in it."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        status = top.stat()
        if stat.S_ISREG(status.st_mode):
            yield top, status
        elif stat.S_ISDIR(status.st_mode) and not top.is_symlink():
            yield top, status
            for child in top.iterdir():
                yield from _all_under(child)
