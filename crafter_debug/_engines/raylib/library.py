"""Patches one of raylib's C functions under each of its names.

A game may call it as `raylib.EndDrawing`, as `raylib.rl.EndDrawing` or as `pyray.end_drawing`.
Patches are made on the first, and `Library.share` passes them on to the other two.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

from ..._platform.patches import Patches, StandIn, patches_for_caller


class Library:
    """raylib's functions, as they were and as they are patched."""

    def __init__(self, patches: Patches, raylib: Any, *, is_recorded: bool) -> None:
        self.module, self.ffi = raylib, raylib.ffi
        #: The functions and constants themselves, which no patch reaches.
        self.c = SimpleNamespace(**{name: getattr(raylib.rl, name) for name in dir(raylib.rl)})
        #: False for the builds that use SDL or DRM for their window.
        self.has_glfw = hasattr(self.c, "glfwInit")
        self._patches = patches
        #: For the patches on files, since the game's finalizers may write after the session.
        self.lasting = Patches(lasting=True) if is_recorded else patches
        self._shared: set[str] = set()
        patches.note("raylib.rl", self.share)  # It runs once the later patches are undone.
        # pyray asks for each function's C type as it is imported.
        self.lasting.wrap(type(self.ffi), "typeof", _type_of_original)

    @patches_for_caller
    def wrap(self, names: str, wrapper: Callable[..., Any]) -> None:
        """`Patches.wrap`, for each word of `names`."""
        for name in names.split():
            self._patches.wrap(self.module, name, wrapper)

    def share(self) -> None:
        """Make `raylib.rl` and `pyray` call whatever the module `raylib` holds now."""
        current = vars(self.module)
        self._shared |= {x for x in vars(self.c) if type(current.get(x)) is StandIn}
        # cffi's library refuses assignments, and keeps its functions in a dict.
        table = next(x for x in gc.get_referents(self.module.rl) if type(x) is dict)
        cells = _cells_of_pyray()
        for name in self._shared:
            table[name] = current[name]
            if name in cells:
                cells[name].cell_contents = current[name]


def _type_of_original(typeof: Callable[..., Any], ffi: object, /, value: object) -> Any:
    while type(value) is StandIn:
        value = value.__wrapped__
    return typeof(ffi, value)


def _cells_of_pyray() -> dict[str, CellType]:
    """By its name, where each of pyray's functions holds the C function that it calls.

    A change there also reaches a module that has already said `from pyray import *`.
    """
    cells = {}
    for value in getattr(sys.modules.get("pyray"), "__dict__", {}).values():
        if type(value) is FunctionType and "original_func" in (free := value.__code__.co_freevars):
            assert value.__closure__ is not None
            cell = value.__closure__[free.index("original_func")]
            cells[getattr(cell.cell_contents, "__name__", "")] = cell
    return cells
