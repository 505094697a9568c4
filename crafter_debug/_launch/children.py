"""What starting and ending any child process takes."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Mapping
from typing import Protocol


class _Process(Protocol):
    pid: int

    def kill(self) -> None: ...


def changed(environment: Mapping[str, str], by: Mapping[str, str | None] | None) -> dict[str, str]:
    """None removes a variable."""
    return {name: x for name, x in {**environment, **(by or {})}.items() if x is not None}


def kill_group(process: _Process) -> None:
    """A process that was given a session of its own, with whatever it has started."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
