"""The life of a checkpoint's process: it waits for an order, and forks a copy for each.

It ends when its socket does, so it cannot outlive the game. A copy has a *lifeline* for that: a
socket at whose closing the kernel kills it, whatever it is doing.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
from pathlib import Path
from typing import NamedTuple

from ..._platform.forking import fork
from ..tape.packing import unpack
from .messages import PACK, Order
from .obstacles import COPY_NAME
from .packed_picture import PackedPicture

_PR_SET_NAME = 15
_OOM_SCORE = Path("/proc/self/oom_score_adj")
_MOST_DESCRIPTORS = 64


class Woken(NamedTuple):
    """A copy that has just been forked."""

    order: Order
    descriptors: dict[str, int]
    lifeline: socket.socket

    def tapes(self) -> dict[int, int]:
        """This process's descriptors of the tapes, by those of the process that woke it."""
        return {int(name): x for name, x in self.descriptors.items() if name.isdecimal()}

    def cut_lifeline(self) -> None:
        fcntl.fcntl(self.lifeline, fcntl.F_SETFL, 0)
        self.lifeline.close()


class ProcessState:
    """What a checkpoint changes about its process, and a new generation puts back."""

    def __init__(self) -> None:
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        self._name = Path("/proc/self/comm").read_bytes().strip()
        self._oom_score = _OOM_SCORE.read_bytes()

    def restore(self) -> None:
        _name_process(self._name)
        with contextlib.suppress(OSError):
            _OOM_SCORE.write_bytes(self._oom_score)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)


def _name_process(name: bytes) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_NAME, name, 0, 0, 0)


def sleep(orders: socket.socket, picture: PackedPicture) -> Woken:
    """Returns only in a copy. All signals must be blocked, and the garbage collector off."""
    orders.settimeout(None)
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    _name_process(COPY_NAME.encode())
    with contextlib.suppress(OSError):  # If memory runs out, it is to be killed before the game.
        _OOM_SCORE.write_bytes(b"1000")
    while (woken := _serve(orders, picture)) is None:
        pass
    orders.close()
    picture.unpack()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL if on_child is None else on_child)
    return woken


def _serve(orders: socket.socket, picture: PackedPicture) -> Woken | None:
    data, descriptors, _, _ = socket.recv_fds(orders, 2**16, _MOST_DESCRIPTORS)
    if not data:
        os._exit(0)
    if data == PACK:
        with contextlib.suppress(OSError, MemoryError):
            picture.pack()
        with contextlib.suppress(OSError):
            orders.send(PACK, socket.MSG_NOSIGNAL | socket.MSG_DONTWAIT)
        return None
    with contextlib.suppress(BlockingIOError, MemoryError):  # Whoever woke it sees the end.
        if not fork():
            return _begin(unpack(data, Order), descriptors)
    for descriptor in descriptors:
        os.close(descriptor)
    return None


def _begin(order: Order, descriptors: list[int]) -> Woken:
    # As an orphan, a generation becomes the supervisor's child, which can learn how it ends.
    if order.query_file is None and fork():
        os._exit(0)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    lifeline = socket.socket(fileno=descriptors[0])
    lifeline.settimeout(None)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    lifeline.send(str(os.getpid()).encode())
    return Woken(order, dict(zip(order.descriptors, descriptors[1:], strict=True)), lifeline)
