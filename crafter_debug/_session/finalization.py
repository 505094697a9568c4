"""Sees to it that the game's objects are finalized at exit, as they are without us.

Python finalizes a module's globals by dropping the module and collecting garbage. That is when a
shelf or an archive that was left open gets written. A single reference to one of the game's classes
prevents it, since a method refers to the globals. A closed session holds none, but our imports
keep libraries alive whose caches do: `Optional[Player]` is enough. So where globals outlast
Python's collection, we call the finalizers of their objects ourselves.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import logging
import sys
import threading
import weakref
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from .._platform import code_origin
from .._values.shapes import ancestry, full_name

#: Called as the interpreter ends, once the game's finalizers have run. By then nothing can be
#: imported, no thread can be started, and the built-in `open` is gone.
after_finalizers: list[Callable[[], object]] = []

# Python empties the modules that outlast its collection, the last imported first. This one outlasts
# it because we hold it, and is imported last of all.
_last_module = ModuleType(f"{__name__}.last")
_call_finalizer = ctypes.PYFUNCTYPE(None, ctypes.py_object)(
    ("PyObject_CallFinalizer", ctypes.pythonapi)
)


def finalize_now() -> None:
    """For a process that will end by `os._exit`."""
    # The standard library's exit handlers, which may have been registered before ours.
    vars(weakref.finalize)["_exitfunc"].__func__(weakref.finalize)
    with contextlib.suppress(Exception):  # A handler of the game's may need its engine.
        logging.shutdown()
    functions = _games_functions()
    # Finalizers run in the collector's order, in which this puts an archive before its own file.
    gc.collect()
    for name in _games_modules():
        sys.modules[name] = None  # type: ignore[assignment]
    gc.collect()
    _finalize_survivors(functions)


class _AfterCollection:
    """An object whose own finalizer runs just after the collection that ends the game's globals."""

    def __init__(self) -> None:
        self._functions = _games_functions()

    def __del__(self) -> None:
        _finalize_survivors(self._functions)
        while after_finalizers:
            after_finalizers.pop(0)()


def await_collection() -> None:
    """Call at exit."""
    vars(_last_module)["waiting"] = _AfterCollection()
    sys.modules[_last_module.__name__] = _last_module


def _games_modules() -> list[str]:
    files = code_origin.loaded_files() | {"__main__": ""}
    return [name for name, file in files.items() if code_origin.is_apps_module(name, file)]


def _games_functions() -> list[weakref.ref[FunctionType]]:
    """Weak references to them, which tell whose globals are alive. A dict takes none.

    There are none while a thread runs the game's code: Python then finalizes nothing that it uses.
    """
    stacks = sys._current_frames()
    del stacks[threading.get_ident()]
    if any(map(code_origin.app_frames, stacks.values())):
        return []
    modules = [sys.modules.get(name) for name in _games_modules()]
    homes = [vars(module) for module in modules if module is not None]
    return [
        weakref.ref(each)
        for each in gc.get_referrers(*homes)
        if type(each) is FunctionType and any(each.__globals__ is home for home in homes)
    ]


def _finalize_survivors(functions: list[weakref.ref[FunctionType]]) -> None:
    """As the collector does: each finalizer runs once, and finds all the globals still there."""
    homes = {id(x.__globals__): x.__globals__ for ref in functions if (x := ref()) is not None}
    for each in _holders_first([*homes.values()]):
        _call_finalizer(ctypes.py_object(each))


def _holders_first(homes: list[dict[str, Any]]) -> list[object]:
    """The objects with a finalizer that these globals lead to, an archive before its own file.

    Those of the game's own classes come first, since they may write to any file in the globals.
    """
    modules = {home.get("__name__") for home in homes}
    streams = (sys.stdin, sys.stdout, sys.stderr, sys.__stdin__, sys.__stdout__, sys.__stderr__)
    seen, found = {*map(id, streams)}, []
    kinds: dict[int, tuple[bool, bool]] = {}  # by class, since a world may have a million objects
    # Each object comes up twice: to be entered, and once all that it holds has been.
    stack: list[tuple[Any, bool]] = [(home, False) for home in homes]
    while stack:
        each, is_done = stack.pop()
        if is_done:
            found.append(each)
        elif id(each) not in seen:
            seen.add(id(each))
            if (kind := kinds.get(id(type(each)))) is None:
                kind = kinds[id(type(each))] = _kind_of(type(each))
            may_be_a_librarys, has_finalizer = kind
            if may_be_a_librarys and _is_a_librarys(each, modules):
                continue
            if has_finalizer:
                stack.append((each, True))
            stack += [(x, False) for x in reversed(gc.get_referents(each)) if gc.is_tracked(x)]
    found.reverse()
    return sorted(found, key=lambda x: _is_a_librarys(type(x), modules))


def _kind_of(cls: type) -> tuple[bool, bool]:
    """Whether `_is_a_librarys` may hold for its objects, and whether they have a finalizer."""
    is_code = cls is dict or issubclass(cls, FunctionType | type | ModuleType)
    is_ours = code_origin.is_our_class(full_name(cls))
    return is_code or is_ours, any("__del__" in vars(base) for base in ancestry(cls))


def _is_a_librarys(value: Any, games_modules: set[Any]) -> bool:
    """Whether it is a module, an object of ours, or a library's class, function or globals."""
    cls = type(value)
    if cls is FunctionType or cls is dict:
        home = value if cls is dict else value.__globals__
        return "__name__" in home and "__spec__" in home and home["__name__"] not in games_modules
    if issubclass(cls, type):
        return vars(value).get("__module__") not in games_modules
    return issubclass(cls, ModuleType) or code_origin.is_our_class(full_name(cls))
