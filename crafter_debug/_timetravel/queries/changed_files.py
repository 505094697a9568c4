"""Notices when a replay reads a file that has changed since the live game began.

A tape does not hold the files that the game only read, so such a replay may show another past.
"""

from __future__ import annotations

import contextlib
import functools
import os
import stat
import sys
from pathlib import Path
from typing import Any

from ..files.callers import is_our_work, unwatched
from ..files.paths import locate
from ..program_files import ProgramFiles
from ..tape.store import is_scratch


@functools.cache
def watch(since: float, files: ProgramFiles) -> ChangedFiles:
    """A copy of a checkpoint that a query has left goes on with that query's watch."""
    return ChangedFiles(since, files)


class ChangedFiles:
    """A watch on the files that this process opens, which lasts until it ends."""

    def __init__(self, since: float, files: ProgramFiles) -> None:
        self._files = files
        self._since = since
        #: The first one that has changed, if any.
        self.first: Path | None = None
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event != "open" or self.first or isinstance(args[0], int) or is_our_work():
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
