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
from ..tape.store import is_scratch

_CODE = (".py", ".pyc")  # A replay loads the text that the live game loaded.


@functools.cache
def watch(since: float) -> ChangedFiles:
    """A copy of a checkpoint that a query has left goes on with that query's watch."""
    return ChangedFiles(since)


class ChangedFiles:
    """A watch on the files that this process opens, which lasts until it ends."""

    def __init__(self, since: float) -> None:
        self._since = since
        #: The first one that has changed, if any.
        self.first: Path | None = None
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event != "open" or self.first or isinstance(args[0], int) or is_our_work():
            return
        with unwatched(), contextlib.suppress(OSError):
            path = locate(args[0])
            if path is None or path.suffix in _CODE or is_scratch(path):
                return
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(status.st_mode) and max(status.st_mtime, status.st_ctime) > self._since:
                self.first = path
