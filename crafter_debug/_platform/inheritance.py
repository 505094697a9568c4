"""Gives open files and sockets to a child process."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any

if sys.platform == "win32":
    import _winapi

_MOST_SHARED_BYTES = 4096  # `socket.share` gives some hundreds.


def passing(files: list[int]) -> dict[str, Any]:
    """The arguments for `Popen` with which a child has these under the same numbers.

    On Windows they do not reach it, and it opens them again by name.
    """
    return {} if sys.platform == "win32" else {"pass_fds": files}


def start_python(
    describe: Callable[[list[int]], tuple[list[str], dict[str, str]]],
    files: list[int],
    sockets: list[socket.socket],
    **options: Any,
) -> subprocess.Popen[bytes]:
    """`Popen`, for a child that runs `sys.executable` and is given files and sockets.

    `describe` takes a number for each socket, which the child passes to `inherited_socket`. It
    returns the command and the environment.
    """
    if sys.platform == "win32":
        # A socket can only be shared with a process that exists. So the child inherits a pipe.
        pipes = [_winapi.CreatePipe(None, _MOST_SHARED_BYTES) for _ in sockets]
        try:
            command, environment = describe(numbers := [outlet for outlet, _ in pipes])
            for number in numbers:
                os.set_handle_inheritable(number, True)
            only_these = subprocess.STARTUPINFO(lpAttributeList={"handle_list": numbers})
            # The `python.exe` of a virtual environment would start the real one, under another
            # pid. `multiprocessing` gets past it in the same way.
            if (real := vars(sys)["_base_executable"]) != sys.executable:
                command = [real, *command[1:]]
                environment = environment | {"__PYVENV_LAUNCHER__": sys.executable}
            child = subprocess.Popen(command, env=environment, startupinfo=only_these, **options)
            try:
                for each, (_, inlet) in zip(sockets, pipes, strict=True):
                    _winapi.WriteFile(inlet, each.share(child.pid))
            except BaseException:
                child.kill()
                child.wait()
                raise
            return child
        finally:
            for handle in sum(pipes, ()):
                _winapi.CloseHandle(handle)
    command, environment = describe(numbers := [each.fileno() for each in sockets])
    return subprocess.Popen(command, env=environment, **passing(files + numbers), **options)


def inherited_socket(number: int) -> socket.socket:
    """One that this process was given. Its own children do not get it."""
    if sys.platform == "win32":
        sock = socket.fromshare(_winapi.ReadFile(number, _MOST_SHARED_BYTES)[0])
        _winapi.CloseHandle(number)
    else:
        sock = socket.socket(fileno=number)
    sock.set_inheritable(False)
    return sock
