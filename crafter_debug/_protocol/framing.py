"""Bytes in, messages out. A message is a 4-byte big-endian length, then one msgpack map."""

from __future__ import annotations

from typing import Any

import msgpack

from .errors import DebugError
from .escapes import too_deep, too_many_values
from .limits import MAX_MESSAGE, MAX_REQUEST_VALUES

Message = dict[str, Any]

_HEADER = 4
_SHAPE = "Each message is a 4-byte big-endian length, then one msgpack map."


class BrokenFraming(DebugError):
    """What the peer sent is no message, so nothing after it can be trusted either."""


class UnreadableRequest(DebugError):
    """A map that cannot be read to its end. `head` is what came before the fault."""

    def __init__(self, cause: DebugError, head: Message) -> None:
        super().__init__(cause.code, cause.message)
        self.head = head


def pack(message: Message) -> bytes:
    body: bytes = msgpack.packb(message)
    if len(body) > MAX_MESSAGE:
        raise DebugError(
            "too_large",
            f"The message is {len(body):,} bytes, and the limit is {MAX_MESSAGE:,}. "
            "Ask for, or send, a part at a time.",
        )
    return len(body).to_bytes(_HEADER) + body


class FrameReader:
    """Collects bytes, and gives back the body of each message once it is complete."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self._limit = limit
        self._buffer = bytearray()

    def lift_limit(self) -> None:
        self._limit = MAX_MESSAGE

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def unread(self) -> bytes:
        return bytes(self._buffer)

    def has_bytes(self) -> bool:
        return bool(self._buffer)

    def next_body(self) -> bytearray | None:
        if len(self._buffer) < _HEADER:
            return None
        size = int.from_bytes(self._buffer[:_HEADER])
        if size > self._limit:
            advice = _SHAPE if size > MAX_MESSAGE else "Send a small request with the token first."
            raise BrokenFraming(
                "too_large",
                f"A message of {size:,} bytes was announced; the limit is {self._limit:,}. "
                + advice,
            )
        end = _HEADER + size
        if len(self._buffer) < end:
            return None
        body = self._buffer[_HEADER:end]
        del self._buffer[:end]
        return body


def unpack(body: bytes | bytearray, **limits: int) -> Message:
    try:
        message = msgpack.unpackb(body, strict_map_key=False, **limits)
    except (ValueError, TypeError) as error:
        raise BrokenFraming("bad_request", f"That was not msgpack. {_SHAPE}") from error
    if type(message) is not dict:
        raise BrokenFraming("bad_request", f"That was not a map. {_SHAPE}")
    return message


class PlainReply(dict[str, Any]):
    """A message that is known to hold no escape, and so needs no decoding."""


def unpack_reply(body: bytes | bytearray) -> Message:
    return unpack(body) if b"\xa1$" in body else PlainReply(unpack(body))


def unpack_request(body: bytes | bytearray) -> Message:
    """Like `unpack`, but a fault inside a request spares the connection and keeps the id."""
    most = min(len(body), MAX_REQUEST_VALUES)
    try:
        return unpack(body, max_array_len=most, max_map_len=most)
    except BrokenFraming as broken:
        cause = broken.__cause__
        if isinstance(cause, msgpack.StackError):
            error = too_deep()
        elif isinstance(cause, UnicodeDecodeError):
            error = DebugError("bad_request", "Text must be UTF-8. Send other data as bytes.")
        elif isinstance(cause, TypeError):
            error = DebugError("bad_request", "A map's key is a list or a map. Use text keys.")
        elif len(body) > most and "exceeds max_" in str(cause):
            error = too_many_values()
        else:
            raise
        if not (head := _head(body)):
            raise
        raise UnreadableRequest(error, head) from None


def sole_request(data: bytes) -> Message:
    """Raises unless `data` is exactly one whole message."""
    if len(data) != _HEADER + int.from_bytes(data[:_HEADER]):
        raise BrokenFraming("bad_request", _SHAPE)
    return unpack_request(data[_HEADER:])


def _head(body: bytes | bytearray) -> Message:
    """The id and token of a damaged request, if they come before the damage."""
    head: Message = {}
    unpacker = msgpack.Unpacker(max_array_len=0, max_map_len=0)
    unpacker.feed(body[:4096])
    try:
        for _ in range(unpacker.read_map_header()):
            if (key := unpacker.unpack()) in ("id", "token"):
                head[key] = unpacker.unpack()
            else:
                unpacker.skip()
    except (ValueError, msgpack.OutOfData):
        pass
    return head
