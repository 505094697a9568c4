"""How a blocking client's messages travel."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import sys
from collections.abc import Callable
from time import monotonic
from typing import Protocol

from .._discovery.descriptor import Instance
from .._protocol.framing import FrameReader, Message, pack, unpack_reply
from .call import cannot_connect, check_protocol

_LONGEST_WAIT = 3600.0
_SLICE = 0.1  # On Windows, Ctrl-C does not interrupt a wait for a socket.


class Link(Protocol):
    """What carries a blocking client's messages: a socket, or a session in the same process.

    `send` and `receive` raise EOFError once the other side is gone.
    """

    def send(self, message: Message, timeout: float) -> None:
        """Raises TimeoutError if the host does not take it in time."""

    def receive(self, timeout: float) -> Message | None:
        """The next message. None if there is none yet, perhaps before `timeout` is up."""

    def close(self) -> None: ...


def waiter_for(sock: socket.socket, *, writing: bool = False) -> Callable[[float], object]:
    """What waits up to so many seconds for `sock`, and returns something true if it is ready."""
    if sys.platform == "win32":
        reads, writes = ([], [sock]) if writing else ([sock], [])

        def wait(seconds: float) -> bool:
            deadline = monotonic() + seconds
            while not any(select.select(reads, writes, [], min(max(seconds, 0), _SLICE))):
                if (seconds := deadline - monotonic()) <= 0:
                    return False
            return True

        return wait
    # Unlike select() it takes any descriptor's number, and unlike epoll holds none of its own.
    poller = select.poll()
    poller.register(sock, select.POLLOUT if writing else select.POLLIN)
    return lambda seconds: poller.poll(1000 * seconds if seconds > 0 else 0)


class SocketLink:
    """A `Link` over a loopback socket."""

    def __init__(self, instance: Instance, timeout: float) -> None:
        check_protocol(instance)
        try:
            address = ("127.0.0.1", instance.port)
            self._sock = socket.create_connection(address, min(max(timeout, 0.1), _LONGEST_WAIT))
        except OSError as error:
            raise cannot_connect(instance, error) from None
        self._sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sock.setblocking(False)
        self._pid = os.getpid()
        self._frames = FrameReader()
        # One for each direction, since one thread may send while another receives.
        self._readable = waiter_for(self._sock)
        self._writable = waiter_for(self._sock, writing=True)

    def send(self, message: Message, timeout: float) -> None:
        unsent, deadline = memoryview(pack(message)), monotonic() + timeout
        try:
            while unsent:
                try:
                    unsent = unsent[self._sock.send(unsent) :]
                except BlockingIOError:
                    if not self._writable(min(deadline - monotonic(), _LONGEST_WAIT)):
                        raise TimeoutError from None
        except ConnectionError:
            raise EOFError from None
        except BaseException:
            self.close()  # Half a message would garble the next.
            raise

    def receive(self, timeout: float) -> Message | None:
        while (body := self._frames.next_body()) is None:
            try:
                if not self._readable(min(timeout, _LONGEST_WAIT)):
                    return None
                data = self._sock.recv(2**18)
            except BlockingIOError:
                return None
            except OSError:
                raise EOFError from None
            if not data:
                raise EOFError
            self._frames.feed(data)
            timeout = 0
        return unpack_reply(body)

    def close(self) -> None:
        if os.getpid() == self._pid:  # In a forked child, this would cut off the parent too.
            with contextlib.suppress(OSError):
                self._sock.shutdown(socket.SHUT_RDWR)  # Wakes a thread that waits to receive.
        self._sock.close()
