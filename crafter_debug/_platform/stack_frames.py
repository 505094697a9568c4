"""Collects stack frames, and describes them for clients. `code_origin` says whose they are."""

from __future__ import annotations

import linecache
import sys
import traceback
from types import FrameType
from typing import Any

from .code_origin import app_frames, is_apps, outward

Stack = dict[FrameType, int]  # innermost first, each with its line


def stack_from(frame: FrameType) -> Stack:
    """`frame`, whoever's it is, and the app's among its callers."""
    return {each: each.f_lineno for each in [frame, *app_frames(frame.f_back)]}


def of_traceback(error: BaseException) -> Stack:
    """The frames that `error` came through, innermost first, each with its line at the time."""
    return dict(reversed(list(traceback.walk_tb(error.__traceback__))))


def describe(frame: FrameType, line: int | None = None) -> dict[str, Any]:
    file, line = frame.f_code.co_filename, line or frame.f_lineno or 0
    return {
        "file": file,
        "line": line,
        "function": frame.f_code.co_qualname,
        "source": linecache.getline(file, line).strip()[:200],
    }


def lines_around(file: str, line: int) -> list[tuple[int, str]]:
    lines, first = linecache.getlines(file), max(line - 3, 1)
    return [(at, text.rstrip()[:200]) for at, text in enumerate(lines[first - 1 : line + 3], first)]


def app_position(thread: int) -> dict[str, Any] | None:
    """The innermost line of the app's own code that `thread` is in."""
    frame = next(filter(is_apps, outward(sys._current_frames().get(thread))), None)
    return describe(frame) if frame else None
