"""A connection on its way to another process, so that its client need not connect again."""

from __future__ import annotations

from msgspec import Struct


class OpenConnection(Struct, array_like=True):
    """The state of a client's socket, with the bytes that were on their way in and out."""

    trusted: bool
    unread: bytes
    unsent: bytes
