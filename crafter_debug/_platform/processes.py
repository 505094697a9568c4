"""What starting and ending any child process takes.

A process group's number is its leader's pid, which the system may give to a stranger once the
leader has been reaped. So a child that leads a group is watched with `exit_status` or `await_exit`,
which leave it unreaped, and `end_group` reaps it last. Its own `poll` and `wait` reap it.

On Windows the group is a job. A child's pid says little there: the `python.exe` of a virtual
environment only starts the real one, and waits for it.
"""

from __future__ import annotations

import contextlib
import math
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from typing import Any, Protocol

from .._discovery.liveness import start_time

if sys.platform == "win32":
    from .win32 import Job

    _SUSPENDED = 0x4
    # A hidden console of its own, which the shell's Ctrl-C and closing do not reach. With none at
    # all, Windows would open a visible one for its first child.
    NEW_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW | _SUSPENDED}
    #: Or Python would write to a file in the code page, and fail on text that a console shows.
    UTF8_OUTPUT = {"PYTHONIOENCODING": "utf-8:backslashreplace"}
    _jobs: weakref.WeakKeyDictionary[object, Job] = weakref.WeakKeyDictionary()
else:
    #: The arguments that start a child as the leader of a group. `begin_group` must follow.
    NEW_GROUP: dict[str, Any] = {"start_new_session": True}
    UTF8_OUTPUT: dict[str, str] = {}

# Keeps one thread from reaping a child between another's check of it and its signal.
_reaping = threading.RLock()
_LONGEST_NAP = 0.05


class _Process(Protocol):
    """A `subprocess.Popen`, or a `trio.Process`, whose `returncode` reaps it too."""

    pid: int

    def kill(self) -> None: ...

    def poll(self) -> int | None: ...


def changed(environment: Mapping[str, str], by: Mapping[str, str | None] | None) -> dict[str, str]:
    """None removes a variable."""
    return {name: x for name, x in {**environment, **(by or {})}.items() if x is not None}


def start_group(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """`Popen`, for a child that is apart from our terminal and can be ended with all it starts."""
    process = subprocess.Popen(command, **NEW_GROUP, **options)
    begin_group(process)
    return process


def begin_group(process: _Process) -> None:
    """For a child that was started with `NEW_GROUP`. If this raises, the child is killed."""
    if sys.platform == "win32":
        try:
            _jobs[process] = Job(process.pid)
        except BaseException:
            process.kill()
            raise


def exit_status(process: _Process) -> int | None:
    """A child's status as `poll` gives it, or None while it runs. It is left unreaped."""
    with _reaping:
        if not _leads_its_group(process):
            return process.poll()
        if hasattr(os, "waitid"):
            try:
                return _peek(process.pid)
            except ChildProcessError:  # The program that we are a part of has just reaped it.
                return process.poll()
        # On macOS before Python 3.13, only reaping gives the status. The group has to go first.
        if start_time(process.pid) is not None:
            return None
        kill_group(process)
        return process.poll()


def await_exit(process: _Process, timeout: float = math.inf) -> int | None:
    """`exit_status`, once there is one or the seconds are over."""
    deadline, nap = time.monotonic() + timeout, 0.0005
    while (status := exit_status(process)) is None and time.monotonic() < deadline:
        time.sleep(nap := min(2 * nap, _LONGEST_NAP))
    return status


def kill_group(process: _Process) -> None:
    """Kills a child that leads a group, with whatever it has started.

    Any thread may call it. Once the child has been reaped, it does nothing.
    """
    with _reaping:
        if sys.platform == "win32":
            if (job := _jobs.pop(process, None)) is not None:
                job.kill()
        elif _leads_its_group(process):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def end_group(process: subprocess.Popen[Any]) -> None:
    """Kills its group, and reaps it. Any thread may call it, any number of times."""
    kill_group(process)
    await_exit(process)
    with _reaping:
        process.wait()


def _leads_its_group(process: _Process) -> bool:
    """Whether its pid still names its group, as it does until it is reaped."""
    is_known_reaped = isinstance(process, subprocess.Popen) and process.returncode is not None
    if sys.platform == "win32" or is_known_reaped:
        return False
    if hasattr(os, "waitid"):
        try:
            _peek(process.pid)
        except ChildProcessError:
            return False
        return True
    import psutil

    try:
        return psutil.Process(process.pid).ppid() == os.getpid()
    except psutil.Error:
        return False


def _peek(pid: int) -> int | None:
    found = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    if found is None:
        return None
    return found.si_status if found.si_code == os.CLD_EXITED else -found.si_status
