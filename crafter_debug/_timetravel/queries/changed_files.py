"""Notices when a replay reads a file that has changed since the live game began.

A tape does not hold the files that the game only read, so such a replay may show another past.
"""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from pathlib import Path
from typing import Any

from ..files.callers import is_our_work, unwatched
from ..files.paths import locate
from ..program_files import ProgramFiles
from ..tape.store import is_scratch

_watches: list[ChangedFiles] = []  # An audit hook cannot be removed, so a process has only one.


def watch(since: float, files: ProgramFiles) -> ChangedFiles:
    """A copy of a checkpoint that a query has left goes on with what that query has seen."""
    if not _watches:
        _watches.append(ChangedFiles(since, files))
    _watches[0].is_on = True
    return _watches[0]


def stop_watching() -> None:
    """For such a copy that becomes the game. What it reads from then on is what the game read."""
    for each in _watches:
        each.is_on, each.first = False, None


class ChangedFiles:
    """A watch on the files that this process opens."""

    def __init__(self, since: float, files: ProgramFiles) -> None:
        self._files = files
        self.is_on = True
        self._since = since
        #: The first one that has changed, if any.
        self.first: Path | None = None
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if (
            event != "open"
            or not self.is_on
            or self.first
            or isinstance(args[0], int)
            or is_our_work()
        ):
            return
        if str(args[0]) in self._files.loaded:  # A replay has the text that the game loaded.
            return
        with unwatched(), contextlib.suppress(OSError):
            path = locate(args[0])
            if path is None or path.suffix == ".pyc" or is_scratch(path):
                return
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(status.st_mode) and max(status.st_mtime, status.st_ctime) > self._since:
                self.first = path
