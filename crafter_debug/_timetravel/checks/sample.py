"""Reads the game's variables on each tick, quickly, and without running any of its code.

All locals of the loop and all globals are read. Inside objects, only the nearest values are.
"""

from __future__ import annotations

import array
import functools
import inspect
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from operator import is_
from types import (
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    ModuleType,
    NoneType,
    SimpleNamespace,
)
from typing import Any

from ..._engines.registry import BOOKKEEPING, RECORDED_PACKAGES, REPLAY_SPECS, STATE_MODULES
from ..._platform.stack_frames import frames_but_ours, locals_of
from ..._values.shapes import (
    Kind,
    Shape,
    ancestry,
    class_attributes,
    full_name,
    is_vector,
    shape_of,
)
from ..program_files import ProgramFiles
from . import figures
from .figures import LEFT_OUT, OBJECT, Figures
from .frame_variables import for_variables

_MOST_VISITS = 80  # of values inside objects and containers
_MOST_FIELDS = 40
_MOST_CLASSES = 2_000  # Some programs make classes as they go.
_INDEXES = ("[0]", "[1]", "[2]", "[3]")
_LENGTH = "#len"
_STATE_CLASSES = {k: v for spec in REPLAY_SPECS for k, v in spec.state_classes.items()}

#: By the expression that reaches a holder, the figures in it by name. See `path_of`.
Sample = dict[str, dict[str, Any]]
_Parts = Iterable[tuple[str, Any]]
#: What gives a value's figure, and what gives its parts if that figure is `OBJECT`.
_Reader = tuple[Callable[[Any], Any] | None, Callable[[Any], _Parts] | None]

_AS_IT_IS: Any = object()
_OPAQUE: _Reader = None, None
_MISSING: Any = object()


def path_of(holder: str, name: object) -> str:
    """Variables have the holder "", or "#module" for the globals that have yet to change."""
    if not holder or holder[0] == "#":
        return str(name)
    if name == _LENGTH:
        return f"len({holder})"
    return f"{holder}{name}" if str(name).startswith("[") else f"{holder}.{name}"


def path_of_global(module: str, name: str) -> str:
    return name if module == "__main__" else f"{module}.{name}"


class _Globals:
    """One module's globals, sorted into steady ones, which cost next to nothing, and others."""

    def __init__(self) -> None:
        self.size = -1
        #: Those that cannot change but by assignment, and have not. Only such values are held.
        self.steady: dict[str, Any] = {}
        self.figures: dict[str, Any] = {}
        #: The others' names, with their paths.
        self.changing: dict[str, str] = {}
        #: The variables of the `for` loops at its top level.
        self.left_out: set[str] = set()

    def is_current(self, namespace: dict[str, Any]) -> bool:
        steady = self.steady
        return (
            self.size == len(namespace)
            and all(map(is_, map(namespace.get, steady), steady.values()))
            and self.changing.keys() <= namespace.keys()
        )


class StateSampler:
    """Takes the sample of the game's variables. The loop in `sample` is written for speed."""

    def __init__(self, files: ProgramFiles, is_constant: Callable[[str, object], bool]) -> None:
        self._files = files
        self._is_constant = is_constant
        self._figures = Figures(files.folder)
        self._readers: dict[object, _Reader] = {}  # by class; see `_reader_of`
        self._classes: list[type] = []  # which keeps the ids among those keys valid
        self._globals: dict[str, _Globals] = {}
        #: The functions whose locals are in the latest sample.
        self.loop: list[CodeType] = []

    def sample(self) -> Sample:
        """Breadth first, so that what is nearest to the loop is in."""
        self._figures.begin_tick()
        sample: Sample = {}
        readers, seen, visits = self._readers, set(), _MOST_VISITS
        queue: deque[tuple[str, _Parts]] = deque([("", self._variables(sample).items())])
        while queue:
            holder, parts = queue.popleft()
            found = sample[holder] = {}
            for name, value in parts:
                cls = type(value)
                if cls is float or (cls is int and -1_000_000_000 < value < 1_000_000_000):
                    found[name] = value
                    continue
                try:
                    reader = (type(cls) is type and readers.get(cls)) or self._reader_of(value)
                    if reader is _AS_IT_IS:
                        found[name] = value
                        continue
                    figure_of, parts_of = reader
                    figure = OBJECT if figure_of is None else figure_of(value)
                    if figure is LEFT_OUT or name in BOOKKEEPING:
                        continue
                    found[name] = figure
                    if figure is not OBJECT or parts_of is None:
                        continue
                    if visits > 0 and (key := id(value)) not in seen:
                        seen.add(key)
                        queue.append((path_of(holder, name), inner := [*parts_of(value)]))
                        visits -= len(inner) + 2
                    elif (
                        figure_of is not None and not holder
                    ):  # A container, whose length is first.
                        queue.append((name, [*islice(parts_of(value), 1)]))
                except Exception:  # Another thread has changed it, or it is a dead view.
                    found.pop(name, None)
        return sample

    def figure_of(self, value: object) -> Any:
        if (reader := self._reader_of(value)) is _AS_IT_IS:
            return value
        return OBJECT if reader[0] is None else reader[0](value)

    def _variables(self, sample: Sample) -> dict[str, Any]:
        """The locals and the changing globals. The steady ones go straight into `sample`."""
        variables: dict[str, Any] = {}
        of_main = self._files.globals_of("__main__") or {}
        self.loop = loop = []
        for frame in frames_but_ours():
            code = frame.f_code
            if not self._files.is_own(code.co_filename):
                continue
            if code.co_flags & inspect.CO_OPTIMIZED:
                loop.append(code)
                left_out = for_variables(code)
                for name, value in locals_of(frame).items():
                    if name not in left_out:
                        is_taken = name in variables or name in of_main
                        variables[f"{name} in {code.co_name}" if is_taken else name] = value
            elif code.co_name == "<module>":
                home = frame.f_globals
                known = self._globals_of(
                    "__main__" if home is of_main else home.get("__name__", "")
                )
                if not (left_out := for_variables(code)) <= known.left_out:
                    known.left_out, known.size = known.left_out | left_out, -1
        for module in list(self._files.modules):
            if (namespace := self._files.globals_of(module)) is not None:
                if not (known := self._globals_of(module)).is_current(namespace):
                    self._sort(module, namespace.copy(), known)
                sample[f"#{module}"] = known.figures
                for name, path in known.changing.items():
                    variables[path] = namespace.get(name)
        return variables

    def _globals_of(self, module: str) -> _Globals:
        return self._globals.get(module) or self._globals.setdefault(module, _Globals())

    def _sort(self, module: str, namespace: dict[str, Any], known: _Globals) -> None:
        steady, found, changing = {}, {}, {}
        for name, value in namespace.items():
            if type(name) is not str or name.startswith("__") or name in known.left_out:
                continue
            path = path_of_global(module, name)
            if self._is_constant(name, value) or _is_definition(name, value):
                if not (name[0].isupper() and type(value) is int):  # An engine has hundreds.
                    steady[name] = value
            elif name in known.changing or known.steady.get(name, value) is not value:
                changing[name] = path
            elif name in known.steady and path in known.figures:
                steady[name], found[path] = value, known.figures[path]
            elif (figure := self._steady_figure(value)) is _MISSING:
                changing[name] = path
            else:
                steady[name], found[path] = value, figure
        known.size, known.steady, known.figures = len(namespace), steady, found
        known.changing = changing

    def _steady_figure(self, value: object) -> Any:
        if not issubclass(type(value), figures.IMMUTABLE):
            return _MISSING  # Also for None, which `is_current` cannot tell from no variable.
        figure = self.figure_of(value)
        return _MISSING if figure is OBJECT or figure is LEFT_OUT else figure

    def _reader_of(self, value: object) -> _Reader:
        cls = type(value)
        key = cls if type(cls) is type else id(cls)  # Hashing a class asks its metaclass.
        if (reader := self._readers.get(key)) is None:
            if len(self._classes) > _MOST_CLASSES:
                self._readers.clear()
                self._classes.clear()
            self._classes.append(cls)
            reader = self._readers[key] = self._new_reader(cls, shape_of(value))
        return reader

    def _new_reader(self, cls: type, shape: Shape) -> _Reader:
        if cls is float or cls is bool or cls is NoneType:
            reader: _Reader = _AS_IT_IS
            return reader
        if cls is int:
            return self._figures.of_int, None
        if cls is str or cls is bytes:
            return self._figures.of_text, None
        if is_vector(cls):
            is_engines = full_name(cls).startswith(RECORDED_PACKAGES)
            return tuple if is_engines else lambda value: (*shape.parts(value),), None
        if full_name(cls) == "numpy.ndarray":
            return lambda x: figures.of_buffer(x) if x.dtype.kind in "biufcSU" else OBJECT, None
        if figures.is_c_class(cls):
            return figures.of_c_data, None
        if cls is bytearray or cls is array.array or cls is memoryview:
            return figures.of_buffer, None
        if shape.kind is Kind.LEAF or figures.has_plain_text(cls):
            return functools.partial(self._figures.of_leaf, shape), None
        if shape.kind in (Kind.SEQUENCE, Kind.BAG, Kind.MAP):
            of_container = functools.partial(self._figures.of_container, shape)
            return of_container, functools.partial(_contents, shape)
        for unchecked_of in filter(None, map(_STATE_CLASSES.get, map(full_name, ancestry(cls)))):
            return None, functools.partial(_fields_but, unchecked_of(cls), shape)
        if shape.kind is Kind.NAMESPACE or not any(map(self._is_games, ancestry(cls))):
            return _OPAQUE
        attributes = class_attributes(cls)
        fields = attributes.get("__dict__")
        if type(fields) is GetSetDescriptorType and "__slots__" not in attributes:
            return None, lambda value: islice(dict.items(fields.__get__(value)), _MOST_FIELDS)
        return None, lambda value: islice(shape.parts(value), _MOST_FIELDS)

    def _is_games(self, cls: type) -> bool:
        """What a library's objects hold is its own affair, and often differs between runs."""
        module = full_name(cls).removesuffix(f".{cls.__qualname__}")
        return cls is SimpleNamespace or module in STATE_MODULES or module in self._files.modules


def _is_definition(name: str, value: Any) -> bool:
    """Whether `import`, `def` or `class` has made this global."""
    if type(value) is FunctionType:
        return value.__name__ == name
    return issubclass(type(value), ModuleType) or (
        issubclass(type(value), type) and full_name(value).endswith(f".{name}")
    )


def _fields_but(unchecked: frozenset[str], shape: Shape, value: Any) -> _Parts:
    return islice((part for part in shape.parts(value) if part[0] not in unchecked), _MOST_FIELDS)


def _contents(shape: Shape, value: Any) -> _Parts:
    yield _LENGTH, shape.length(value)
    if shape.kind is Kind.SEQUENCE:
        yield from zip(_INDEXES, shape.parts(value), strict=False)
    elif shape.kind is Kind.MAP:
        for n, (key, part) in enumerate(islice(shape.parts(value), _MOST_FIELDS)):
            if type(key) is str and key.isidentifier():
                yield f"[{key!r}]", part
            elif n >= len(_INDEXES):
                break
            else:  # In a group of sprites, it is the keys that matter.
                is_plain = type(key) is int or type(key) is str or type(key) is tuple
                yield f"[#{n}]", part if is_plain else key
