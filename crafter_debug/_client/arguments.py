"""Turns what a caller gives a method into an operation's parameters."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path


def absolute_place(at: str) -> str:
    """FILE:LINE, from this process's folder if the file is there. Otherwise the host looks."""
    file, colon, line = at.strip().rpartition(":")
    return f"{Path(file).absolute()}:{line}" if colon and os.path.isfile(file) else at  # noqa: PTH113


def listed(*exprs: str | Sequence[str]) -> list[str]:
    """One flat list, whether they were given one by one or in lists."""
    return [text for each in exprs for text in ([each] if isinstance(each, str) else each)]


def seek_options(allow_side_effects: bool, force: bool) -> dict[str, bool]:
    """`force` is sent only if it is set, since a host of an earlier release refuses it."""
    return {"allow_side_effects": allow_side_effects} | ({"force": True} if force else {})
