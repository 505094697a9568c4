"""Where a census starts: the game's variables, its modules, its threads and its libraries."""

from __future__ import annotations

import dis
import inspect
import sys
from _ctypes import CFuncPtr
from collections.abc import Iterator
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..._engines.registry import ENGINE_PACKAGES
from ..._platform.code_origin import app_frames, is_our_class
from ..._platform.stack_frames import locals_of
from ..._values.shapes import all_classes, full_name
from ..evaluation.name_resolver import NameResolver
from ..evaluation.object_walk import globals_of, is_games, is_name, module_of, variables

# A library may have many thousands of these, and they do not grow.
_CONSTANT = (FunctionType, BuiltinFunctionType, CFuncPtr, ModuleType, type, int, str, tuple)
_RESUME = dis.opmap["RESUME"]
_class_dict = type.__dict__["__dict__"].__get__


class Root(NamedTuple):
    """An object from which a census starts."""

    #: Its expression if it has one, and otherwise words that say where it is.
    name: str
    value: Any
    has_expression: bool = True


class Roots:
    """Lists the roots for each census of one measurement.

    The libraries are those that were loaded at its start, since the debugger may load more.
    """

    def __init__(self, names: NameResolver) -> None:
        self._names = names
        modules = loaded_modules()
        own = (globals_of(module).copy() for module in modules.values() if is_games(module))
        used = {module_of(value).partition(".")[0] for each in own for value in each.values()}
        packages = (used | ENGINE_PACKAGES) - sys.stdlib_module_names
        self._libraries = [
            name
            for name, module in modules.items()
            if name.partition(".")[0] in packages and not (is_games(module) or is_our_class(name))
        ]

    def in_order(self) -> Iterator[list[Root]]:
        """Groups of roots, those with the plainest expressions first."""
        named = variables(self._names)
        # Read after `variables`, since this also lets go of the copies of locals that it leaves.
        local = [root for frame in self._frames() for root in self._locals(frame)]
        yield [Root(name, value) for name, value in named.items()]
        modules = loaded_modules()
        yield [Root(_module(name), x) for name, x in modules.items() if is_games(x)]
        yield local
        classes = (cls for cls in all_classes() if "<locals>" in full_name(cls) and is_games(cls))
        yield [Root(f"the class {full_name(cls)}", cls, False) for cls in classes]
        yield [x for name in self._libraries if name in modules for x in _data(name, modules[name])]

    def _locals(self, frame: FrameType) -> Iterator[Root]:
        # When a tracer returns, Python writes the frame's copy of its locals back, so that copy
        # must stay whole. A frame that is only being entered does not yet show its tracer.
        is_entering = frame.f_code.co_code[frame.f_lasti] == _RESUME
        if is_entering or frame is next(iter(self._names.line_stack), None):
            found = dict(frame.f_locals)
        else:
            found = locals_of(frame, release_cells=True)
        for name, value in found.items():
            yield Root(f"the local variable {name} of {frame.f_code.co_qualname}", value, False)

    def _frames(self) -> list[FrameType]:
        stacks = map(app_frames, sys._current_frames().values())
        return [x for stack in stacks for x in stack if x.f_code.co_flags & inspect.CO_OPTIMIZED]


def loaded_modules() -> dict[str, ModuleType]:
    modules = sys.modules.copy().items()
    return {name: x for name, x in modules if type(name) is str and issubclass(type(x), ModuleType)}


def _module(name: str) -> str:
    return f"__import__('sys').modules[{name!r}]"


def _data(name: str, module: ModuleType) -> Iterator[Root]:
    """A library's global variables and class attributes, without its code and constants."""
    for variable, value in globals_of(module).copy().items():
        if not _is_plain_name(variable):
            continue
        if not issubclass(type(value), _CONSTANT):
            yield Root(f"{_module(name)}.{variable}", value)
        elif issubclass(type(value), type) and module_of(value) == name:
            for attribute, part in _class_dict(value).copy().items():
                if _is_plain_name(attribute) and issubclass(type(part), list | dict | set):
                    yield Root(f"{_module(name)}.{variable}.{attribute}", part)


def _is_plain_name(name: Any) -> bool:
    return is_name(name) and not name.startswith("__")
