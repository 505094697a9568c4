"""Gives open files and sockets to a child process."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from typing import Any


def passing(files: list[int], sockets: list[socket.socket]) -> dict[str, Any]:
    """The arguments for `Popen` with which a child has these under the same numbers.

    On Windows only the sockets reach it, and it opens the files again by name.
    """
    handles = [each.fileno() for each in sockets]
    if sys.platform != "win32":
        return {"pass_fds": [*files, *handles]}
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}


def inherited_socket(number: int) -> socket.socket:
    """One that this process was given. Its own children do not get it."""
    (sock := socket.socket(fileno=number)).set_inheritable(False)
    sock.setblocking(True)
    return sock
