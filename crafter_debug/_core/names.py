"""Where the names in an expression are found, and how they are written."""

from __future__ import annotations

import builtins
import ctypes
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from .appcode import Failure, run_app
from .constants import bindings_of
from .frames import app_frames, is_apps
from .handles import Handles
from .registry import Registry, Root, Watch

# Before 3.13, `f_locals` is a copy that the frame keeps, and that must be written back.
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)


def _declares(code: CodeType, name: str) -> bool:
    return name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars


class Names:
    """The lookup order: registered names, stack locals, globals, then the debugger's own.

    Only the owning thread uses it.
    """

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.handles = Handles()
        #: Frames that stand in for the stack, as after a crash, with their lines.
        self.pinned: dict[FrameType, int] = {}
        #: What the engine offers, such as its `window`.
        self.offered: Callable[[], dict[str, Any]] = dict
        self._own: dict[str, Any] = {}  # made by `exec`
        # Conditions also run from the gate, which may be called from another module.
        self._pump_globals: dict[str, Any] = {}
        self._locals_read: dict[int, CodeType] = {}

    def frames(self) -> list[FrameType]:
        """The app's frames on this thread, innermost first."""
        return list(filter(is_apps, self.pinned)) if self.pinned else app_frames(sys._getframe(1))

    def note_pumping_module(self) -> None:
        if frames := self.frames():
            self._pump_globals = frames[0].f_globals

    def read(self, name: str, frames: Callable[[], list[FrameType]]) -> Any:
        """Raises KeyError, so that Python goes on to the built-ins."""
        if (entry := self.registry.names.get(name)) is not None:
            return run_app(entry.read) if isinstance(entry, Watch) else entry.value
        if (home := self._home(name, frames())) is None:
            return self.handles.read(name)
        return (home.f_locals if isinstance(home, FrameType) else home)[name]

    def write(self, name: str, value: Any) -> None:
        entry = self.registry.names.get(name)
        if isinstance(entry, Root):
            raise Failure(
                "unsupported",
                f"{name!r} is an exposed object, so the app would not see a new one. "
                f"Set one of its attributes, or register watch({name!r}, ..., set=...).",
            )
        if entry is not None:
            if entry.write is None:
                raise Failure(
                    "unsupported",
                    f"The watch {name!r} is read-only. Set what it reads, "
                    f"or register it as watch({name!r}, ..., set=function).",
                )
            run_app(entry.write, value)
        elif isinstance(home := self._home(name, self.frames()), FrameType):
            home.f_locals[name] = value
            if _LOCALS_ARE_COPIED:
                ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(home), ctypes.c_int(0))
        else:
            for namespace in [self._own] if home is None else bindings_of(name, home):
                namespace[name] = value

    def forget(self, name: str) -> None:
        if self._home(name, self.frames()) is not self._own:
            raise Failure("unsupported", f"Only a name that `exec` made can be deleted: {name!r}.")
        del self._own[name]

    def known(self) -> set[str]:
        frames = self.frames()
        names = {*self.registry.names, *vars(builtins)}
        for frame in frames:
            names.update(frame.f_code.co_varnames, frame.f_code.co_cellvars)
        return {name for name in names.union(*self._globals(frames)) if type(name) is str}

    def refresh_locals(self) -> None:
        """Lets go of dropped objects that an earlier read of a frame's locals still holds."""
        for frame in self.frames():
            if id(frame.f_code) in self._locals_read:
                frame.f_locals  # noqa: B018

    def _home(self, name: str, frames: list[FrameType]) -> FrameType | dict[str, Any] | None:
        for frame in frames:
            code = frame.f_code
            # The code is asked first, since reading `f_locals` keeps all of its objects alive.
            if code.co_flags & inspect.CO_OPTIMIZED and _declares(code, name):
                self._locals_read[id(code)] = code
                if name in frame.f_locals:
                    return frame
        for home in self._globals(frames):
            if name in home:
                return home
        return None

    def _globals(self, frames: list[FrameType]) -> Iterator[dict[str, Any]]:
        yield self._pump_globals
        if main := sys.modules.get("__main__"):
            yield vars(main)
        for frame in frames:
            yield frame.f_globals
        yield self._own
        yield self.offered()
