"""Says how a game's process has ended, and what it last wrote."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

LAST_LINES = 30
_WINDOWS_FAULTS = 0xC0000000  # and above. They are known by their hexadecimal form.


def describe_exit(status: int, output: str) -> tuple[str, dict[str, Any]]:
    ending = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
    if status >= _WINDOWS_FAULTS:
        ending += f" (0x{status:X})"
    return f"The game {ending}.", {"exit_status": status, "output": output}


def last_lines(path: Path, start: int = 0, most: int = LAST_LINES) -> str:
    """Of what the file holds from byte `start` on."""
    with path.open("rb") as log:
        log.seek(max(start, log.seek(0, os.SEEK_END) - 8_000))
        return "\n".join(log.read().decode(errors="replace").splitlines()[-most:])
