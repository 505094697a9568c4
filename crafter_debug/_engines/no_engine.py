"""What a tape and a checkpoint need of a loop that has no engine."""

from __future__ import annotations

import contextlib
import re
import socket
import sys
from contextlib import AbstractContextManager
from pathlib import Path

_DISPLAY_SOCKET = re.compile(r"\.X11-unix/|/wayland-\d")


class NoDevices:
    """Its `Devices`. Nothing could open a window of another library's again."""

    def obstacle(self) -> str | None:
        if any(_DISPLAY_SOCKET.search(peer) for peer in _socket_peers()):
            return "the game uses the display through a library that the debugger does not know"
        has_native_threads = len([*Path("/proc/self/task").iterdir()]) > len(sys._current_frames())
        if has_native_threads and b"/libgomp" in Path("/proc/self/maps").read_bytes():
            return "the game has OpenMP threads, for which a copy would wait for ever"
        return None

    def files(self) -> set[str]:
        return set()

    def note_state(self) -> None:
        pass

    def picture_memory(self) -> range:
        return range(0)

    def window_position(self) -> None:
        return None

    def reopen(
        self,
        *,
        headless: bool,
        position: tuple[int, int] | None,
        opening: AbstractContextManager[None],
    ) -> None:
        pass


class NoEngine:
    """Its `Recording`. It has no picture to check."""

    version = "no engine"
    devices = NoDevices()

    def fingerprint(self, tick: int) -> None:
        return None

    def is_constant(self, name: str, value: object) -> bool:
        return False


def _socket_peers() -> list[str]:
    peers = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if descriptor.is_socket():
                # The plain class leaves the socket's flags alone, which its owner shares.
                borrowed = socket.SocketType(type=socket.SOCK_NONBLOCK, fileno=int(descriptor.name))
                try:
                    peers.append(str(borrowed.getpeername()))
                finally:
                    borrowed.detach()
    return peers
