"""What we say on the game's own standard error."""

from __future__ import annotations

import contextlib
import sys

from .._format.rendering import escape_control_chars


def notice(text: str) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(f"crafter-debug: {escape_control_chars(text)}\n")
        sys.stderr.flush()
