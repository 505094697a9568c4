"""Makes a value that a client sent like the one that it replaces.

A vector, an enum or a deque reaches a client as a plain list or name, and must come back as what
it was, or the app's next tick would trip over it.
"""

from __future__ import annotations

import copy
import dataclasses
import enum
from collections import deque
from pathlib import PurePath
from typing import Any

from . import c_data, typed_text
from .conversion import Mismatch, ShellText, convert, items_of, pairs_of
from .shapes import Kind, full_name, is_vector, shape_of


def coerce_like(old: Any, sent: Any) -> Any:
    """Raises Mismatch. `ShellText` text must fit the old type; a program may send another."""
    cls, typed = type(old), type(sent) is ShellText
    if isinstance(old, enum.Enum) and sent is not None:
        return convert(sent, cls)
    if old is None or (typed and cls is not str and typed_text.is_none(sent)):
        return convert(sent, Any)
    if full_name(cls).startswith("numpy.") and sent is not None:
        return _numpy(old, sent)
    if isinstance(old, PurePath) and isinstance(sent, str):
        return convert(sent, cls)
    if cls in (bool, int, float, str, bytes):
        # `speed = 0` often grows up to be a float.
        return convert(sent, int | float if cls is int else cls) if typed else sent
    if dataclasses.is_dataclass(old) and (typed or isinstance(sent, dict)):
        return _record(old, pairs_of(sent))
    if isinstance(old, dict) and (typed or isinstance(sent, dict)):
        return _mapping(old, pairs_of(sent))
    if is_vector(cls) and (typed or isinstance(sent, list)):
        return convert(sent, cls)
    if _is_c_struct(old) and (typed or isinstance(sent, list | dict)):
        return _c_struct(old, sent)
    if isinstance(old, list | tuple | deque | set | frozenset) and (typed or type(sent) is list):
        return _collection(old, sent)
    if typed:
        raise Mismatch(f"a {cls.__name__}, which cannot be typed", sent)
    return sent


def _example(parts: Any) -> Any:
    """One of `parts`, if they are all of one type."""
    return next(iter(parts)) if len(set(map(type, parts))) == 1 else None


def _collection(old: Any, sent: Any) -> Any:
    parts = items_of(sent, "a list")
    if isinstance(old, tuple) and len(parts) == len(old):
        return getattr(type(old), "_make", type(old))(map(coerce_like, old, parts))
    if isinstance(old, tuple) and old and (type(sent) is ShellText or type(old) is not tuple):
        raise Mismatch(f"{len(old)} values with commas between them", sent)
    example = _example(old)
    # Tuples in a list may differ in length, so only their type is kept.
    parts = [
        convert(x, tuple) if type(example) is tuple else coerce_like(example, x) for x in parts
    ]
    return deque(parts, old.maxlen) if isinstance(old, deque) else type(old)(parts)


def _mapping(old: Any, pairs: dict[Any, Any]) -> Any:
    new, example = copy.copy(old), _example(old)
    new.clear()
    for key, part in pairs.items():
        key = coerce_like(example, key)
        new[key] = coerce_like(old.get(key), part)
    return new


def _record(old: Any, pairs: dict[Any, Any]) -> Any:
    new, fields = copy.copy(old), dict(shape_of(old).parts(old))
    for name, part in pairs.items():
        if name not in fields:
            raise Mismatch(f"fields among {', '.join(fields)}", name)
        object.__setattr__(new, name, coerce_like(fields[name], part))  # It may be frozen.
    return new


def _is_c_struct(value: object) -> bool:
    return c_data.is_c_data(value) and c_data.type_of(value).kind == "struct"


def _c_struct(old: Any, sent: Any) -> Any:
    """From all of its fields in order, or from some of them by name."""
    fields = dict(shape_of(old).parts(old))
    expected = f"a {c_data.name_of(old)} ({', '.join(fields)})"
    if isinstance(sent, dict) or (isinstance(sent, str) and sent.lstrip()[:1] == "{"):
        pairs = pairs_of(sent)
    elif len(parts := items_of(sent, expected)) == len(fields):
        pairs = dict(zip(fields, parts, strict=True))
    else:
        raise Mismatch(expected, sent)
    try:
        return c_data.made_like(
            old, fields | {name: coerce_like(fields[name], x) for name, x in pairs.items()}
        )
    except (KeyError, TypeError, ValueError, OverflowError):
        raise Mismatch(expected, sent) from None


def _numpy(old: Any, sent: Any) -> Any:
    if shape_of(old).kind is Kind.LEAF:
        value = coerce_like(old.item(), sent)
    else:
        example = old[0].tolist() if old.size and old.ndim == 1 else None
        value = [coerce_like(example, part) for part in items_of(sent, "a list")]
    import numpy

    try:
        new = numpy.array(value, old.dtype)
        exact = old.dtype.kind not in "iub" or new.tolist() == numpy.array(value).tolist()
    except (ValueError, TypeError, OverflowError):
        exact = False
    if not exact:
        raise Mismatch(f"values that fit {old.dtype}", sent)
    return new if isinstance(old, numpy.ndarray) else new[()]
