"""Changes to other modules, made so that they can be undone."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import importlib.util
import pkgutil
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class StandIn(functools.partial[Any]):
    """Takes a built-in function's place, and passes for it. It does not bind in a class."""

    __wrapped__: Any
    #: Where it was put, as `module:name`.
    _place = ""

    def __get__(self, instance: object, owner: type | None = None) -> StandIn:
        return self

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return vars(self).get("__wrapped__", self.func).__class__  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = str(vars(self)["__name__"])
        # pickle refuses a name that leads to another object, as it does once this is undone.
        if getattr(sys.modules.get(self.__module__), name, None) is self or not self._place:
            return name
        return pkgutil.resolve_name, (self._place,)


def _assign(owner: Any, name: str, value: object) -> None:
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE:
        # In the class itself. A subclass in its place would break `isinstance` and pickles.
        gc.get_referents(owner.__dict__)[0][name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    else:
        setattr(owner, name, value)


class Patches:
    def __init__(self) -> None:
        self._undo = contextlib.ExitStack()

    def set(self, owner: Any, name: str, value: object) -> None:
        if name in vars(owner):
            self._undo.callback(_assign, owner, name, vars(owner)[name])
        else:
            self._undo.callback(delattr, owner, name)
        _assign(owner, name, value)

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """Calls go to `wrapper`, with the original as first argument. Skips what is not there."""
        if (original := getattr(owner, name, None)) is None:
            return
        functools.update_wrapper(call := StandIn(wrapper, original), original)
        if isinstance(owner, type):
            self.set(owner, name, functools.wraps(original)(lambda *a, **k: call(*a, **k)))
        else:
            call._place = f"{owner.__name__}:{name}" if isinstance(owner, ModuleType) else ""
            self.set(owner, name, call)

    def on_undo(self, action: Callable[[], object]) -> None:
        """For letting go of the game's objects, which must be finalized as under `python`."""
        self._undo.callback(action)

    def after_import(self, name: str, patch: Callable[[Any], object]) -> None:
        """Now, or once the game imports it. Importing it first would change what the game gets."""
        if name in sys.modules:
            patch(sys.modules[name])
        else:
            sys.meta_path.insert(0, watcher := _ImportWatcher(name, patch))
            self._undo.callback(watcher.retire)

    def undo(self) -> None:
        self._undo.close()


class _ImportWatcher:
    """Finds one module through the other finders, and stands in for its loader."""

    def __init__(self, name: str, patch: Callable[[Any], object]) -> None:
        self._name = name
        self._patch = patch
        self._searching = False
        self._loader: Any = None

    def retire(self) -> None:
        # A new list, since an import may be walking the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None and spec.loader is not None:
            self._loader, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self.retire()
        self._patch(sys.modules[self._name])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)
