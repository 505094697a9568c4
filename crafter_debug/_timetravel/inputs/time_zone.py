"""Puts the time zone on the tape, and runs a replay in that zone."""

from __future__ import annotations

import os
import re
import sys
import time
from pathlib import Path

from ..._core.loop.tape_hooks import Tape

_SYSTEM_ZONE = Path("/etc/localtime")
_ZONES = Path("/usr/share/zoneinfo")
_NAME = re.compile(r"[\w+-]+(/[\w+-]+)*")
_RULE = re.compile(r"[A-Za-z<][\w<>+:-]*(,[\w./:+-]+)*")  # as in `CET-1CEST,M3.5.0,M10.5.0/3`


def use_taped_zone(tape: Tape) -> str | None:
    """Call it before the game starts. Returns the tape's zone if this system cannot use that."""
    ours = _zone()
    if (taped := tape.read("time zone", lambda: ours)) == ours:
        return None
    name, rule = map(str, taped)
    is_known = _NAME.fullmatch(name) and (_ZONES / name).is_file()
    if sys.platform == "win32" or not (is_known or _RULE.fullmatch(rule)):
        return None if rule == ours[1] else name or rule
    os.putenv("TZ", name if is_known else rule)  # The game's `os.environ` stays as it is.
    time.tzset()
    return None


def _zone() -> list[str]:
    """Its name, which brings its history too, and its present rule, for a system that lacks it."""
    chosen = os.environ.get("TZ")
    file = _SYSTEM_ZONE if chosen is None else _ZONES / chosen.removeprefix(":")
    if sys.platform != "win32" and file.is_file():
        _, _, name = str(file.resolve()).rpartition("zoneinfo/")
        last_line = file.read_bytes().rstrip().rpartition(b"\n")[2]
        return [name if _NAME.fullmatch(name) else "", last_line.decode("ascii", "replace")[:100]]
    hours, minutes = divmod(abs(time.timezone) // 60, 60)
    return ["", chosen or f"UTC{'-' * (time.timezone < 0)}{hours}:{minutes:02}"]
