"""Sees to it that the game's objects are finalized at exit, as they are without us.

Python finalizes a module's globals by dropping the module and collecting garbage. That is when a
shelf or an archive that was left open gets written. A single reference to one of the game's classes
prevents it, since a method refers to the globals. A closed session holds none, but our imports
keep libraries alive whose caches do: `Optional[Player]` is enough. So globals that outlast Python's
collection are deleted by hand.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import threading
import weakref
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from .._platform import code_origin
from .._values.shapes import Kind, shape_of

#: Called as the interpreter ends, once the game's finalizers have run. By then nothing can be
#: imported, no thread can be started, and the built-in `open` is gone.
after_finalizers: list[Callable[[], object]] = []

# Python empties the modules that outlast its collection, the last imported first. This one outlasts
# it because we hold it, and is imported last of all.
_last_module = ModuleType(f"{__name__}.last")


def finalize_now() -> None:
    """For a process that will end by `os._exit`."""
    functions = _games_functions()
    # Finalizers run in the collector's order, in which this puts an archive before its own file.
    gc.collect()
    for name in _games_modules():
        sys.modules[name] = None  # type: ignore[assignment]
    gc.collect()
    _delete_surviving_globals(functions)


class _AfterCollection:
    """An object whose own finalizer runs just after the collection that ends the game's globals."""

    def __init__(self) -> None:
        self._functions = _games_functions()

    def __del__(self) -> None:
        _delete_surviving_globals(self._functions)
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

    There are none while a thread of the game's runs: Python then finalizes nothing that it uses.
    """
    others = (x for x in threading.enumerate() if x is not threading.current_thread())
    if any(not code_origin.is_our_thread(thread.name) for thread in others):
        return []
    modules = [sys.modules.get(name) for name in _games_modules()]
    homes = [vars(module) for module in modules if module is not None]
    return [
        weakref.ref(each)
        for each in gc.get_referrers(*homes)
        if type(each) is FunctionType and any(each.__globals__ is home for home in homes)
    ]


def _delete_surviving_globals(functions: list[weakref.ref[FunctionType]]) -> None:
    """The newest first. Imports, functions and constants stay, since a finalizer may use them."""
    homes = {id(x.__globals__): x.__globals__ for ref in functions if (x := ref()) is not None}
    for home in homes.values():
        for name in [name for name in reversed(home) if _is_object(name, home)]:
            home.pop(name, None)
        for cls in [x for x in home.values() if _is_class_of(x, home)]:
            for name in [name for name in vars(cls) if _is_object(name, vars(cls))]:
                with contextlib.suppress(Exception):
                    if not hasattr(type(vars(cls)[name]), "__get__"):
                        type.__delattr__(cls, name)
    if homes:
        gc.collect()


def _is_object(name: object, namespace: Any) -> bool:
    if type(name) is not str or name.startswith("__"):
        return False
    return shape_of(namespace[name]).kind not in (Kind.LEAF, Kind.NAMESPACE)


def _is_class_of(value: Any, home: dict[str, Any]) -> bool:
    return issubclass(type(value), type) and vars(value).get("__module__") == home.get("__name__")
