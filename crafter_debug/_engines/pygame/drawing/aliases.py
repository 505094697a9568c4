"""Finds the game's own names for pygame's functions, such as `blit = screen.blit`.

They were bound before the functions were wrapped, so calls through them would go unseen.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Collection, Mapping
from types import BuiltinFunctionType, CellType, ModuleType
from typing import Any

from ...._core.drawing.owners import is_object
from ...._platform.code_origin import app_frames
from ...._platform.patches import Patches
from ...._platform.stack_frames import set_local


class Aliases:
    """The variables that hold one of some functions. Make it before they are wrapped."""

    def __init__(
        self, surface: type, methods: Collection[str], functions: Mapping[Any, Collection[str]]
    ) -> None:
        def is_wrapped(function: Any) -> bool:
            owner = function.__self__
            if type(owner) is ModuleType:
                return function.__name__ in functions.get(owner, ())
            return issubclass(type(owner), surface) and function.__name__ in methods

        found = [x for x in gc.get_objects() if type(x) is BuiltinFunctionType and is_wrapped(x)]
        self._found = {id(each): each for each in found}
        homes = {id(vars(module)) for module in functions} | {id(self._found)}
        self._holders = [x for x in gc.get_referrers(*found) if id(x) not in homes]

    def lead_to_wrappers(self, patches: Patches) -> None:
        """Cells and local variables keep their wrappers, which then only pass calls on."""
        for holder in self._holders:
            if type(holder) is CellType:
                holder.cell_contents = _wrapper(holder.cell_contents)
            elif type(holder) is dict or (is_object(holder) and hasattr(holder, "__dict__")):
                self._replace_in(holder if type(holder) is dict else vars(holder), patches)
        for frame in app_frames(sys._getframe()):
            variables = frame.f_locals if frame.f_locals is not frame.f_globals else {}
            for name, value in [*variables.items()]:
                if id(value) in self._found:
                    set_local(frame, name, _wrapper(value))

    def _replace_in(self, table: dict[Any, Any], patches: Patches) -> None:
        for key, value in table.copy().items():
            if id(value) in self._found and key != "__wrapped__":
                table[key] = wrapper = _wrapper(value)
                undo = functools.partial(_put_back, table, key, wrapper, value)
                patches.note(f"an alias of {value.__qualname__}", undo)


def _wrapper(function: Any) -> Any:
    return getattr(function.__self__, function.__name__)


def _put_back(table: dict[Any, Any], key: object, wrapper: object, function: object) -> None:
    if table.get(key) is wrapper:
        table[key] = function
