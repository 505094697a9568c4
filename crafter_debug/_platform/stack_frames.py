"""Tells the app's stack frames from the library's, and describes them."""

from __future__ import annotations

import enum
import linecache
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from .._engines.registry import ENGINE_PACKAGES, FRAMEWORKS

EXPRESSION_FILE = "<crafter-debug>"

Stack = dict[FrameType, int]  # innermost first, each with its line

_LIBRARY = __name__.partition(".")[0]
_STDLIB_FOLDER = sysconfig.get_path("stdlib")
_PACKAGES_FOLDER = sysconfig.get_path("purelib")
# These call the app without being it. Their `self` or `item` must not hide the app's names.
_SCAFFOLDING = {"trio", "outcome", "_pytest", "pytest", "pluggy"}
_SCAFFOLDING |= {"xdist", "execnet", "__channelexec__"}


class MainScript:
    """The game's main script, where `sys.modules["__main__"]` does not say or says wrong."""

    launched_globals: dict[str, Any] | None = None
    known_file: str | None = None
    is_launched = False

    def is_launchers(self, file: str) -> bool:
        """Whether code in `file` that calls itself `__main__` only runs the game's script."""
        return self.is_launched and file != self.known_file and not file.startswith("<")

    def globals(self) -> dict[str, Any]:
        if self.launched_globals is not None:
            return self.launched_globals
        return getattr(sys.modules.get("__main__"), "__dict__", {})

    def file(self) -> Any:
        return self.known_file or self.globals().get("__file__")


main_script = MainScript()


def _module(frame: FrameType) -> str:
    name = dict.get(frame.f_globals, "__name__")
    return name if type(name) is str else ""


def is_our_thread(name: str) -> bool:
    return name.startswith("crafter-debug ")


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
    return _roles.get(file) or _role_of(_module(frame), file)


def _role_of(module: str, file: str) -> _Role:
    package, _, rest = module.partition(".")
    # The name is not enough: a game may well have a `code.py` or a `queue.py`.
    standard = package in sys.stdlib_module_names and file.startswith((_STDLIB_FOLDER, "<frozen"))
    if standard or package == _LIBRARY or package in _SCAFFOLDING:
        role = _Role.PLUMBING
    elif package in ENGINE_PACKAGES and not rest.startswith("examples."):
        role = _Role.ENGINE
    elif any(
        module == x.command or (package == x.package and f"{package}{os.sep}{rest}.py" in file)
        for x in FRAMEWORKS
    ):
        role = _Role.ENGINE  # By file, since it gives a game the `__name__` of one of its modules.
    elif module == "__main__" and main_script.is_launchers(file):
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


def is_apps_module(module: str, file: str) -> bool:
    """Stricter than `is_apps`, which takes a library that it does not know for the app."""
    if module == "__main__" or _role_of(module, file) is not _APP:
        return module == "__main__"
    main_package = getattr(sys.modules.get("__main__"), "__package__", None) or ""
    is_installed = file.startswith((_STDLIB_FOLDER, _PACKAGES_FOLDER))
    return not is_installed or module.partition(".")[0] == main_package.partition(".")[0]


def is_apps_own(frame: FrameType) -> bool:
    """Nor is code that was generated, as for a dataclass, and has no source to show."""
    file = frame.f_code.co_filename
    return not file.startswith("<") and is_apps(frame) and is_apps_module(_module(frame), file)


def is_our_doing(frame: FrameType) -> bool:
    """Whether it is ours, or the standard library's or generated code that we have called."""
    for each in outward(frame):
        if is_ours(each) or not (is_plumbing(each) or each.f_code.co_filename.startswith("<")):
            return is_ours(each)
    return False


def loaded_files() -> dict[str, str]:
    """By module, but for our own."""
    modules = ((name, x) for name, x in sys.modules.copy().items() if type(x) is ModuleType)
    files = {name: vars(x).get("__file__") for name, x in modules}
    return {
        name: file
        for name, file in files.items()
        if type(file) is str and file.endswith(".py") and name.partition(".")[0] != _LIBRARY
    }


def app_frames(frame: FrameType | None) -> list[FrameType]:
    """The app's own among `frame` and its callers. This runs on each tick that is watched."""
    found = []
    while frame is not None:
        if (_roles.get(frame.f_code.co_filename) or _role(frame)) is _APP:
            found.append(frame)
        frame = frame.f_back
    return found


def stack_from(frame: FrameType) -> Stack:
    """`frame`, whoever's it is, and the app's among its callers."""
    return {each: each.f_lineno for each in [frame, *app_frames(frame.f_back)]}


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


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
