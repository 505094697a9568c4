"""A generation's dealings with the supervisor, which `_platform/supervisor.py` describes."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from os import _exit, execve  # The real ones, since those in `os` are wrapped for the game.
from typing import NoReturn

from ..._options.launch_context import LaunchContext
from ..._platform import supervisor
from ..._platform.inheritance import inherited_socket


class Supervision:
    """The socket that leads to the supervisor, or to the one that this process will become."""

    def __init__(self, context: LaunchContext) -> None:
        self._environment = context.environment
        #: The supervisor's.
        self.pid = os.getpid()
        self._socket: socket.socket | None = None
        self._supervisors_end: socket.socket | None = None
        self._is_the_game = threading.Event()
        if context.supervisor is not None:
            self.pid, number = map(int, context.supervisor.split())
            self._socket = inherited_socket(number)
            self._socket.setblocking(True)

    def start_again(self, link: int | None) -> None:
        """In a woken checkpoint. `link` leads to the supervisor, if it is to be a generation."""
        for each in filter(None, (self._socket, self._supervisors_end)):
            each.close()
        self._socket = self._supervisors_end = None
        self._is_the_game = threading.Event()
        if link is not None:
            self._socket = inherited_socket(link)
            self._socket.setblocking(True)

    def exists(self) -> bool:
        return self.pid != os.getpid()

    def await_turn(self, when_gone: Callable[[], None]) -> None:
        """Returns once this generation is the game. It must not outlive the supervisor."""

        def listen(link: socket.socket) -> None:
            with contextlib.suppress(OSError):
                while link.recv(1):
                    self._is_the_game.set()
            when_gone()

        name = "crafter-debug supervisor"
        threading.Thread(target=listen, args=[self._socket], name=name, daemon=True).start()
        self._is_the_game.wait()

    def for_next_generation(self) -> socket.socket:
        """The socket that it must inherit."""
        if self._socket is None:
            self._socket, self._supervisors_end = socket.socketpair()
        return self._socket

    def report_exit(self, status: int) -> None:
        """On some systems the supervisor cannot learn the status in any other way."""
        if self._is_the_game.is_set():
            self._say(f"exit {status}")

    def _say(self, line: str) -> None:
        assert self._socket is not None
        with contextlib.suppress(OSError):
            self._socket.sendall(f"{line}\n".encode(), getattr(socket, "MSG_NOSIGNAL", 0))

    def make_way_for(self, pid: int, page: int) -> NoReturn:
        """End this generation, without running any more of its code. `page` is to stay open."""
        if sys.platform != "win32" and (link := self._supervisors_end) is not None:
            signal.pthread_sigmask(signal.SIG_BLOCK, supervisor.FORWARDED)
            command = supervisor.command(link.fileno(), pid, page)
            with contextlib.suppress(OSError):
                for descriptor in (link.fileno(), page):
                    os.set_inheritable(descriptor, True)
                execve(command[0], command, self._environment)
            supervisor.adopt_orphans()
            supervisor.supervise(link, pid)  # The old game lingers then, but the new one runs.
        self._say(f"next {pid}")
        _exit(0)
