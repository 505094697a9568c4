"""A checkpoint and its copies, as the live game sees them."""

from __future__ import annotations

import array
import contextlib
import os
import re
import select
import socket
from collections.abc import Mapping
from pathlib import Path
from time import monotonic

from ..._platform import supervisor
from ..tape.packing import pack
from .messages import PACK, CheckpointInfo, Order

READY = b"ready"
_SECONDS_TO_WAKE = 10.0
_SECONDS_TO_END = 2.0
_PSS = re.compile(rb"^Pss: +(\d+) kB", re.MULTILINE)


class CopyFailedError(Exception):
    """A checkpoint could not be woken, or its copy died. The game itself may be fine."""

    def __init__(self, checkpoint: Checkpoint, cause: str) -> None:
        super().__init__(f"the checkpoint at tick {checkpoint.info.tick} failed: {cause}")
        self.checkpoint = checkpoint


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """For messages that keep their bounds. The game may have set a default timeout."""
    pair = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    for each in pair:
        each.settimeout(None)
    return pair


def close_all(sockets: list[socket.socket]) -> None:
    for each in sockets:
        each.close()


def read_fact(pid: int, name: str) -> bytes:
    """From `/proc`. No object holds the descriptor, so one that a fork inherits can be closed."""
    descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)


def _hang_up(sock: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_WR)


def _await_end(sock: socket.socket, pid: int) -> None:
    """Of a process that has been hung up on. It may be our child, or that of another of ours."""
    with contextlib.closing(sock), contextlib.suppress(OSError):
        sock.settimeout(_SECONDS_TO_END)
        with contextlib.suppress(ConnectionError):
            while sock.recv(4096):
                pass
        if pid:
            os.waitpid(pid, 0)


class Copy:
    """A process that a checkpoint has forked. It lives until `end`, or until this process ends."""

    def __init__(self, checkpoint: Checkpoint, lifeline: socket.socket) -> None:
        self.checkpoint = checkpoint
        self._lifeline = lifeline
        self.pid = 0

    def await_ready(self) -> None:
        """Raises CopyFailedError."""
        try:
            self._lifeline.settimeout(_SECONDS_TO_WAKE)
            self.pid = int(self._lifeline.recv(64) or 0)
            said = self._lifeline.recv(4096) if self.pid else b""
        except OSError:
            said = b"it does not answer"
        if said != READY:
            cause = said.decode(errors="replace") or "its process has ended"
            raise CopyFailedError(self.checkpoint, cause)

    def kill(self) -> None:
        """Any thread may call it."""
        _hang_up(self._lifeline)

    def end(self) -> None:
        self.kill()
        _await_end(self._lifeline, self.pid)

    def let_go(self) -> None:
        """Of one that has cut its lifeline."""
        self._lifeline.close()


class Checkpoint:
    """A sleeping process, and the socket that takes its orders. Any thread may wake it."""

    def __init__(self, info: CheckpointInfo, orders: socket.socket, size: int = 0) -> None:
        self.info = info
        self.orders = orders
        #: Its share of the memory, and when that was measured.
        self.bytes, self.measured_at = size, 0.0
        self.used_at = monotonic()
        self.is_packed = False

    def start(self) -> tuple[int, int]:
        """Its tick and its segment, where a span that begins here does."""
        return self.info.tick, self.info.segments

    def wake(self, query_file: Path | None, descriptors: Mapping[str, int]) -> Copy:
        """Raises CopyFailedError."""
        supervisor.adopt_orphans()  # Copies outlive their parents, and process 1 may not reap them.
        self.used_at, (ours, theirs) = monotonic(), socket_pair()
        order = pack(Order(str(query_file) if query_file else None, [*descriptors]))
        with theirs:
            try:
                passed = [theirs.fileno(), *descriptors.values()]
                rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", passed)
                self.orders.sendmsg([order], [rights], socket.MSG_NOSIGNAL)
            except OSError as error:
                ours.close()
                is_gone = isinstance(error, ConnectionError)
                raise CopyFailedError(
                    self, "its process has ended" if is_gone else str(error)
                ) from None
        return Copy(self, ours)

    def pack(self) -> None:
        """Makes it smaller, and slower to wake. Returns once that is done."""
        self.is_packed = True
        # It answers on this socket. A new one would stay open in any fork that came meanwhile.
        with contextlib.suppress(OSError, ValueError):
            self.orders.send(PACK, socket.MSG_NOSIGNAL)
            (answers := select.poll()).register(self.orders, select.POLLIN)
            answers.poll(_SECONDS_TO_END * 1000)
            self.orders.recv(len(PACK), socket.MSG_DONTWAIT)
        self.measure()

    def measure(self) -> bool:
        """False if its process has ended."""
        try:
            found = _PSS.search(read_fact(self.info.pid, "smaps_rollup"))
        except OSError:
            found = None
        self.bytes, self.measured_at = int(found[1]) * 1024 if found else 0, monotonic()
        return found is not None

    def tell_to_end(self) -> None:
        _hang_up(self.orders)

    def end(self) -> None:
        self.tell_to_end()
        _await_end(self.orders, self.info.pid)
