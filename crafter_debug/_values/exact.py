"""Turns plain data into bytes and back, so that each part keeps its class.

Unlike `pickle`, decoding imports nothing and calls no constructor of the game's, since the bytes
may come from a stranger's tape. Two references to one object come back as two objects.
"""

from __future__ import annotations

import array
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import io
import pathlib
import sys
import uuid
from collections.abc import Callable
from typing import Any

import msgpack

from .._engines.registry import VECTORS


def _moment_parts(moment: datetime.datetime | datetime.time) -> list[Any]:
    return [moment.replace(tzinfo=None).isoformat(), moment.tzinfo, moment.fold]


def _moment(kind: Any, parts: list[Any]) -> Any:
    return kind.fromisoformat(parts[0]).replace(tzinfo=parts[1], fold=parts[2])


def _of_one(kind: Any, part: Any) -> Any:
    return kind(part)


def _of_many(kind: Any, parts: list[Any]) -> Any:
    return kind(*parts)


# By class: what gives its parts, and what makes it from those.
_CLASSES: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    **dict.fromkeys([tuple, set, frozenset], (list, _of_one)),
    **dict.fromkeys([collections.OrderedDict, collections.Counter], (dict, _of_one)),
    **dict.fromkeys([decimal.Decimal, uuid.UUID], (str, _of_one)),
    **dict.fromkeys([type(pathlib.Path()), type(pathlib.PurePath())], (str, _of_one)),
    **dict.fromkeys([datetime.datetime, datetime.time], (_moment_parts, _moment)),
    int: (hex, lambda kind, text: int(text, 16)),  # One of more than 64 bits.
    complex: (lambda x: [x.real, x.imag], _of_many),
    array.array: (lambda x: [x.typecode, x.tolist()], _of_many),
    collections.deque: (lambda x: [list(x), x.maxlen], _of_many),
    fractions.Fraction: (lambda x: [x.numerator, x.denominator], _of_many),
    datetime.date: (lambda x: [x.year, x.month, x.day], _of_many),
    datetime.timedelta: (lambda x: [x.days, x.seconds, x.microseconds], _of_many),
    datetime.timezone: (lambda x: x.__getinitargs__(), _of_many),
    bytearray: (bytes, lambda kind, data: bytearray(memoryview(data))),
}


def encode(value: object) -> bytes:
    """Raises ValueError, whose text names what is no plain data."""
    try:
        return bytes(_pack(_tagged(value)))
    except RecursionError:
        raise ValueError("data that holds itself, or is nested too deeply") from None


def decode(data: bytes) -> Any:
    """Raises ValueError."""
    try:
        return _unpack(data)
    except Exception as error:
        raise ValueError(str(error) or type(error).__name__) from None


def _pack(plain: object) -> Any:
    return msgpack.packb(plain, unicode_errors="surrogatepass")


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(
        data, ext_hook=_make, strict_map_key=False, unicode_errors="surrogatepass"
    )


def _tagged(value: Any) -> Any:
    """msgpack's own classes stay. Any other becomes its module, its name and its parts."""
    kind = type(value)
    if kind in (str, float, bool, bytes, type(None)) or (kind is int and value.bit_length() < 64):
        return value
    if kind is list:
        return [*map(_tagged, value)]
    if kind is dict:
        return {_tagged(key): _tagged(each) for key, each in value.items()}
    if (way := _way_of(kind)) is None or _find(kind.__module__, kind.__qualname__) is not kind:
        raise ValueError(f"an instance of {kind.__qualname__}, which a tape cannot hold")
    return msgpack.ExtType(0, _pack([kind.__module__, kind.__qualname__, _tagged(way[0](value))]))


def _make(code: int, data: bytes) -> Any:
    module, name, parts = _unpack(data)
    if not isinstance(kind := _find(module, name), type) or (way := _way_of(kind)) is None:
        raise ValueError(f"the game has not loaded a class {module}.{name}")
    return way[1](kind, parts)


def _find(module: str, name: str) -> object:
    found: object = sys.modules.get(module)
    return functools.reduce(
        lambda x, part: getattr(x, "__dict__", {}).get(part), name.split("."), found
    )


def _way_of(kind: type) -> tuple[Callable[[Any], Any], Callable[[Any, Any], Any]] | None:
    if kind in _CLASSES:
        return _CLASSES[kind]
    if issubclass(kind, enum.Enum):
        return (lambda x: x.value), _of_one
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return list, tuple.__new__
    if issubclass(kind, tuple) and hasattr(kind, "n_sequence_fields"):  # such as a `struct_time`
        return (lambda x: [*x.__reduce__()[1]]), _of_many
    if issubclass(kind, Exception):
        return _exception_parts, _exception
    if dataclasses.is_dataclass(kind):
        return _fields, _dataclass
    if f"{kind.__module__}.{kind.__qualname__}" in VECTORS and hasattr(kind, "__len__"):
        return list, _of_many
    numpy = sys.modules.get("numpy")
    if numpy and (kind is numpy.ndarray or issubclass(kind, numpy.generic)):
        return _array_bytes, _array
    return None


def _fields(value: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
    return {name: getattr(value, name) for name in names} | getattr(value, "__dict__", {})


def _dataclass(kind: type, fields: dict[str, Any]) -> Any:
    return _with_fields(object.__new__(kind), fields)


def _with_fields(value: object, fields: dict[str, Any]) -> Any:
    for name, each in fields.items():
        if name.startswith("__"):
            raise ValueError(f"{name} is no field")
        object.__setattr__(value, name, each)
    return value


def _built_in_base(kind: type) -> Any:
    return next(each for each in kind.__mro__ if each.__module__ == "builtins")


def _exception_parts(error: Exception) -> list[Any]:
    """A library's exception may hold its connection, say. Such a part is kept as its text."""

    def plain(part: object) -> object:
        try:
            encode(part)
        except ValueError:
            return str(part)
        return part

    args = _built_in_base(type(error)).__reduce__(error)[1]
    fields = {name: plain(x) for name, x in vars(error).items() if not name.startswith("__")}
    return [[*map(plain, args)], fields]


def _exception(kind: type, parts: list[Any]) -> Any:
    base, (args, fields) = _built_in_base(kind), parts
    base.__init__(error := base.__new__(kind, *args), *args)
    return _with_fields(error, fields)


def _array_bytes(value: Any) -> bytes:
    if value.dtype.hasobject:
        raise ValueError("an array of objects, which a tape cannot hold")
    sys.modules["numpy"].save(file := io.BytesIO(), value)
    return file.getvalue()


def _array(kind: type, data: bytes) -> Any:
    numpy = sys.modules["numpy"]
    loaded = numpy.load(io.BytesIO(data), allow_pickle=False)
    return loaded if kind is numpy.ndarray else loaded[()]
