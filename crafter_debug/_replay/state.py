"""Reads a bounded sample of the game's variables, quickly, and without running any of its code."""

from __future__ import annotations

import inspect
import os
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from types import FrameType, SimpleNamespace
from typing import Any

from .._core.frames import app_frames
from .._core.shapes import Kind, Shape, ancestry, full_name, is_vector, shape_of
from .program_files import ProgramFiles

_MOST_VISITS = 150  # of values inside objects and containers
_MOST_GLOBALS = 300
_MOST_ITEMS = 4  # of a list
_MOST_FIELDS = 40
_LONGEST_TEXT = 200
_ADDRESSES = range(2**40, 2**48, 8)
_NUMBERS = (float, bool, type(None))

Sample = dict[str, Any]
_Named = Iterable[tuple[str, Any]]
#: Enters a value's own figure in the sample, and returns its parts.
_Reader = Callable[[str, Any, Sample], _Named | None]


class StateReader:
    def __init__(self, files: ProgramFiles, is_constant: Callable[[str, object], bool]) -> None:
        self._files = files
        self._is_constant = is_constant
        self._readers: dict[type, _Reader | None] = {int: _int, str: _text, bytes: _text}
        # By module: how many globals it had, and the name and label of those worth reading.
        self._globals: dict[str, tuple[int, list[tuple[str, str]]]] = {}
        self._labels: dict[str, tuple[str, object]] = {}  # the module that has each bare name

    def sample(self) -> Sample:
        """By the expression that reaches each. Breadth first, so the nearest to the loop are in."""
        found: Sample = {}
        seen: set[int] = set()
        readers, visits = self._readers, _MOST_VISITS
        queue = deque([self._roots()])
        while queue and visits > 0:
            for path, value in queue.popleft():
                if (cls := type(value)) in _NUMBERS:
                    found[path] = value
                    continue
                if (reader := readers.get(cls, self)) is self:
                    reader = self._learn(value)
                if reader is None or (parts := reader(path, value, found)) is None:  # type: ignore[operator]
                    continue
                if visits > 0 and id(value) not in seen:
                    seen.add(id(value))
                    queue.append(parts := list(parts))
                    visits -= len(parts) + 1
            visits = max(visits, bool(queue))
        return found

    def _roots(self) -> _Named:
        roots: dict[str, Any] = {}
        for frame in app_frames(sys._getframe()):
            code = frame.f_code
            if code.co_flags & inspect.CO_OPTIMIZED and self._files.is_own(code.co_filename):
                for name, value in _locals_of(frame):
                    roots[f"{name} in {code.co_name}" if name in roots else name] = value
        room = _MOST_GLOBALS
        for module in dict.fromkeys(["__main__", *self._files.modules]):
            if (namespace := getattr(sys.modules.get(module), "__dict__", None)) is not None:
                names = self._worth_reading(module, namespace)[:room]
                room -= len(names)
                for name, label in names:
                    roots.setdefault(label, namespace.get(name))
        return roots.items()

    def _worth_reading(self, module: str, namespace: dict[str, Any]) -> list[tuple[str, str]]:
        size, names = self._globals.get(module, (-1, []))
        if size != len(namespace):
            names = []
            for name, value in list(namespace.items()):
                if name.startswith("__") or self._is_constant(name, value):
                    continue
                if shape_of(value).kind is Kind.NAMESPACE:
                    continue
                owner, first = self._labels.setdefault(name, (module, _identity(value)))
                if owner == module:
                    names.append((name, name))
                elif not (name.isupper() and first == _identity(value)):  # from `import *`
                    names.append((name, f"{module}.{name}"))
            self._globals[module] = len(namespace), names
        return names

    def _learn(self, value: object) -> _Reader | None:
        if len(self._readers) > 2_000:  # Some programs make classes as they go.
            return None
        reader = self._readers[type(value)] = self._reader_for(type(value), shape_of(value))
        return reader

    def _reader_for(self, cls: type, shape: Shape) -> _Reader | None:
        if is_vector(cls):
            parts = iter if cls.__module__.startswith("pygame") else shape.parts
            return lambda path, value, found: found.__setitem__(path, (*parts(value),))
        if full_name(cls) == "numpy.ndarray":  # It may hold memory that was never written.
            return None
        match shape.kind:
            case Kind.LEAF if not issubclass(cls, bytearray | memoryview):
                return lambda path, value, found: [(path, shape.plain(value))]
            case Kind.SEQUENCE | Kind.BAG | Kind.MAP:
                return lambda path, value, found: _container(path, value, found, shape)
            case Kind.OBJECT | Kind.RECORD if any(map(self._is_games, ancestry(cls))):
                return lambda path, value, found: (
                    (f"{path}.{name}", part)
                    for name, part in islice(shape.parts(value), _MOST_FIELDS)
                )
        return None

    def _is_games(self, cls: type) -> bool:
        """What a library's objects hold is its own affair, and often differs between runs."""
        module = full_name(cls).removesuffix(f".{cls.__qualname__}")
        if cls is SimpleNamespace or module in ("__main__", "pygame.sprite"):
            return True
        return module in self._files.modules


def _identity(value: object) -> object:
    return value if type(value) in (int, float, str, bool) else id(value)


def _int(path: str, value: int, found: Sample) -> None:
    if value not in _ADDRESSES:
        found[path] = value if value.bit_length() < 63 else (hash(value) & 0xFFFF).to_bytes(2)


def _text(path: str, value: str | bytes, found: Sample) -> None:
    """As a digest, which keeps what a game holds in text off the tape."""
    if len(value) > _LONGEST_TEXT:
        found[f"len({path})"] = len(value)
        return
    if isinstance(value, str):
        if os.path.isabs(value) or " at 0x" in value:  # noqa: PTH117
            return
        value = value.encode(errors="surrogatepass")
    found[path] = (zlib.crc32(value) & 0xFFFF).to_bytes(2)


def _container(path: str, value: Any, found: Sample, shape: Shape) -> _Named | None:
    found[f"len({path})"] = min(shape.length(value), 2**62)
    if shape.kind is Kind.SEQUENCE:
        return ((f"{path}[{n}]", x) for n, x in enumerate(islice(shape.parts(value), _MOST_ITEMS)))
    return _entries(path, value, shape) if shape.kind is Kind.MAP else None


def _entries(path: str, value: Any, shape: Shape) -> _Named:
    for n, (key, part) in enumerate(list(islice(shape.parts(value), _MOST_FIELDS))):
        if type(key) is str and key.isidentifier():
            yield f"{path}[{key!r}]", part
        elif n >= _MOST_ITEMS:
            return
        elif shape_of(key).kind is Kind.OBJECT:  # as in a group of sprites
            yield f"[*{path}][{n}]", key
        else:
            yield f"[*{path}.values()][{n}]", part


def _locals_of(frame: FrameType) -> list[tuple[str, Any]]:
    held = frame.f_locals
    variables = list(held.items())
    # Before 3.13 this is a copy that the frame keeps, in which dropped objects would live on
    # until the next tick. Emptying it is safe if nobody else has it, and no tracer may write
    # it back. The references are the frame's, ours, and the call's.
    if type(held) is dict and sys.getrefcount(held) <= 3 and frame.f_trace is None:
        for name in frame.f_code.co_varnames:
            held.pop(name, None)
    return variables
