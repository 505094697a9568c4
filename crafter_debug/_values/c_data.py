"""Reads cffi's structs and arrays, such as raylib's `Vector2`.

They all share a few Python classes, so it is their C type that says what they hold. A pointer is
followed only if it owns what it points to, as one from `ffi.new` does: any other may lead nowhere.
"""

from __future__ import annotations

import ctypes
import functools
import mmap
import struct
import sys
from collections.abc import Iterator
from typing import Any

from .._engines.registry import C_HANDLES

#: The class of every cffi value derives from this one.
BASE_CLASS = "_cffi_backend._CDataBase"
_OWNER = "__CDataOwn"

_FORMATS = {"float": "f", "double": "d", "_Bool": "?"}
_INTEGER_FORMATS = {1: "b", 2: "h", 4: "i", 8: "q"}
_MOST_UNPACKED = 64  # numbers
_MS_ASYNC = 1


def _cffi() -> Any:
    return sys.modules["_cffi_backend"]


@functools.cache
def _ffi() -> Any:
    return _cffi().FFI()


def is_c_data(value: object) -> bool:
    cffi = sys.modules.get("_cffi_backend")
    return cffi is not None and issubclass(type(value), cffi._CDataBase)


def type_of(value: object) -> Any:
    return _cffi().typeof(value)


def name_of(value: object) -> str:
    """Of its C type, as `Vector2` or `int *`."""
    return str(type_of(value).cname).removeprefix("struct ")


def is_owner(value: object) -> bool:
    """Whether it keeps its memory alive. A struct inside another does not."""
    return type(value).__name__ == _OWNER


def text_at(value: object) -> bytes | None:
    """The text of an argument that was given for a `char *`, if it is one."""
    if type(value) is bytes:
        return value.partition(b"\0")[0]
    if not is_c_data(value) or type_of(value).kind not in ("pointer", "array") or not value:
        return None
    return bytes(_cffi().string(value)) if type_of(value).item.cname == "char" else None


def holder_of(value: Any) -> Any:
    """The struct or array that it is or owns. None for any other pointer, and for a number."""
    kind = (ctype := type_of(value)).kind
    if kind == "pointer" and is_owner(value):
        return value[0] if ctype.item.kind in ("struct", "union") else value[0:1]
    return value if kind in ("struct", "union", "array") else None


def fields_of(holder: Any) -> Iterator[tuple[str, Any]]:
    _require_memory(holder)
    return ((name, getattr(holder, name)) for name, _ in type_of(holder).fields or ())


def items_of(holder: Any) -> Iterator[Any]:
    _require_memory(holder)
    return (item for item in holder)


def text_of(holder: Any) -> bytes:
    """Of an array of `char`."""
    _require_memory(holder)
    return bytes(_cffi().string(holder))


def _require_memory(holder: Any) -> None:
    """A struct that lay inside something which has been freed must not crash the process."""
    if is_owner(holder):
        return
    ffi = _ffi()
    pointer = holder if type_of(holder).kind == "array" else ffi.addressof(holder)
    address, size = int(ffi.cast("size_t", pointer)), ffi.sizeof(holder)
    if sys.platform == "win32":
        ctypes.string_at(address, size)  # It turns an access violation into an OSError.
        return
    offset = address % mmap.PAGESIZE
    if _msync()(ctypes.c_void_p(address - offset), ctypes.c_size_t(offset + size), _MS_ASYNC):
        raise ValueError("its memory has been freed")


@functools.cache
def _msync() -> Any:
    """It fails for memory that is not mapped, and does nothing to memory that is."""
    return ctypes.CDLL(None).msync


def is_whole(value: Any) -> bool:
    """Whether all that it stands for lies in its own bytes, as is not so for an image."""
    return (holder := holder_of(value)) is not None and _holds_all(type_of(holder))


@functools.lru_cache(maxsize=1_000)
def _holds_all(ctype: Any) -> bool:
    if ctype.kind == "array":
        return _holds_all(ctype.item)
    if ctype.kind in ("struct", "union"):
        is_handle = ctype.cname.removeprefix("struct ") in C_HANDLES
        return not is_handle and all(_holds_all(field.type) for _, field in ctype.fields or ())
    return ctype.kind in ("primitive", "enum")


def content_of(value: Any) -> tuple[Any, ...] | memoryview | None:
    """A struct's numbers, or an array's bytes. It is quick, for a check on each tick.

    None unless it owns its memory, `is_whole`, and has no padding among those bytes.
    """
    if not is_owner(value):
        return None
    ctype, data = type_of(value), _cffi().buffer
    if ctype.kind == "array":
        is_dense = (layout := _layout(ctype.item)) is not None and "x" not in layout.format
        return memoryview(data(value)) if is_dense else None
    is_pointer = ctype.kind == "pointer"
    if (layout := _layout(ctype.item if is_pointer else ctype)) is None:
        return None
    return layout.unpack_from(data(value if is_pointer else _ffi().addressof(value)))


@functools.lru_cache(maxsize=1_000)
def _layout(ctype: Any) -> struct.Struct | None:
    try:
        codes = _format(ctype) if _holds_all(ctype) else None
    except ValueError:
        return None
    return struct.Struct(f"={codes}") if codes else None


def _format(ctype: Any) -> str:
    """For `struct`, with a letter for each number and each byte of padding. Raises ValueError."""
    cffi = _cffi()
    if ctype.kind == "array" and 0 < (ctype.length or 0) <= _MOST_UNPACKED:
        return _format(ctype.item) * int(ctype.length)
    if ctype.kind == "struct" and all(x.bitsize < 0 for _, x in ctype.fields or ()):
        codes, end = "", 0
        for _, field in ctype.fields or ():
            codes += "x" * (field.offset - end) + _format(field.type)
            end = field.offset + cffi.sizeof(field.type)
        return codes + "x" * int(cffi.sizeof(ctype) - end)
    if ctype.cname in _FORMATS:
        return _FORMATS[ctype.cname]
    if ctype.kind in ("primitive", "enum") and (code := _INTEGER_FORMATS.get(cffi.sizeof(ctype))):
        return code.upper() if ctype.cname.startswith(("unsigned", "uint", "size_t")) else code
    raise ValueError(ctype.cname)


def made_like(old: Any, content: object) -> Any:
    """A new struct of the same type, from a list or a dict. Raises what cffi does."""
    cffi = _cffi()
    return cffi.newp(cffi.new_pointer_type(type_of(old)), content)[0]
