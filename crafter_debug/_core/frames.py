"""Tells the app's stack frames from the library's, and describes them."""

from __future__ import annotations

import enum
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


class _Role(enum.Enum):
    PLUMBING = enum.auto()
    ENGINE = enum.auto()
    APP = enum.auto()


_roles = {EXPRESSION_FILE: _Role.PLUMBING}  # by file


def _role(frame: FrameType) -> _Role:
    file = frame.f_code.co_filename
    if (role := _roles.get(file)) is not None:
        return role
    package, _, rest = _module(frame).partition(".")
    # The name is not enough: a game may well have a `code.py` or a `queue.py`.
    standard = package in sys.stdlib_module_names and file.startswith((_STDLIB_FOLDER, "<frozen"))
    if standard or package == _LIBRARY or package in _SCAFFOLDING:
        role = _Role.PLUMBING
    elif package in _ENGINES and not rest.startswith("examples."):
        role = _Role.ENGINE
    else:
        role = _Role.APP
    if standard or not file.startswith("<"):  # Any module may run a "<string>".
        _roles[file] = role
    return role


_PLUMBING, _APP = _Role.PLUMBING, _Role.APP


def is_plumbing(frame: FrameType) -> bool:
    """Whether it belongs to us, the standard library, or what runs the app without being it."""
    return _role(frame) is _PLUMBING


def is_apps(frame: FrameType) -> bool:
    return _role(frame) is _APP


def app_frames(frame: FrameType | None) -> list[FrameType]:
    """The app's own among `frame` and its callers. This runs on each tick that is watched."""
    found = []
    while frame is not None:
        if (_roles.get(frame.f_code.co_filename) or _role(frame)) is _APP:
            found.append(frame)
        frame = frame.f_back
    return found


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
