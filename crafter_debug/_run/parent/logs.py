"""The temporary files that take the output of launched games, and the cap on those left behind.

A log's name says which process needs it: the one that launched the game, and removes the log with
it, or a detached game itself. That process is judged as a descriptor's is.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
import tempfile
import zlib
from pathlib import Path

from ..._discovery.folder import is_ours
from ..._discovery.liveness import Liveness, judge, pid_space, start_time

#: Of the logs that no process needs any more.
MAX_LOGS = 100
MAX_LOG_BYTES = 256 * 2**20

_NAME = re.compile(r"crafter-debug-[0-9a-f]{8}-(\d{1,10})-(\d{1,15})-([0-9a-f]{8})\.log")


def path_for(run_id: str, pid: int) -> Path:
    """The path of a log that is kept for at least as long as process `pid` runs."""
    started = round((start_time(pid) or 0) * 100)
    return Path(tempfile.gettempdir(), f"crafter-debug-{run_id}-{pid}-{started}-{_space()}.log")


def remove(path: Path) -> None:
    """Windows refuses while another program has it open. It is then left for `prune`."""
    with contextlib.suppress(OSError):
        path.unlink()


def prune() -> None:
    """Removes the oldest logs of processes that have ended, down to the cap."""
    ended = []
    with contextlib.suppress(OSError), os.scandir(tempfile.gettempdir()) as entries:
        for entry in entries:
            if (name := _NAME.fullmatch(entry.name)) and _has_ended(name):
                with contextlib.suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISREG(status.st_mode) and is_ours(status):
                        ended.append((status.st_mtime, status.st_size, Path(entry.path)))
    used = 0
    for number, (_, size, path) in enumerate(sorted(ended, reverse=True), 1):
        used += size
        if number > MAX_LOGS or used > MAX_LOG_BYTES:
            remove(path)


def _has_ended(name: re.Match[str]) -> bool:
    pid, started, space = name.groups()
    return space == _space() and judge(int(pid), int(started) / 100, None) is Liveness.DEAD


def _space() -> str:
    return f"{zlib.crc32(os.fsencode(pid_space())):08x}"
