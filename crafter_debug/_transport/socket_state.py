"""Sockets on their way through an exec, so that clients keep their connections."""

from __future__ import annotations

from msgspec import Struct


class OpenConnection(Struct):
    """A client's socket, with the bytes that were on their way in and out."""

    descriptor: int
    trusted: bool
    unread: bytes
    unsent: bytes


class SocketState(Struct):
    """The listening socket and the connections that the next generation inherits."""

    listener: int
    connections: list[OpenConnection]

    def descriptors(self) -> list[int]:
        return [self.listener, *(each.descriptor for each in self.connections)]
