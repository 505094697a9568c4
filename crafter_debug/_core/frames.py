"""Tells the app's stack frames from the library's, and describes them."""

from __future__ import annotations

import linecache
import sys
import sysconfig
from collections.abc import Iterator
from types import FrameType
from typing import Any

EXPRESSION_FILE = "<crafter-debug>"

_LIBRARY = __name__.partition(".")[0]
_STDLIB_FOLDER = sysconfig.get_path("stdlib")
# These call the app without being it. Their `self` or `item` must not hide the app's names.
_SCAFFOLDING = {"trio", "outcome", "_pytest", "pytest", "pluggy"}
_SCAFFOLDING |= {"xdist", "execnet", "__channelexec__"}


def _package(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name.partition(".")[0] if type(name) is str else ""


def is_ours(frame: FrameType) -> bool:
    return _package(frame) == _LIBRARY or frame.f_code.co_filename == EXPRESSION_FILE


def is_apps(frame: FrameType) -> bool:
    package, file = _package(frame), frame.f_code.co_filename
    if package == _LIBRARY or package in _SCAFFOLDING or file == EXPRESSION_FILE:
        return False
    # The name is not enough: a game may well have a `code.py` or a `queue.py`.
    return not (package in sys.stdlib_module_names and file.startswith((_STDLIB_FOLDER, "<frozen")))


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def describe(frame: FrameType) -> dict[str, Any]:
    file, line = frame.f_code.co_filename, frame.f_lineno or 0
    return {
        "file": file,
        "line": line,
        "function": frame.f_code.co_qualname,
        "source": linecache.getline(file, line).strip()[:200],
    }


def app_position(thread: int) -> dict[str, Any] | None:
    """The innermost line of the app's own code that `thread` is in."""
    frame = next(filter(is_apps, outward(sys._current_frames().get(thread))), None)
    return describe(frame) if frame else None
