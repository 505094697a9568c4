"""How a blocking client's messages travel."""

from __future__ import annotations

import contextlib
import os
import selectors
import socket
from time import monotonic
from typing import Protocol

from .._discovery.descriptor import Instance
from .._protocol.framing import FrameReader, Message, pack, unpack_reply
from .call import cannot_connect, check_protocol

_LONGEST_WAIT = 3600.0


class Link(Protocol):
    """`send` and `receive` raise EOFError once the other side is gone."""

    def send(self, message: Message, timeout: float) -> None:
        """Raises TimeoutError if the host does not take it in time."""

    def receive(self, timeout: float) -> Message | None:
        """The next message. None if there is none yet, perhaps before `timeout` is up."""

    def close(self) -> None: ...


def selector_for(sock: socket.socket, event: int) -> selectors.BaseSelector:
    """One that holds no descriptor of its own, and takes any descriptor's number."""
    selector: selectors.BaseSelector = getattr(
        selectors, "PollSelector", selectors.SelectSelector
    )()
    selector.register(sock, event)
    return selector


class SocketLink:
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
        self._readable = selector_for(self._sock, selectors.EVENT_READ)
        self._writable = selector_for(self._sock, selectors.EVENT_WRITE)

    def send(self, message: Message, timeout: float) -> None:
        unsent, deadline = memoryview(pack(message)), monotonic() + timeout
        try:
            while unsent:
                try:
                    unsent = unsent[self._sock.send(unsent) :]
                except BlockingIOError:
                    if not self._writable.select(min(deadline - monotonic(), _LONGEST_WAIT)):
                        raise TimeoutError from None
        except ConnectionError:
            raise EOFError from None
        except BaseException:
            self.close()  # Half a message would garble the next.
            raise

    def receive(self, timeout: float) -> Message | None:
        while (body := self._frames.next_body()) is None:
            try:
                if not self._readable.select(min(timeout, _LONGEST_WAIT)):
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
