"""The connection between the old and the new generation during a seek."""

from __future__ import annotations

import contextlib
import socket
import sys
import threading
from collections.abc import Mapping
from typing import TypeVar

from ..._client.link import waiter_for
from ..._platform.inheritance import inherited_socket
from ..tape.packing import pack, unpack
from .messages import Message, SharedSockets

M = TypeVar("M", bound=Message)

_HEAD = 8  # bytes, which hold the size of a message
_MOST_AT_ONCE = 200  # sockets. Linux passes no more than 253 in one message.
_SECONDS_TO_READ = 5.0  # a last message, after which the other end closes the link
_QUIETLY = getattr(socket, "MSG_NOSIGNAL", 0)  # The game may have made SIGPIPE fatal.


class GenerationLink:
    """One end of it. Any thread may send, and one at a time may receive.

    Its methods raise EOFError once the other end is gone, and TimeoutError if it keeps silent.
    """

    def __init__(
        self, sock: socket.socket, patience: float | None, tapes: Mapping[int, int] | None = None
    ) -> None:
        """`tapes` has our descriptors of the tapes by the other end's, if those differ."""
        sock.settimeout(patience)
        self._tapes = tapes
        self._sock = sock
        self._readable = waiter_for(sock)
        self._sending = threading.Lock()

    def close(self) -> None:
        self._sock.close()

    def send(self, message: Message) -> None:
        body = pack(message)
        with self._sending:
            try:
                self._sock.sendall(len(body).to_bytes(_HEAD) + body, _QUIETLY)
            except ConnectionError:
                raise EOFError from None

    def send_last(self, message: Message) -> None:
        """For a process that is about to end. On Windows, that would discard what is unread."""
        self.send(message)
        if sys.platform == "win32":
            with contextlib.suppress(OSError):
                while self.has_news(_SECONDS_TO_READ) and self._sock.recv(2**16):
                    pass

    def has_news(self, seconds: float) -> bool:
        """Whether `receive` has something to return or raise, within that time."""
        return bool(self._readable(seconds))

    def receive(self) -> Message:
        body = self._read(int.from_bytes(self._read(_HEAD)))
        message: Message = unpack(body, Message, self._tapes)
        return message

    def expect(self, kind: type[M]) -> M:
        message = self.receive()
        assert isinstance(message, kind), message
        return message

    def _read(self, size: int) -> bytes:
        """No more, since the byte after it may carry sockets."""
        data = bytearray()
        while len(data) < size:
            try:
                part = self._sock.recv(min(size - len(data), 2**20))
            except ConnectionError:
                part = b""
            if not part:
                raise EOFError
            data += part
        return bytes(data)

    def send_sockets(self, sockets: list[socket.socket], pid: int) -> None:
        """They stay open here too."""
        if sys.platform == "win32":
            self.send(SharedSockets([each.share(pid) for each in sockets]))
        else:
            try:
                for start in range(0, len(sockets), _MOST_AT_ONCE):
                    some = sockets[start : start + _MOST_AT_ONCE]
                    socket.send_fds(self._sock, [b"."], [each.fileno() for each in some])
            except ConnectionError:
                raise EOFError from None

    def receive_sockets(self, count: int) -> list[socket.socket]:
        if sys.platform == "win32":
            return [*map(socket.fromshare, self.expect(SharedSockets).sockets)]
        descriptors = []
        for _ in range(0, count, _MOST_AT_ONCE):
            marker, some, _, _ = socket.recv_fds(self._sock, 1, _MOST_AT_ONCE)
            descriptors += some
            if not marker:
                raise EOFError
        if len(descriptors) < count:
            raise OSError("the game has too many open files to take its clients' connections")
        return [*map(inherited_socket, descriptors)]
