"""Sockets on their way through an exec, so that clients keep their connections."""

from __future__ import annotations

from msgspec import Struct


class OpenConnection(Struct):
    descriptor: int
    trusted: bool
    unread: bytes
    unsent: bytes


class SocketState(Struct):
    listener: int
    connections: list[OpenConnection]

    def descriptors(self) -> list[int]:
        return [self.listener, *(each.descriptor for each in self.connections)]
