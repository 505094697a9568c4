"""Notices the first time that the game reads from each of its sockets."""

from __future__ import annotations

import contextlib
import socket
import weakref
from collections.abc import Callable
from typing import Any

from ..._platform.patches import Patches
from .callers import is_games_call

_READS = ("recv", "recv_into", "recvfrom", "recvfrom_into", "recvmsg", "recvmsg_into")


class SocketReads:
    """The patches of a socket's reads. A game that uses no socket does not pay for them."""

    def __init__(self, patches: Patches, on_first: Callable[[str], None]) -> None:
        """`on_first` gets words that say which socket it is."""
        self._patches = patches
        self._on_first = on_first
        self._seen: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._is_watching = False

    def watch(self) -> None:
        """Call before the game connects or binds one."""
        if not self._is_watching:
            self._is_watching, patches = True, self._patches
            for name in _READS:
                patches.wrap(socket.socket, name, self._read)
            patches.after_import("ssl", lambda ssl: patches.wrap(ssl.SSLSocket, "read", self._read))

    def _read(self, real: Any, sock: socket.socket, /, *args: Any, **named: Any) -> Any:
        if sock not in self._seen:
            self._seen.add(sock)
            if is_games_call() and (words := _describe(sock)):
                self._on_first(words)
        return real(sock, *args, **named)


def _describe(sock: socket.socket) -> str | None:
    """None for one of a pair, which leads to the game itself."""
    for how, address_of in (("connected to", sock.getpeername), ("bound to", sock.getsockname)):
        with contextlib.suppress(OSError):
            if address := address_of():
                return f"{how} {address}"
    return None
