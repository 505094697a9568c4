"""How many bytes an object takes, with any data that it keeps outside Python's heap.

Only methods that are written in C are called, so a class's own `__sizeof__` never runs.
"""

from __future__ import annotations

import ctypes
import functools
import gc
import struct
from collections.abc import Callable
from types import MethodDescriptorType
from typing import Any

from ..._engines.registry import NATIVE_DATA, NativeData
from ..._values.shapes import ancestry, full_name

_POINTER = struct.calcsize("P")
_flags = type.__dict__["__flags__"].__get__
_class_dict = type.__dict__["__dict__"].__get__
_MANAGED_DICT, _IMMUTABLE, _HEAP_TYPE, _TRACKED = 1 << 4, 1 << 8, 1 << 9, 1 << 14


def _array_data(base: Any, array: Any) -> tuple[int, list[Any]]:
    """Its `__sizeof__` has counted the data, if that is its own and not its base's."""
    plain = base.view(array, base)
    items = plain.ravel().tolist() if plain.dtype.kind == "O" else []
    return 0, [base.base.__get__(array), *items]


def _ctypes_data(base: Any, value: Any) -> tuple[int, list[Any]]:
    return ctypes.sizeof(value) if base._b_needsfree_.__get__(value) else 0, []


def _cffi_data(base: Any, value: Any) -> tuple[int, list[Any]]:
    import _cffi_backend  # type: ignore[import-untyped,import-not-found,unused-ignore]

    ctype = _cffi_backend.typeof(value)
    return _cffi_backend.sizeof(ctype.item if ctype.kind == "pointer" else value), []


def _pillow_data(base: Any, image: Any) -> tuple[int, list[Any]]:
    width, height = image.size
    return width * height * (1 if image.mode in ("1", "L", "P") else 4), []


_NATIVE_DATA: dict[str, NativeData] = {
    "numpy.ndarray": _array_data,
    "_ctypes._CData": _ctypes_data,
    "_cffi_backend.__CDataOwn": _cffi_data,
    "_io.StringIO": lambda base, text: (len(base.getvalue(text)), []),
    "mmap.mmap": lambda base, mapped: (base.__len__(mapped), []),
    "builtins.ImagingCore": _pillow_data,
    **NATIVE_DATA,
}


def is_written_in_c(cls: type) -> bool:
    return bool(_flags(cls) & (_HEAP_TYPE | _IMMUTABLE) != _HEAP_TYPE)


class Sizer:
    """Measures the objects of one class."""

    def __init__(self, cls: type) -> None:
        methods = (_class_dict(base).get("__sizeof__") for base in ancestry(cls))
        self._size = next(x for x in methods if type(x) is MethodDescriptorType)
        # What Python keeps in front of an object: the collector's links, and its attributes' place.
        self._header = 2 * _POINTER * (_flags(cls) & (_TRACKED | _MANAGED_DICT)).bit_count()
        self._native: Callable[[Any], tuple[int, list[Any]]] | None = None
        for base in ancestry(cls):
            if read := _NATIVE_DATA.get(full_name(base)):
                self._native = functools.partial(_unless_closed, read, base)
                break

    def sizes(self, objects: list[Any]) -> list[int]:
        sizes = [*map(self._header.__add__, map(self._size, objects))]
        if (native := self._native) is not None:
            sizes = [size + native(x)[0] for size, x in zip(sizes, objects, strict=True)]
        return sizes

    def native_parts(self, objects: list[Any]) -> list[Any]:
        """What their C code keeps alive, as a subsurface does its parent."""
        parts = gc.get_referents(*objects)
        if (native := self._native) is not None:
            parts += [part for x in objects for part in native(x)[1]]
        return parts


def _unless_closed(read: NativeData, base: type, value: object) -> tuple[int, list[Any]]:
    try:
        return read(base, value)
    except (ValueError, RuntimeError, BufferError):  # It was closed, and its data is gone.
        return 0, []
