"""Bytes in, messages out. A message is a `Content-Length` header, an empty line, and JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_MESSAGE

Message = dict[str, Any]

_LONGEST_HEADER = 4_096
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,18})[ \t]*\r?(?:\n|\Z)", re.IGNORECASE)
_HEADER_END = re.compile(rb"\r?\n\r?\n")
_SHAPE = "Each message is `Content-Length: BYTES`, an empty line, then one JSON object."


def pack(message: Message) -> bytes:
    body = json.dumps(message, separators=(",", ":"), allow_nan=False).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class MessageReader:
    """Collects bytes, and gives back each message once it is complete.

    After a fault it goes on with the next header.
    """

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._size: int | None = None  # of the body that is coming

    def feed(self, data: bytes) -> Iterator[Message | DebugError]:
        self._buffer += data
        while True:
            if self._size is not None:
                if len(self._buffer) < self._size:
                    return
                body, self._size = self._take(self._size), None
                yield _parse(body)
            elif (end := _HEADER_END.search(self._buffer)) is not None:
                yield from self._read_header(self._take(end.end())[: end.start()])
            elif len(self._buffer) > 2 * _LONGEST_HEADER:
                del self._buffer[:-_LONGEST_HEADER]
                yield DebugError("bad_request", f"That was no header. {_SHAPE}")
            else:
                return

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _read_header(self, header: bytes) -> Iterator[DebugError]:
        if (length := _LENGTH.search(header)) is None:
            yield DebugError("bad_request", f"That header has no length. {_SHAPE}")
        elif (size := int(length[1])) > MAX_MESSAGE:
            yield DebugError(
                "too_large", f"A message may have {MAX_MESSAGE:,} bytes, not {size:,}."
            )
        else:
            self._size = size
            if not re.fullmatch(rb"([\w-]+:[^\n]*\n|\s)*", header[: length.start()]):
                yield DebugError("bad_request", f"What came before a header was skipped. {_SHAPE}")


def _parse(body: bytes) -> Message | DebugError:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError) as error:
        return DebugError("bad_request", f"That was not JSON ({error}). {_SHAPE}")
    if type(message) is not dict:
        return DebugError("bad_request", f"That was not an object. {_SHAPE}")
    return message
