"""Wraps the constructor of a class that is written in C."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from .patches import Patches, patches_for_caller

_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_POINTERS_BEFORE_FLAGS = 19  # in a PyTypeObject, after the object's head


@patches_for_caller
def wrap_constructor(patches: Patches, cls: type, wrapper: Callable[..., None]) -> None:
    """`wrapper` gets the original `__init__`, the new object and the arguments.

    The class stays the same class, so `isinstance` and `type` cannot tell, and C code that makes
    one comes through `wrapper` too. That takes a real assignment to `__init__`, which alone updates
    the class's C slot, and so the class is made mutable for a moment.
    """
    original = vars(cls)["__init__"]

    def __init__(made: object, /, *args: Any, **named: Any) -> None:
        wrapper(original, made, *args, **named)

    offset = object.__basicsize__ + _POINTERS_BEFORE_FLAGS * ctypes.sizeof(ctypes.c_void_p)
    flags = ctypes.c_ulong.from_address(id(cls) + offset)
    if flags.value != cls.__flags__:
        raise RuntimeError(f"This Python lays out {cls.__name__} in an unknown way.")
    immutable = flags.value & _IMMUTABLE
    flags.value &= ~_IMMUTABLE
    try:
        patches.set(cls, "__init__", __init__)
    finally:
        flags.value |= immutable
