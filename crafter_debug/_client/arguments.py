"""Turns what a caller gives a method into an operation's parameters."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_RUNNING_TICKS = {"step", "play", "trace", "memory", "profile"}
_RUNNING_TICKS |= {"seek", "rewind", "restart", "history", "why", "pick", "film"}


def absolute_place(at: str) -> str:
    """FILE:LINE, from this process's folder if the file is there. Otherwise the host looks."""
    file, colon, line = at.strip().rpartition(":")
    return f"{Path(file).absolute()}:{line}" if colon and os.path.isfile(file) else at  # noqa: PTH113


def listed(*exprs: str | Sequence[str]) -> list[str]:
    """One flat list, whether they were given one by one or in lists."""
    return [text for each in exprs for text in ([each] if isinstance(each, str) else each)]


def flags_set(**flags: bool) -> dict[str, Any]:
    """Only those that are set, since a host of an earlier release refuses them."""
    return {name: True for name, is_set in flags.items() if is_set}


def at_tick(tick: int | None, allow_side_effects: bool) -> dict[str, Any]:
    """The parameters that make a read one of the past. A read of the present has none."""
    return {} if tick is None else {"tick": tick} | flags_set(allow_side_effects=allow_side_effects)


def has_progress(op: str, params: Mapping[str, Any]) -> bool:
    """Whether a request runs ticks, and can be asked to tell how far it has got."""
    return op in _RUNNING_TICKS or params.get("tick") is not None
