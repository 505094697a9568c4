"""One connection's unsent bytes. Any thread may add to them, and none ever waits."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable

from .._protocol.limits import MAX_BYTES_HELD

_LARGEST_WRITE = 2**18
_QUIETLY = getattr(socket, "MSG_NOSIGNAL", 0)  # SIGPIPE would end a host that is written in C.


class Outbox:
    """The bytes that one socket has yet to take, and the callbacks that wait for them to leave."""

    def __init__(self, sock: socket.socket, wake_writer: Callable[[], None]) -> None:
        self._sock = sock
        self._wake_writer = wake_writer
        # Guards the fields below and every send, so no thread writes to a closed descriptor.
        self.lock = threading.RLock()
        self._unsent = bytearray()
        self._after_sent: list[Callable[[], object]] = []
        self._writer_woken = False
        self._is_held = False
        self.broken = False

    def __len__(self) -> int:
        return len(self._unsent)

    def put(
        self, data: bytes, *, now: bool, after_sent: Callable[[], object] | None = None
    ) -> None:
        """With `now`, this thread tries the socket itself, which saves waking another.

        Without it, what gathers before the writer runs leaves in one send. That matters on a
        busy host, where each send is followed by a wait for the GIL.
        """
        with self.lock:
            if len(self._unsent) + len(data) > MAX_BYTES_HELD:
                self.abandon()
            if not self.broken:
                self._unsent += data
            if after_sent is not None:
                self._after_sent.append(after_sent)
            if now and not self._writer_woken:
                self._send()
            wake = self.broken or (bool(self._unsent) and not self._writer_woken)
            self._writer_woken |= wake
        if wake:
            self._wake_writer()
        self._run_callbacks()

    def flush(self) -> bool:
        """For the writer. True once nothing is left."""
        with self.lock:
            self._send()
            self._writer_woken = bool(self._unsent)
            done = not self._unsent
        self._run_callbacks()
        return done

    def abandon(self) -> None:
        """The client is gone, or too far behind ever to catch up."""
        with self.lock:
            self.broken = True
            self._unsent = bytearray()

    def hold(self) -> bytes:
        """Send nothing until `release`. Returns what is left unsent."""
        with self.lock:
            self._send()
            self._is_held = True
            return bytes(self._unsent)

    def release(self) -> None:
        """For the writer, which is to flush it next."""
        with self.lock:
            self._is_held = False

    def close(self) -> None:
        self.abandon()
        self._run_callbacks()

    def _send(self) -> None:
        try:
            if self._unsent and not self._is_held:
                del self._unsent[: self._sock.send(self._unsent[:_LARGEST_WRITE], _QUIETLY)]
        except BlockingIOError:
            pass
        except OSError:
            self.abandon()

    def _run_callbacks(self) -> None:
        if self._after_sent:
            with self.lock:
                if self._unsent:
                    return
                callbacks, self._after_sent = self._after_sent, []
            for callback in callbacks:
                callback()
