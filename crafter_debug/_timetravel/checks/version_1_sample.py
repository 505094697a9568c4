"""The sample of the game's variables that a tape of version 1 holds."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from types import FrameType, GetSetDescriptorType, NoneType, SimpleNamespace
from typing import Any

from xxhash import xxh3_64_intdigest

from ..._platform.stack_frames import locals_of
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
from .frame_variables import for_variables

_MOST_VISITS = 80  # of values inside objects and containers
_OWN_FRAMES = 5  # at least, between here and the game
_FUNCTION = inspect.CO_OPTIMIZED
_MOST_GLOBALS = 300
_MOST_FIELDS = 40
_INDEXES = ("[0]", "[1]", "[2]", "[3]")
_LONGEST_TEXT = 200
_LARGEST_ARRAY = 2**16
_ADDRESSES = range(2**42, 2**48)  # as `id` and `hash` give them
_LENGTH = "len"
_BOOKKEEPING = frozenset({"_Sprite__g", "lostsprites"})  # pygame's

#: By the expression that reaches a holder, what reaches each figure in it. See `path_of`.
Sample = dict[str, dict[str, Any]]
_Parts = Iterable[tuple[str, Any]]
#: A figure for a value, or None; and its parts, or None.
_Reader = tuple[Callable[[Any], Any] | None, Callable[[Any], _Parts] | None]

_LEFT_OVER = object()
_AS_IT_IS: Any = object()
_NOTHING: _Reader = None, None


def path_of(holder: str, name: str) -> str:
    if holder and name == _LENGTH:
        return f"len({holder})"
    return f"{holder}.{name}" if holder and not name.startswith("[") else holder + name


class Version1Sampler:
    """Takes the sample of the game's variables. The loop in `sample` is written for speed."""

    def __init__(self, files: ProgramFiles, is_constant: Callable[[str, object], bool]) -> None:
        self._files = files
        self._is_constant = is_constant
        self._readers: dict[type, _Reader] = dict.fromkeys((float, bool, NoneType), _AS_IT_IS)
        self._readers |= {int: (_int, None), str: (_text, None), bytes: (_text, None)}
        # By module: how many globals it had, and the name and label of those worth reading.
        self._globals: dict[str, tuple[int, list[tuple[str, str]]]] = {}
        self._labels: dict[str, tuple[str, object]] = {}  # the module that has each bare name

    def sample(self) -> Sample:
        """Breadth first, so that what is nearest to the loop is in."""
        sample: Sample = {}
        readers, seen, visits = self._readers, set(), _MOST_VISITS
        queue: deque[tuple[str, _Parts]] = deque([("", self._roots())])
        while queue:
            holder, parts = queue.popleft()
            figures = sample[holder] = {}
            for name, value in parts:
                reader = readers.get(cls := type(value)) or self._learn(value)
                if reader is _AS_IT_IS or (cls is int and -1_000_000_000 < value < 1_000_000_000):
                    figures[name] = value
                    continue
                figure_of, parts_of = reader
                if figure_of is not None and (figure := figure_of(value)) is not None:
                    figures[name] = figure
                elif parts_of is None or visits <= 0 or name in _BOOKKEEPING:
                    continue
                elif (key := id(value)) not in seen:
                    seen.add(key)
                    queue.append((path_of(holder, name), inner := [*parts_of(value)]))
                    visits -= len(inner) + 2
        return sample

    def _roots(self) -> _Parts:
        roots: dict[str, Any] = {}
        frame: FrameType | None = sys._getframe(_OWN_FRAMES)
        while frame is not None:
            code = frame.f_code
            if self._files.is_own(code.co_filename):
                variables = locals_of(frame) if code.co_flags & _FUNCTION else {}
                for name in sorted(for_variables(code)):
                    variables[name] = _LEFT_OVER
                for name in sorted(variables.keys() & roots.keys()):
                    variables[f"{name} in {code.co_name}"] = variables.pop(name)
                roots |= variables
            frame = frame.f_back
        room = _MOST_GLOBALS
        for module in self._files.modules:
            if (namespace := getattr(sys.modules.get(module), "__dict__", None)) is not None:
                names = self._worth_reading(module, namespace)[:room]
                room -= len(names)
                for name, label in names:
                    if label not in roots:
                        roots[label] = namespace.get(name)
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

    def _learn(self, value: object) -> _Reader:
        if len(self._readers) > 2_000:  # Some programs make classes as they go.
            return _NOTHING
        reader = self._readers[type(value)] = self._reader_for(type(value), shape_of(value))
        return reader

    def _reader_for(self, cls: type, shape: Shape) -> _Reader:
        if is_vector(cls):
            is_pygames = cls.__module__.startswith("pygame")
            return tuple if is_pygames else lambda value: (*shape.parts(value),), None
        if full_name(cls) == "numpy.ndarray":
            return _array, None
        if full_name(cls).startswith("_cffi_backend."):
            return _NOTHING
        match shape.kind:
            case Kind.LEAF if not issubclass(cls, bytearray | memoryview):
                return lambda value: _plain(shape.plain(value)), None
            case Kind.SEQUENCE | Kind.BAG | Kind.MAP:
                return None, functools.partial(_contents, shape)
            case Kind.OBJECT | Kind.RECORD if any(map(self._is_games, ancestry(cls))):
                attributes = class_attributes(cls)
                fields = attributes.get("__dict__")
                if type(fields) is GetSetDescriptorType and "__slots__" not in attributes:
                    return None, lambda value: _fields(dict.items(fields.__get__(value)))
                return None, lambda value: _fields(shape.parts(value))
        return _NOTHING

    def _is_games(self, cls: type) -> bool:
        """What a library's objects hold is its own affair, and often differs between runs."""
        module = full_name(cls).removesuffix(f".{cls.__qualname__}")
        if cls is SimpleNamespace or module == "pygame.sprite":
            return True
        return module in self._files.modules


def _identity(value: object) -> object:
    return value if type(value) in (int, float, str, bool) else id(value)


def _plain(value: object) -> Any:
    if isinstance(value, str | bytes):
        return _text(value)
    return _int(value) if type(value) is int else value if type(value) in (float, bool) else None


def _int(value: int) -> int | bytes | None:
    if value in _ADDRESSES:
        return None
    return value if value.bit_length() < 63 else (value % 65_521).to_bytes(2)


def _text(value: str | bytes) -> bytes | None:
    """A digest, which keeps what a game holds in text off the tape."""
    if len(value) > _LONGEST_TEXT:
        return (len(value) & 0xFFFF).to_bytes(2)
    if isinstance(value, str):
        if os.sep in value or " at 0x" in value:  # Paths and addresses differ between runs.
            return None
        value = value.encode(errors="surrogatepass")
    return (zlib.crc32(value) & 0xFFFF).to_bytes(2)


def _array(value: Any) -> bytes | None:
    is_small = value.nbytes <= _LARGEST_ARRAY and value.flags.c_contiguous
    if not is_small or value.dtype.kind not in "biuf":
        return None
    return (xxh3_64_intdigest(value) & 0xFFFF).to_bytes(2)


def _fields(parts: _Parts) -> _Parts:
    return islice(parts, _MOST_FIELDS)


def _contents(shape: Shape, value: Any) -> _Parts:
    contents = [(_LENGTH, shape.length(value))]
    if shape.kind is Kind.SEQUENCE:
        contents += zip(_INDEXES, shape.parts(value), strict=False)
    elif shape.kind is Kind.MAP:
        for n, (key, part) in enumerate(islice(shape.parts(value), _MOST_FIELDS)):
            if type(key) is str and key.isidentifier():
                contents.append((f"[{key!r}]", part))
            elif n >= len(_INDEXES):
                break
            else:  # In a group of sprites, it is the keys that matter.
                contents.append((f"[#{n}]", part if type(key) in (int, str, tuple) else key))
    return contents
