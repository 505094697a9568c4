"""Changes to other modules, made so that they can be undone and listed.

To see those of a running game:

    crafter-debug exec "from crafter_debug._platform import patches; print(patches.report())"
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import importlib.util
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE


class Patch(NamedTuple):
    """One change that is in place. It holds only text, and so keeps none of the game alive."""

    #: What was changed, as `time.sleep`. A patch that waits for a module is `import pygame`.
    target: str
    #: The function of ours that made it, as `module:function`.
    maker: str
    #: Whether it stays once the session has closed.
    is_lasting: bool


_in_place: dict[object, Patch] = {}  # in the order of their making
_helpers: set[CodeType] = set()


def in_place() -> list[Patch]:
    """This process's patches, oldest first. Of two on one target, the later wraps the earlier."""
    return list(_in_place.copy().values())


def report() -> str:
    """`in_place` as a table, by target."""
    patches = sorted(in_place(), key=lambda patch: patch.target)
    width = max((len(patch.target) for patch in patches), default=0)
    return "\n".join(
        f"{patch.target:{width}}  {patch.maker}{'  (lasting)' * patch.is_lasting}"
        for patch in patches
    )


def patches_for_caller(helper: F) -> F:
    """Marks a function whose patches are listed as its caller's."""
    _helpers.add(helper.__code__)
    return helper


def _maker() -> str:
    frame: FrameType = sys._getframe()
    while (frame.f_globals is globals() or frame.f_code in _helpers) and frame.f_back:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__")).removeprefix("crafter_debug.")
    return f"{module}:{frame.f_code.co_qualname.replace('.<locals>', '')}"


def target_name(owner: object, name: str) -> str:
    """How the list names an attribute of a module, a class or another object."""
    if isinstance(owner, ModuleType):
        return f"{owner.__name__}.{name}"
    if isinstance(owner, type):
        return f"{owner.__module__}.{owner.__qualname__}.{name}"
    return f"<{type(owner).__module__}.{type(owner).__qualname__}>.{name}"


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
    """A group of patches that are undone together, the newest first."""

    def __init__(self, *, lasting: bool = False) -> None:
        """A `lasting` group is not undone when the session closes."""
        self._is_lasting = lasting
        self._undo = contextlib.ExitStack()
        self._replaced: dict[int, tuple[object, object]] | None = None

    def _list(self, target: str) -> Callable[[], object]:
        """Lists a patch until `undo`, or until the result is called."""
        _in_place[key := object()] = Patch(target, _maker(), self._is_lasting)
        return self._undo.callback(lambda: _in_place.pop(key, None))

    def set(self, owner: Any, name: str, value: object) -> None:
        self._list(target_name(owner, name))
        if name in vars(owner):
            self._undo.callback(_assign, owner, name, old := vars(owner)[name])
            if self._replaced is not None and isinstance(owner, ModuleType):
                self._replaced[id(old)] = old, value
        else:
            self._undo.callback(delattr, owner, name)
        _assign(owner, name, value)

    @contextlib.contextmanager
    def also_in(self, namespaces: Iterable[dict[str, Any]]) -> Iterator[None]:
        """What is replaced in a module within it, is also replaced where these hold it."""
        self._replaced = replaced = dict[int, tuple[object, object]]()
        try:
            yield
        finally:
            self._replaced = None
        for namespace in namespaces:
            for name, value in namespace.copy().items():
                while id(value) in replaced:
                    value = namespace[name] = replaced[id(value)][1]

    def note(self, target: str, undo: Callable[[], object]) -> None:
        """Lists a change that the caller has made itself, and which `undo` takes back."""
        self._list(target)
        self._undo.callback(undo)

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
            watcher = _ImportWatcher(name, patch, self._list(f"import {name}"))
            sys.meta_path.insert(0, watcher)
            self._undo.callback(watcher.retire)

    def undo(self) -> None:
        self._undo.close()


def note_lasting(target: str) -> None:
    """Lists a change that the caller has made itself, and which is never undone."""
    _in_place[target] = Patch(target, _maker(), True)


class _ImportWatcher:
    """Finds one module through the other finders, and stands in for its loader."""

    def __init__(
        self, name: str, patch: Callable[[Any], object], unlist: Callable[[], object]
    ) -> None:
        self._unlist = unlist
        self._name = name
        self._patch = patch
        self._searching = False
        self._loader: Any = None

    def retire(self) -> None:
        self._unlist()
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
