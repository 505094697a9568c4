"""Pairs a blocking client's requests with their answers. Threads may share one."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from time import monotonic
from typing import Any

from .._discovery.descriptor import Instance
from .._protocol.errors import DebugError
from .._protocol.escapes import from_wire
from .._protocol.framing import BrokenFraming, Message
from .call import (
    GRACE,
    PendingCall,
    error_in,
    is_verdict_on_connection,
    lost,
    not_sent,
    notification,
)
from .link import Link, SocketLink


class Channel:
    """A blocking client's requests in flight over one link, and what has arrived for each."""

    def __init__(
        self, link: Link, token: str, patience: float, host: Instance | None = None
    ) -> None:
        self._host = host
        self._link = link
        self._token = token
        self._patience = patience
        self._ids = itertools.count(1)
        self._sending = threading.Lock()
        # Guards the fields below. One waiting thread at a time reads the link, for all of them.
        self._lock = threading.RLock()
        self._news = threading.Condition(self._lock)
        self._sleepers = 0
        self._reading = False
        self._inboxes: dict[int, deque[Message]] = {}
        self._heard_at = 0.0
        self._verdict: Message | None = None
        self.ended = False

    def greet(self) -> None:
        """Show the token, which lifts the limits on a stranger's connection."""
        self._send_notification("status")

    def close(self) -> None:
        with self._lock:
            self.ended = True
            self._news.notify_all()
        self._link.close()

    def exchange(
        self,
        op: str,
        params: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        on_item: Callable[[Any], object] | None = None,
    ) -> Message:
        """The final reply as it came, successful or not."""
        call = self._begin(op, params, timeout)
        try:
            self._send(call)
            while "ok" not in (message := self._next(call)):
                if on_item is not None:
                    on_item(from_wire(message["item"]))
            return message
        finally:
            self._end(call)

    def stream(
        self, op: str, params: Mapping[str, Any], timeout: float | None
    ) -> Iterator[Message]:
        """A stream's items, and then its reply."""
        return self._latest(params, timeout) if op == "observe" else self._all(op, params, timeout)

    def _all(self, op: str, params: Mapping[str, Any], timeout: float | None) -> Iterator[Message]:
        with self._open(op, params, timeout) as call:
            while "ok" not in (message := self._next(call)):
                yield message
        yield message

    def _latest(self, params: Mapping[str, Any], timeout: float | None) -> Iterator[Message]:
        """The messages of an `observe`, for a reader that may be slow.

        The host drops what the socket has no room for, but the socket itself holds a backlog.
        A reader that finds one subscribes afresh, which starts with the values as they are now.
        """
        deadline = None if timeout is None else monotonic() + timeout
        while True:
            left = None if deadline is None else max(deadline - monotonic(), 0)
            with self._open("observe", params, left) as call:
                while True:
                    yield (message := self._next(call))
                    if "ok" in message:
                        return
                    inbox = self._inboxes[call.id]
                    while len(inbox) < 2 and self._receive(0):
                        pass
                    if len(inbox) > 1 and "ok" not in inbox[-1]:
                        break

    @contextlib.contextmanager
    def _open(
        self, op: str, params: Mapping[str, Any] | None, timeout: float | None
    ) -> Iterator[PendingCall]:
        call = self._begin(op, params, timeout)
        try:
            self._send(call)
            yield call
        finally:
            self._end(call)

    def _begin(
        self, op: str, params: Mapping[str, Any] | None, timeout: float | None
    ) -> PendingCall:
        if self.ended:
            raise error_in(self._verdict) if self._verdict else not_sent()
        call = PendingCall(
            next(self._ids), self._token, op, params, timeout, self._patience, self._host
        )
        self._inboxes[call.id] = deque()
        return call

    def _end(self, call: PendingCall) -> None:
        """Cancels it, unless its reply has been taken."""
        if self._inboxes.pop(call.id, None) is not None:
            self._send_notification("cancel", id=call.id)

    def _next(self, call: PendingCall) -> Message:
        """The next item or the reply."""
        inbox, listening_since, looked = self._inboxes[call.id], monotonic(), False
        while not inbox:
            if self.ended:
                if self._verdict is None:
                    raise lost(call.op)
                return self._verdict
            # After a wait, look once more: it may have come while this process was not running.
            if looked and self._receive(0):
                continue
            looked = True
            advice = call.poll_timeout(max(self._heard_at, listening_since), self.greet)
            if isinstance(advice, dict):
                inbox.append(advice)
            else:
                self._receive(advice, unless=inbox)
        message = inbox.popleft()
        if "ok" in message:
            del self._inboxes[call.id]
        return message

    def await_end(self, timeout: float) -> bool:
        """Whether the host ends the connection within `timeout`."""
        deadline = monotonic() + timeout
        while not self.ended and (left := deadline - monotonic()) > 0:
            self._receive(left)
        return self.ended

    def _send(self, call: PendingCall) -> None:
        try:
            with self._sending:
                self._link.send(call.message, call.seconds_to_send())
        except TimeoutError:
            self.close()
            message = "The host did not read the request in time, and nothing ran. Connect again."
            raise DebugError("timeout", message) from None
        except EOFError:
            pass  # The host may have said why. Reading will tell.

    def _send_notification(self, op: str, **params: Any) -> None:
        if not self.ended:
            with self._sending, contextlib.suppress(EOFError, OSError):
                self._link.send(notification(self._token, op, **params), GRACE)

    def _receive(self, timeout: float, unless: object = None) -> bool:
        """Files one message, or waits for the thread that is doing so. True if it filed one."""
        with self._lock:
            if unless or self.ended:
                return False
            if self._reading:
                self._sleepers += 1
                self._news.wait(min(timeout, 60))
                return False
            self._reading = True
        message, ended = None, False
        try:
            message = self._link.receive(timeout)
        except (EOFError, BrokenFraming):
            ended = True
        finally:
            with self._lock:
                self._reading = False
                self.ended |= ended
                if message is not None:
                    self._file(message)
                if self._sleepers:
                    self._sleepers = 0
                    self._news.notify_all()
        return message is not None

    def _file(self, message: Message) -> None:
        self._heard_at = monotonic()
        if is_verdict_on_connection(message):
            self._verdict, self.ended = message, True
        elif (inbox := self._inboxes.get(message.get("id", 0))) is not None:
            inbox.append(message)


def open_channel(instance: Instance, timeout: float) -> Channel:
    channel = Channel(SocketLink(instance, timeout), instance.token, timeout, instance)
    channel.greet()
    return channel
