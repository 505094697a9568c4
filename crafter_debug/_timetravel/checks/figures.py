"""Turns a plain value into a figure: a number, a few numbers or a digest, which a tape can hold.

Equal values give equal figures in every process, whichever objects they share and wherever the
game is installed. Nothing here runs any of the game's code.
"""

from __future__ import annotations

import math
import os
import re
import sys
from array import array
from collections.abc import Iterable
from enum import Enum
from itertools import chain
from operator import is_
from pathlib import Path
from types import NoneType
from typing import Any

from xxhash import xxh3_64_digest

from ..._values import c_data
from ..._values.shapes import Kind, Shape, ancestry, full_name, shape_of

#: The figure of every value that is not plain, such as a sprite or a list of them.
OBJECT = b""
#: In place of a figure, for a number that is an address and so differs in every run.
LEFT_OUT: Any = object()

#: What a plain value that cannot change is made of, beside None.
IMMUTABLE = (int, float, str, bytes, tuple, frozenset, Enum)

MOST_ITEMS = 256  # of a list, set or dict that counts as one plain value
LARGEST_BUFFER = 2**16
_MOST_NUMBERS = 4  # that are kept as they are, and not as a digest
_DEEPEST = 8  # tuple in a tuple
_LONGEST_PATH = 4_096
_SIZE = "bytes"  # begins the figure of a buffer that is too large to read on each tick
_NEAR = 2**34
_NUMPY_NUMBERS = ("numpy.int", "numpy.uint", "numpy.long", "numpy.float", "numpy.bool")
_TYPES_WITH_TEXT = ("builtins.complex", "datetime.", "decimal.", "fractions.", "pathlib.", "uuid.")


class _NotPlain(Exception):
    pass


def rounded(figure: Any) -> Any:
    """As a tape holds it: floats to seven digits, since the rest would take twice the room."""
    if (cls := type(figure)) is float:
        if not figure or 1e-30 < abs(figure) < 1e30:
            return array("f", [figure])[0]
        return b"NaN" if math.isnan(figure) else float(f"{figure:.7g}")
    return [x if type(x) is int else rounded(x) for x in figure] if cls is tuple else figure


def digest(data: Any) -> bytes:
    return xxh3_64_digest(data)[:4]


def has_plain_text(cls: type) -> bool:
    """Whether it is a class of the standard library's whose text is its whole value."""
    name = full_name(cls)
    return name.startswith(_TYPES_WITH_TEXT) and not name.endswith(".Context")


def is_c_class(cls: type) -> bool:
    """Whether it is one of cffi's, whose values differ in shape."""
    return c_data.BASE_CLASS in map(full_name, ancestry(cls))


class Figures:
    """Makes figures, and remembers from one tick to the next those that took work."""

    def __init__(self, program_folder: Path) -> None:
        self._this_machine = _pattern_of_machine(program_folder)
        heaps = id(object()), id(Figures), id(None)
        self._addresses = [(x >> shift, _NEAR >> shift) for x in heaps for shift in (0, 4)]
        # By a value's id: what it held, and its figure. All of that is plain and immutable.
        self._known: dict[int, tuple[tuple[Any, ...], Any]] = {}
        self._known_before: dict[int, tuple[tuple[Any, ...], Any]] = {}

    def begin_tick(self) -> None:
        self._known_before, self._known = self._known, {}

    def of_int(self, value: int) -> Any:
        if value > 2**40 and any(abs(value - x) < near for x, near in self._addresses):
            return LEFT_OUT  # as `id` and `hash` give them
        return value if value.bit_length() < 64 else digest(f"{value:x}".encode())

    def of_text(self, value: str | bytes) -> bytes:
        """A digest, which keeps what a game holds in text off the tape."""
        if (known := self._known_before.get(key := id(value))) is None or known[0][0] is not value:
            known = (value,), self._digest_of_text(value)
        self._known[key] = known
        figure: bytes = known[1]
        return figure

    def _digest_of_text(self, value: str | bytes) -> bytes:
        if isinstance(value, bytes):
            return digest(b"\xff" + value)
        if len(value) <= _LONGEST_PATH and (os.sep in value or " at 0x" in value):
            value = self._this_machine.sub("", value)
        return digest(value.encode(errors="surrogatepass"))

    def of_leaf(self, shape: Shape, value: object) -> Any:
        """For an enum, a number of numpy's, a date, and a subclass of a built-in type."""
        plain = shape.plain(value) if shape.kind is Kind.LEAF else _text_of(value)
        if type(plain) is int:
            return self.of_int(plain)
        if type(plain) in (float, bool, NoneType):
            return plain
        return self._digest_of_text(plain if type(plain) is bytes else str(plain))

    def of_container(self, shape: Shape, value: Any) -> Any:
        """`OBJECT`, unless it is small and holds only plain values that cannot change."""
        if shape.length(value) > MOST_ITEMS:
            return OBJECT
        if not all(map(_may_be_plain, _first_items(shape, value))):
            return OBJECT  # Most often it holds sprites, and that is quickly seen.
        parts = shape.parts(value)
        items = tuple(chain.from_iterable(parts) if shape.kind is Kind.MAP else parts)
        known = self._known_before.get(key := id(value))
        held = (shape, *items)
        if known is None or len(known[0]) != len(held) or not all(map(is_, known[0], held)):
            try:
                known = held, self._of_items(shape.kind, items, _DEEPEST)
            except _NotPlain:
                return OBJECT
        self._known[key] = known
        return known[1]

    def _of_items(self, kind: Kind, items: Iterable[Any], depth: int) -> Any:
        figures = [self._of_item(item, depth) for item in items]
        is_short = kind is Kind.SEQUENCE and len(figures) <= _MOST_NUMBERS
        if is_short and all(type(x) is int or type(x) is float for x in figures):
            return tuple(figures)
        texts = [repr(rounded(figure)) for figure in figures]
        if kind is Kind.MAP:
            texts = [f"{key}:{part}" for key, part in zip(texts[::2], texts[1::2], strict=True)]
        # The order of a set follows addresses, and so may that of a dict which was filled from one.
        return digest(" ".join(texts if kind is Kind.SEQUENCE else sorted(texts)).encode())

    def _of_item(self, item: Any, depth: int) -> Any:
        cls = type(item)
        if cls is float or cls is bool or item is None:
            return item
        if cls is str or cls is bytes:
            return self._digest_of_text(item)
        figure = LEFT_OUT
        if cls is int:
            figure = self.of_int(item)
        elif _is_immutable_leaf(item):
            figure = self.of_leaf(shape_of(item), item)
        elif cls is frozenset or (issubclass(cls, tuple) and not cls.__dictoffset__):
            shape = shape_of(item)
            if depth and shape.length(item) <= MOST_ITEMS:
                figure = self._of_items(shape.kind, shape.parts(item), depth - 1)
        if figure is LEFT_OUT:
            raise _NotPlain
        return figure


def _first_items(shape: Shape, value: object) -> Iterable[Any]:
    for part in shape.parts(value):
        return part if shape.kind is Kind.MAP else (part,)
    return ()


def _may_be_plain(item: object) -> bool:
    return issubclass(type(item), IMMUTABLE) or item is None or _is_immutable_leaf(item)


def _is_immutable_leaf(item: object) -> bool:
    """Whether it is an enum, a number of numpy's, a decimal, a date or the like."""
    cls = type(item)
    if shape_of(item).kind is Kind.LEAF:
        return issubclass(cls, IMMUTABLE) or full_name(cls).startswith(_NUMPY_NUMBERS)
    return has_plain_text(cls)


def of_buffer(value: Any) -> Any:
    """For a bytearray or an array of numbers. Of a large one, only the size counts."""
    with memoryview(value) as view:
        return digest(view.tobytes()) if view.nbytes <= LARGEST_BUFFER else (_SIZE, view.nbytes)


def of_c_data(value: object) -> Any:
    """For a struct or an array of cffi's."""
    if (content := c_data.content_of(value)) is None:
        return OBJECT
    return content if type(content) is tuple else of_buffer(content)


def is_size(figure: object) -> bool:
    return type(figure) is tuple and figure[:1] == (_SIZE,)


def _text_of(value: object) -> str:
    """A time zone may be a class of the game's, and the shape knows not to ask one."""
    text = shape_of(value).plain(value)
    return str(value if text is None else text)


def _pattern_of_machine(program_folder: Path) -> re.Pattern[str]:
    """Matches addresses, and the part of a path that says where things lie on this machine."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    roots = (program_folder, Path.cwd(), Path(sys.prefix), Path(sys.base_prefix), home)
    paths = [path for root in roots for path in (root.absolute(), root.resolve())]
    folders = {str(folder) for path in paths for folder in [path, *path.parents][:-1]}
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True))) or "(?!)"
    sep = re.escape(os.sep)
    return re.compile(rf"(?<![\w.])(?:{longest_first})(?:{sep}|(?![\w.-]))| at 0x[0-9a-fA-F]+")
