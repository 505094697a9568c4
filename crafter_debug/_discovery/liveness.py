"""Whether the process that wrote a descriptor still runs."""

from __future__ import annotations

import enum
import os
import socket
import sys


class Liveness(enum.Enum):
    """What is known of whether a process runs."""

    ALIVE = enum.auto()
    DEAD = enum.auto()
    UNSURE = enum.auto()


def pid_space() -> str:
    """Names the place in which our pids mean something. A home folder may serve several."""
    if sys.platform != "linux":
        return sys.platform
    try:
        namespace = os.stat("/proc/self/ns/pid").st_ino  # noqa: PTH116
    except OSError:
        namespace = 0
    return f"{socket.gethostname()}/{namespace}"


def start_time(pid: int) -> float | None:
    """What tells a process from a later one with its pid. None if it has exited."""
    import psutil

    try:
        process = psutil.Process(pid)
        # On Linux the status is the main thread's, which ends when another thread calls exec.
        has_other_threads = sys.platform == "linux" and process.num_threads() > 1
        if not has_other_threads and process.status() == psutil.STATUS_ZOMBIE:
            return None
        started = process.create_time()
    except psutil.NoSuchProcess:
        return None
    except psutil.AccessDenied as error:
        raise PermissionError(str(error)) from None
    # Linux counts from boot, and its idea of the boot time moves when the clock is set.
    return round(started - psutil.boot_time() if sys.platform == "linux" else started, 2)


def judge(pid: int, started: float | None, space: str | None) -> Liveness:
    if space is not None and space != pid_space():
        return Liveness.UNSURE
    try:
        found = start_time(pid)
    except (OSError, OverflowError):
        return Liveness.UNSURE
    if found is None:
        return Liveness.DEAD
    if started is None:
        return Liveness.UNSURE
    return Liveness.ALIVE if found == started else Liveness.DEAD


def is_suspended(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    except psutil.Error:
        return False


def nothing_listens(port: int) -> bool:
    try:
        socket.create_connection(("127.0.0.1", port), timeout=0.2).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False
