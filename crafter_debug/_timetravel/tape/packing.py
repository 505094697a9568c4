"""Turns records, and the messages that carry a tape to another process, into bytes and back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgpack
import msgspec
from msgspec.structs import astuple

from .file import TapeFile

_encode = msgspec.msgpack.encode


def pack(message: object) -> bytes:
    """Its structs must be `array_like`. Its reader must inherit any `TapeFile`'s descriptor."""
    try:
        return _encode(message, enc_hook=_as_array)
    except UnicodeError:  # A file's name may hold a lone surrogate.
        return bytes(msgpack.packb(message, default=_as_array, unicode_errors="surrogatepass"))


def unpack(data: bytes, kind: Any, renumbered: Mapping[int, int] | None = None) -> Any:
    """`renumbered` has this process's descriptors by the sender's, if they were not inherited."""

    def as_file(kind: type, fields: Any) -> TapeFile:
        path, descriptor = fields
        ours = descriptor if renumbered is None else os.dup(renumbered[descriptor])
        return TapeFile.inherit(Path(path), ours)

    plain = msgpack.unpackb(data, strict_map_key=False, unicode_errors="surrogatepass")
    return msgspec.convert(plain, kind, dec_hook=as_file)


def _as_array(value: object) -> tuple[Any, ...]:
    if isinstance(value, TapeFile):
        return str(value.path), value.descriptor
    if not isinstance(value, msgspec.Struct):
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    tag = value.__struct_config__.tag
    return astuple(value) if tag is None else (tag, *astuple(value))
