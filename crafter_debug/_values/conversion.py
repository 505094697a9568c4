"""Turns what a client sent into what a type hint asks for."""

from __future__ import annotations

import collections.abc
import dataclasses
import enum
import inspect
import pathlib
import re
import sys
import types
import typing
from typing import Annotated, Any, Literal

import msgspec

from .._format.rendering import short_repr
from . import typed_text
from .shapes import full_name, is_vector
from .snapshots import PREVIEW, snapshot


class ShellText(str):
    """Text from a shell, where `7` may be meant as a number and `007` as text."""


class Mismatch(Exception):
    """What was sent cannot be made into the type that is wanted."""

    def __init__(self, expected: str, value: object, choices: list[Any] | None = None) -> None:
        shown = short_repr(snapshot(value, PREVIEW))
        super().__init__(f"expected {expected}, but got {shown}")
        self.expected = expected
        self.choices = choices or []


def convert(value: Any, hint: Any) -> Any:
    """Raises Mismatch. Text is read as the hinted type, whether or not it is `ShellText`."""
    hint = _unwrap(hint)
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any or hint is object or isinstance(hint, typing.TypeVar):
        return typed_text.literal(str(value)) if type(value) is ShellText else value
    if origin is Annotated:
        return _constrained(convert(value, args[0]), hint)
    if origin is typing.Union or origin is types.UnionType:
        return _union(value, args)
    if origin is Literal:
        return _literal(value, args)
    if isinstance(origin, type):
        for applies, read in _READERS:
            if applies(origin):
                return read(value, origin, args)
    return _by_msgspec(value, hint)


def _unwrap(hint: Any) -> Any:
    if isinstance(hint, typing.NewType):
        return _unwrap(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":
        return _unwrap(hint.__value__)
    if type(alias := typing.get_origin(hint)).__name__ == "TypeAliasType":
        return _unwrap(alias.__value__[typing.get_args(hint)])
    return types.NoneType if hint is None else hint


def hint_text(hint: Any) -> str:
    """A hint as its author wrote it, without the modules."""
    text = hint if isinstance(hint, str) else inspect.formatannotation(hint)
    return re.sub(r"""('[^']*'|"[^"]*")|(?:[A-Za-z_]\w*\.|<locals>\.)+""", r"\1", text)


def hints_of(owner: Any) -> dict[str, Any]:
    """Each hint that can be resolved. One that names a type-checking import spoils no other."""
    owner = inspect.unwrap(owner)
    module = sys.modules.get(getattr(owner, "__module__", ""))
    namespace = getattr(owner, "__globals__", vars(module) if module else {})
    # With postponed annotations, a class made in a function can only be found in the closure.
    cells = zip(
        getattr(getattr(owner, "__code__", None), "co_freevars", ()), _cells(owner), strict=True
    )
    namespace = namespace | {name: value for name, value in cells if isinstance(value, type)}
    hints: dict[str, Any] = {}
    for holder in reversed(owner.__mro__) if isinstance(owner, type) else [owner]:
        for name, hint in getattr(holder, "__annotations__", {}).items():
            alone = types.SimpleNamespace(__annotations__={name: hint})
            try:
                hints |= typing.get_type_hints(alone, namespace, include_extras=True)
            except Exception:
                continue
    return hints


def _cells(fn: Any) -> collections.abc.Iterator[object]:
    for cell in getattr(fn, "__closure__", None) or ():
        try:
            yield cell.cell_contents
        except ValueError:  # Not assigned yet.
            yield None


def _one_of(choices: list[Any], value: object) -> Mismatch:
    return Mismatch(f"one of {', '.join(map(str, choices))}", value, choices)


def _union(value: Any, members: tuple[Any, ...]) -> Any:
    if type(value) in members:
        return value
    mismatches = []
    # A number is tried as an integer first. Text takes anything, but a list takes any one word.
    listed = isinstance(value, str) and re.search(r"[,\[({]", value)

    def turn(member: Any) -> int:
        if (typing.get_origin(member) or member) in _COLLECTIONS and not listed:
            return 3
        return 0 if member is int else 2 if member is str else 1

    for member in sorted(members, key=turn):
        try:
            return convert(value, member)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
    choices = [choice for mismatch in mismatches for choice in mismatch.choices]
    raise Mismatch(" or ".join(mismatch.expected for mismatch in mismatches), value, choices)


def _literal(value: Any, choices: tuple[Any, ...]) -> Any:
    for choice in choices:
        try:
            if convert(value, type(choice)) == choice:
                return choice
        except Mismatch:
            continue
    alike = _alike(value, [choice for choice in choices if isinstance(choice, str)])
    if alike is None:
        raise _one_of(snapshot(choices), value)
    return alike


def _alike(value: object, names: collections.abc.Iterable[str]) -> str | None:
    """The one name that differs from `value` only in letter case or word separator."""

    def fold(text: str) -> str:
        return re.sub(r"[-\s]", "_", text.strip().casefold())

    found = [name for name in names if isinstance(value, str) and fold(name) == fold(value)]
    return found[0] if len(found) == 1 else None


def _enum(value: Any, cls: Any, args: object) -> Any:
    members = cls.__members__
    if isinstance(value, str):
        name = value.removeprefix(f"{cls.__name__}.")
        if found := name if name in members else _alike(name, members):
            return members[found]
        if issubclass(cls, enum.Flag) and "|" in name:
            first, _, rest = name.partition("|")
            return _enum(first, cls, args) | _enum(rest, cls, args)
    for spelling in (value, convert(value, Any)):
        try:
            return cls(spelling)
        except (ValueError, TypeError):
            continue
    raise _one_of(list(members), value)


def _none(value: Any, cls: type, args: object) -> None:
    if value is not None and not (isinstance(value, str) and typed_text.is_none(value)):
        raise Mismatch("None", value)


def _bool(value: Any, cls: type, args: object) -> bool:
    try:
        return typed_text.truth(value) if isinstance(value, str) else _by_msgspec(value, bool)
    except (ValueError, Mismatch):
        raise Mismatch("true or false", value) from None


def _number(value: Any, cls: type, args: object) -> Any:
    try:
        number = typed_text.number(value) if isinstance(value, str) else value
        exact = type(number) is int or (type(number) is float and abs(number) <= 2**53)
        if (exact and int(number) == number) or (cls is float and type(number) is float):
            return cls(number)
    except (ValueError, OverflowError):
        pass
    expected = "an integer" if cls is int else "a number"
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?[\d.]+(,[\d.]+)+\s*", value):
        expected += " without a comma (1.5 or 1500)"
    raise Mismatch(expected, value)


def _text(value: Any, cls: type, args: object) -> Any:
    if cls is bytes and type(value) is bytes:
        return value
    if not isinstance(value, str):
        raise Mismatch("text", value)
    return value.encode(errors="surrogateescape") if cls is bytes else cls(str(value))


def items_of(value: Any, expected: str) -> list[Any]:
    if isinstance(value, list | tuple | set):
        return list(value)
    if not isinstance(value, str):
        raise Mismatch(expected, value)
    try:
        texts = typed_text.items(value)
    except ValueError:
        raise Mismatch(f"{expected} with matching brackets", value) from None
    return [typed_text.literal(x) if typed_text.is_quoted(x) else ShellText(x) for x in texts]


def _collection(value: Any, cls: Any, args: tuple[Any, ...]) -> Any:
    if cls is tuple and args and args[-1] is not ...:
        expected = f"{len(args)} values with commas between them"
        parts = items_of(value, expected)
        if len(parts) != len(args):
            raise Mismatch(expected, value)
        return tuple(map(convert, parts, args))
    parts = [convert(part, args[0] if args else Any) for part in items_of(value, "a list")]
    if inspect.isabstract(cls):
        cls = set if issubclass(cls, collections.abc.Set) else list
    return cls(parts)


def pairs_of(value: Any) -> dict[Any, Any]:
    pairs = typed_text.literal(str(value)) if isinstance(value, str) else value
    if not isinstance(pairs, dict):
        raise Mismatch('a map, such as {"key": 1}', value)
    return pairs


def _mapping(value: Any, cls: type, args: tuple[Any, ...]) -> Any:
    keys, parts = args if len(args) == 2 else (Any, Any)
    return {convert(key, keys): convert(part, parts) for key, part in pairs_of(value).items()}


def _record(value: Any, cls: type, args: object) -> Any:
    signature, hints = inspect.signature(cls), hints_of(cls)
    expected = f"{cls.__name__}({', '.join(signature.parameters)})"
    by_name = isinstance(value, dict) or (isinstance(value, str) and value.lstrip()[:1] == "{")
    try:
        bound = (
            signature.bind(**pairs_of(value))
            if by_name
            else signature.bind(*items_of(value, expected))
        )
    except TypeError:
        raise Mismatch(expected, value) from None
    return cls(**{key: convert(part, hints.get(key, Any)) for key, part in bound.arguments.items()})


def _vector(value: Any, cls: type, args: object) -> Any:
    expected = f"the numbers of a {cls.__name__}, with commas between them"
    if (
        cls.__name__ == "Color"
        and isinstance(value, str)
        and re.fullmatch(r"#\w+|[a-zA-Z]\w+", value)
    ):
        try:
            return cls(str(value))
        except ValueError:
            raise Mismatch("a colour's name, #rrggbb or r,g,b", value) from None
    numbers = [convert(part, int | float) for part in items_of(value, expected)]
    try:
        return cls(*numbers) if len(numbers) > 1 else cls(numbers)
    except (TypeError, ValueError):
        raise Mismatch(expected, value) from None


def _array(value: Any, cls: type, args: tuple[Any, ...]) -> Any:
    kinds = [kind for kind in typing.get_args(args[-1] if args else None) if type(kind) is type]
    return sys.modules["numpy"].array(_collection(value, list, ()), *kinds)


def _constrained(value: Any, hint: Any) -> Any:
    constrained = any(isinstance(note, msgspec.Meta) for note in hint.__metadata__)
    return _by_msgspec(value, hint) if constrained else value


def _by_msgspec(value: Any, hint: Any) -> Any:
    problem = ""
    for spelling in (str(value) if type(value) is ShellText else value, convert(value, Any)):
        try:
            return msgspec.convert(spelling, hint, strict=False)
        except (msgspec.ValidationError, TypeError, NameError) as error:
            problem = f" ({error})"
    raise Mismatch(hint_text(hint) + problem, value)


def _is_record(cls: type) -> bool:
    return dataclasses.is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def _is_array(cls: type) -> bool:
    return full_name(cls) == "numpy.ndarray"


_abc = collections.abc
_COLLECTIONS = {list, tuple, set, frozenset, collections.deque}
_COLLECTIONS |= {_abc.Iterable, _abc.Collection, _abc.Sequence, _abc.MutableSequence, _abc.Set}

# The first that applies reads the value. msgspec reads the rest: dates, UUIDs, TypedDicts...
_READERS: list[tuple[_abc.Callable[[type], bool], _abc.Callable[..., Any]]] = [
    (lambda cls: issubclass(cls, enum.Enum), _enum),
    (lambda cls: cls is types.NoneType, _none),
    (lambda cls: cls is bool, _bool),
    (lambda cls: cls in (int, float), _number),
    (lambda cls: cls in (str, bytes) or issubclass(cls, pathlib.PurePath), _text),
    (lambda cls: cls in _COLLECTIONS, _collection),
    (lambda cls: cls in (dict, _abc.Mapping, _abc.MutableMapping), _mapping),
    (_is_record, _record),
    (is_vector, _vector),
    (_is_array, _array),
]
