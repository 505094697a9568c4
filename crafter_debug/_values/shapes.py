"""Reads a value's parts without running any of the app's code.

Everything here goes through the built-in base type (`list.__iter__(value)`, never
`iter(value)`), since a subclass or a metaclass may override whatever else one could call.
"""

from __future__ import annotations

import array
import collections
import enum
import functools
import gc
import itertools
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._engines.registry import PIXEL_DIGESTS, SUMMARIES, VECTORS
from . import c_data


class Kind(enum.Enum):
    """How a value's parts are arranged."""

    LEAF = enum.auto()  # stands for one plain value
    SEQUENCE = enum.auto()  # parts are items, reached by index
    BAG = enum.auto()  # parts are items, with no index
    MAP = enum.auto()  # parts are (key, value)
    RECORD = enum.auto()  # a dataclass; parts are (name, value)
    OBJECT = enum.auto()  # parts are (name, value)
    NAMESPACE = enum.auto()  # a module, class or function: an object not entered unasked


@dataclass(frozen=True, slots=True)
class Shape:
    """How to read the values of one class."""

    kind: Kind
    length: Callable[[Any], int] = lambda value: 0
    parts: Callable[[Any], Iterator[Any]] = lambda value: iter(())
    #: A leaf's plain value, or the text that names an object.
    plain: Callable[[Any], Any] = lambda value: None
    #: For a picture: a digest of its pixels, or None if it has more than that many.
    pixels: Callable[[Any, float], int | None] | None = None


def _of_class(attribute: str) -> Callable[[type], Any]:
    getter: Callable[[type], Any] = type.__dict__[attribute].__get__
    return getter


class_name = _of_class("__name__")
ancestry = _of_class("__mro__")
class_dict = _of_class("__dict__")


def name_of_type(value: object) -> str:
    """What people call its type."""
    return c_data.name_of(value) if c_data.is_c_data(value) else str(class_name(type(value)))


def all_classes() -> list[type]:
    every: dict[int, type] = {id(object): object}
    unvisited: list[type] = [object]
    while unvisited:
        subclasses: list[type] = type.__subclasses__(unvisited.pop())
        for cls in subclasses:
            if id(cls) not in every:
                every[id(cls)] = cls
                unvisited.append(cls)
    return [*every.values()]


def full_name(cls: type) -> str:
    try:
        module = _of_class("__module__")(cls)
    except AttributeError:
        module = None
    return f"{module if type(module) is str else '?'}.{_of_class('__qualname__')(cls)}"


def class_attributes(cls: type) -> dict[str, Any]:
    return {key: part for base in reversed(ancestry(cls)) for key, part in class_dict(base).items()}


# Keyed by id, because hashing a class asks its metaclass. Holding the class keeps the id valid.
_shapes: dict[int, tuple[type, Shape]] = {}


def shape_of(value: object) -> Shape:
    cls = type(value)
    if (known := _shapes.get(id(cls))) is None:
        if len(_shapes) > 2_000:
            _shapes.clear()
        known = _shapes[id(cls)] = cls, _classify(cls)
    if known[1] is _NUMPY_ARRAY and _plain_array(value).ndim == 0:
        return _NUMPY_POINT
    return _c_shape(value) if known[1] is _C_POINTER else known[1]


def forget_classes() -> None:
    """Empty the cache, which keeps each class alive, and with it its module's globals."""
    _shapes.clear()


def is_vector(cls: type) -> bool:
    return any(full_name(base) in _VECTORS for base in ancestry(cls))


def is_opaque(value: object) -> bool:
    """Whether C code keeps all of its state, as with a sound or a generator."""
    if c_data.is_c_data(value):
        return not c_data.is_whole(value)
    shape = shape_of(value)
    if shape.kind is not Kind.OBJECT or shape.length(value) or shape.plain(value) is not None:
        return False
    # Only a class that is written in C lacks a `__module__`, or has a built-in `__new__`.
    return any(
        "__module__" not in own or type(own.get("__new__")) is types.BuiltinFunctionType
        for own in map(class_dict, ancestry(type(value))[:-1])
    )


def _classify(cls: type) -> Shape:
    if issubclass(cls, enum.Enum):
        return Shape(Kind.LEAF, plain=_enum_name)
    if (fields := class_attributes(cls).get("__dataclass_fields__")) is not None:
        return _record(cls, fields)
    for base in ancestry(cls):
        name = full_name(base)
        if shape := _BUILT_IN.get(name):
            return shape
        if name in _VECTORS or name == "_ctypes.Array":
            return _indexed(base)
        if name == "_ctypes._SimpleCData" and class_attributes(cls).get("_type_") not in ("z", "Z"):
            return Shape(Kind.LEAF, plain=base.value.__get__)  # Not text behind a pointer.
        if name == "numpy.generic":
            return Shape(Kind.LEAF, plain=base.item)
        if name in SUMMARIES:
            shape = _object(Kind.OBJECT, cls, _engine_text(SUMMARIES[name], base))
            digest = PIXEL_DIGESTS.get(name)
            return replace(shape, pixels=digest and functools.partial(digest, base))
        if name in _TEXTS and base is cls:
            return _object(Kind.OBJECT, cls, _TEXTS[name](base))
    if issubclass(
        cls, type | types.ModuleType | types.FunctionType | types.MethodType | types.CodeType
    ):
        return _object(Kind.NAMESPACE, cls, _namespace_name)
    if full_name(cls).startswith("pathlib."):
        return Shape(Kind.OBJECT, plain=str)
    return _object(Kind.OBJECT, cls)


# Objects


def _attribute_reader(cls: type) -> Callable[[Any], dict[Any, Any]]:
    members = [entry for base in reversed(ancestry(cls)) for entry in class_dict(base).items()]
    native = (types.GetSetDescriptorType, types.MemberDescriptorType)
    dicts = [
        part for name, part in members if name == "__dict__" and issubclass(type(part), native)
    ]
    slots = [
        (name, part)
        for name, part in members
        if type(part) is types.MemberDescriptorType and not name.startswith("__")
    ]
    if issubclass(cls, BaseException):
        slots.append(("args", BaseException.__dict__["args"]))

    def read(value: Any) -> dict[Any, Any]:
        found = {}
        for name, slot in slots:
            try:
                found[name] = slot.__get__(value)
            except (AttributeError, TypeError):
                continue
        if dicts:
            own = dicts[0].__get__(value)
            found.update(dict.items(own) if issubclass(type(own), dict) else own.items())
        return found

    return read


def _named(kind: Kind, read: Callable[[Any], dict[Any, Any]], text: Callable[[Any], Any]) -> Shape:
    return Shape(
        kind, lambda value: len(read(value)), lambda value: iter(read(value).items()), text
    )


def _object(kind: Kind, cls: type, text: Callable[[Any], Any] = lambda value: None) -> Shape:
    return _named(kind, _attribute_reader(cls), text)


def _record(cls: type, fields: dict[str, Any]) -> Shape:
    names = [name for name, field in fields.items() if field._field_type.name == "_FIELD"]
    defaults = {
        name: default
        for name, default in class_attributes(cls).items()
        if name in names and "__get__" not in class_attributes(type(default))
    }
    attributes = _attribute_reader(cls)

    def read(value: Any) -> dict[Any, Any]:
        found = defaults | attributes(value)
        return {name: found[name] for name in names if name in found}

    return _named(Kind.RECORD, read, lambda value: None)


def _namespace_name(value: Any) -> str | None:
    if type(value) is types.MethodType:
        value = value.__func__
    if type(value) is types.FunctionType:
        return value.__qualname__
    if issubclass(type(value), type):
        return full_name(value)
    name = _attribute_reader(type(value))(value).get("__name__")
    return name if type(name) is str else None


def _enum_name(member: Any) -> Any:
    own = _attribute_reader(enum.Enum)(member)
    return own.get("_name_") or own.get("_value_")  # An empty Flag has no name.


def _time_text(base: Any) -> Callable[[Any], Any]:
    def text(value: Any) -> str:
        zone = full_name(type(value.tzinfo))
        known = zone in ("builtins.NoneType", "datetime.timezone", "zoneinfo.ZoneInfo")
        return str(value if known else value.replace(tzinfo=None))

    return text


def _engine_text(summary: Any, base: type) -> Callable[[Any], Any]:
    return lambda value: summary(base, value, lambda x: _attribute_reader(type(x))(x))


# Objects that keep their value out of sight, and whose own text runs nothing of the app's.
_TEXTS: dict[str, Callable[[Any], Callable[[Any], Any]]] = {
    "builtins.complex": lambda base: str,
    "datetime.date": lambda base: str,
    "datetime.datetime": _time_text,
    "datetime.time": _time_text,
    "datetime.timedelta": lambda base: str,
    "decimal.Decimal": lambda base: str,
    "uuid.UUID": lambda base: str,
}

# Containers

_VECTORS = VECTORS | {
    f"glm.{name}" for name in ("vec2", "vec3", "vec4", "ivec2", "ivec3", "ivec4", "quat")
}


def _indexed(base: Any) -> Shape:
    def parts(value: Any) -> Iterator[Any]:
        return (base.__getitem__(value, index) for index in range(base.__len__(value)))

    return Shape(Kind.SEQUENCE, base.__len__, parts)


def _collections(kind: Kind, *bases: Any) -> dict[str, Shape]:
    return {full_name(base): Shape(kind, base.__len__, base.__iter__) for base in bases}


def _proxied(proxy: Any) -> dict[Any, Any]:
    [behind] = gc.get_referents(proxy)
    return dict(dict.items(behind)) if issubclass(type(behind), dict) else {"of": behind}


def _range_length(value: range) -> int:
    return (value[-1] - value[0]) // value.step + 1 if value else 0  # len() overflows


def _plain_array(value: Any) -> Any:
    base = next(base for base in ancestry(type(value)) if full_name(base) == "numpy.ndarray")
    return base.view(value, base)


def _array_parts(value: Any) -> Iterator[Any]:
    rows = _plain_array(value)
    if rows.ndim > 1:
        return (row for row in rows)
    chunks = (rows[start : start + 1024].tolist() for start in range(0, len(rows), 1024))
    return itertools.chain.from_iterable(chunks)


_NUMPY_ARRAY = Shape(Kind.SEQUENCE, lambda value: len(_plain_array(value)), _array_parts)
_NUMPY_POINT = Shape(Kind.LEAF, plain=lambda value: _plain_array(value).item())


# cffi's values


def _c_shape(value: Any) -> Shape:
    if (holder := c_data.holder_of(value)) is None:
        return _C_POINTER
    if (ctype := c_data.type_of(holder)).kind != "array":
        return _C_STRUCT
    return _C_TEXT if ctype.item.cname == "char" else _C_ARRAY


def _of_holder(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: read(c_data.holder_of(value))


_C_POINTER = Shape(Kind.OBJECT, plain=lambda value: None if value else "NULL")
_C_STRUCT = Shape(
    Kind.RECORD,
    _of_holder(lambda holder: len(c_data.type_of(holder).fields or ())),
    _of_holder(c_data.fields_of),
)
_C_ARRAY = Shape(Kind.SEQUENCE, _of_holder(len), _of_holder(c_data.items_of))
_C_TEXT = Shape(Kind.LEAF, plain=_of_holder(c_data.text_of))

_BUILT_IN: dict[str, Shape] = {
    c_data.BASE_CLASS: _C_POINTER,
    "builtins.NoneType": Shape(Kind.LEAF),
    "builtins.bool": Shape(Kind.LEAF, plain=bool),
    "builtins.int": Shape(Kind.LEAF, plain=int.__int__),
    "builtins.float": Shape(Kind.LEAF, plain=float.__float__),
    "builtins.str": Shape(Kind.LEAF, plain=str.__str__),
    "builtins.bytes": Shape(Kind.LEAF, plain=bytes.__bytes__),
    "builtins.bytearray": Shape(Kind.LEAF, plain=lambda value: bytes(bytearray.copy(value))),
    "builtins.memoryview": Shape(Kind.LEAF, plain=memoryview.tobytes),
    "builtins.range": Shape(Kind.SEQUENCE, _range_length, range.__iter__),
    "builtins.dict": Shape(Kind.MAP, dict.__len__, lambda value: iter(dict.items(value))),
    "builtins.mappingproxy": _named(Kind.MAP, _proxied, lambda value: None),
    "collections.OrderedDict": Shape(
        Kind.MAP, dict.__len__, lambda value: iter(collections.OrderedDict.items(value))
    ),
    "numpy.ndarray": _NUMPY_ARRAY,
    "numpy.longdouble": Shape(Kind.LEAF, plain=float),  # Its item() is another of them.
    "numpy.clongdouble": Shape(Kind.LEAF, plain=complex),
    **_collections(Kind.SEQUENCE, list, tuple, collections.deque, array.array),
    **_collections(Kind.BAG, set, frozenset, type({}.keys()), type({}.values()), type({}.items())),
}
