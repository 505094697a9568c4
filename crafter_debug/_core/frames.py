"""Tells the app's stack frames from the library's, and describes them."""

from __future__ import annotations

import linecache
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

EXPRESSION_FILE = "<crafter-debug>"

_LIBRARY = __name__.partition(".")[0]
_STDLIB_FOLDER = sysconfig.get_path("stdlib")
# These call the app without being it. Their `self` or `item` must not hide the app's names.
_SCAFFOLDING = {"trio", "outcome", "_pytest", "pytest", "pluggy"}
_SCAFFOLDING |= {"xdist", "execnet", "__channelexec__"}
_ENGINES = {"pygame", "pyglet", "arcade"}


def _module(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def is_ours(frame: FrameType) -> bool:
    package = _module(frame).partition(".")[0]
    return package == _LIBRARY or frame.f_code.co_filename == EXPRESSION_FILE


def is_plumbing(frame: FrameType) -> bool:
    """Whether it belongs to us, the standard library, or what runs the app without being it."""
    package, file = _module(frame).partition(".")[0], frame.f_code.co_filename
    if package == _LIBRARY or package in _SCAFFOLDING or file == EXPRESSION_FILE:
        return True
    # The name is not enough: a game may well have a `code.py` or a `queue.py`.
    return package in sys.stdlib_module_names and file.startswith((_STDLIB_FOLDER, "<frozen"))


def is_apps(frame: FrameType) -> bool:
    package, _, rest = _module(frame).partition(".")
    return not is_plumbing(frame) and (package not in _ENGINES or rest.startswith("examples."))


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def of_traceback(error: BaseException) -> dict[FrameType, int]:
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


def app_position(thread: int) -> dict[str, Any] | None:
    """The innermost line of the app's own code that `thread` is in."""
    frame = next(filter(is_apps, outward(sys._current_frames().get(thread))), None)
    return describe(frame) if frame else None
