"""One client's socket, from accept to close."""

from __future__ import annotations

import contextlib
import math
import socket
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any

import trio

from .._client.link import waiter_for
from .._core import dispatch
from .._core.core import Core
from .._protocol import limits, messages
from .._protocol.errors import DebugError
from .._protocol.framing import (
    BrokenFraming,
    FrameReader,
    UnreadableRequest,
    pack,
    sole_request,
    unpack_request,
)
from .outbox import Outbox
from .pacing import Allowance, Pacer
from .socket_state import OpenConnection

_READ_SIZE = 2**16
_BATCH = 16  # requests between two turns of the other connections
_STREAM_BACKLOG = 2**18  # With more than this unsent, streams are told that the client lags.
_READ_BACKLOG = 2**23  # With more than this unsent, no further requests are read.
_LOAN = 0.002  # seconds for which a pump may wait on the socket, and others on the pump
_FAREWELL = 1.0  # seconds for last replies to leave


class Connection:
    """One client's socket, with the tasks that read its requests and write its replies.

    It is also the `client` that the core knows its requests by.
    """

    def __init__(
        self,
        sock: socket.socket,
        core: Core,
        pacer: Pacer,
        on_lone_reply: Callable[[Connection], None],
    ) -> None:
        self.on_lone_reply = on_lone_reply
        sock.setblocking(False)
        self.sock = sock
        self._core = core
        self._allowance = Allowance(pacer)
        self._frames = FrameReader(limits.MAX_MESSAGE_BEFORE_TOKEN)
        self._token = trio.lowlevel.current_trio_token()
        self._thread = threading.get_ident()
        self._work = trio.Event()
        self._drained = trio.Event()
        self._reading = trio.move_on_at(trio.current_time() + limits.SECONDS_TO_SHOW_TOKEN)
        self._parting = trio.CancelScope()
        self.outbox = Outbox(sock, self._wake_writer)
        #: The size of each request that has no reply yet. One dict operation at a time.
        self.unanswered: dict[_Reply, int] = {}
        # Held by whichever thread reads: the transport's, or a pump that has borrowed the socket.
        self._turn_to_read = threading.RLock()
        self._lent_until = 0.0
        self.has_left = False
        self._readable = waiter_for(sock)
        self.trusted = False
        self.turned_away = False
        self._is_frozen = False

    def resume_from(self, earlier: OpenConnection) -> None:
        """Go on where another process has left off. It is frozen until it is served."""
        self._is_frozen = True
        if earlier.trusted:
            self._trust()
        self._frames.feed(earlier.unread)
        self.outbox.put(earlier.unsent, now=False)

    def freeze(self) -> None:
        """Make `serve` return, and leave the socket open, unless it is ending anyway."""
        self._is_frozen = not (self.has_left or self.turned_away)
        self.end()

    def is_frozen(self) -> bool:
        return self._is_frozen

    def export_state(self) -> OpenConnection:
        """Of a frozen one, which then sends nothing until it is served again."""
        return OpenConnection(self.trusted, self._frames.unread(), self.outbox.hold())

    def thaw(self) -> None:
        """Call it before a frozen one is served again."""
        self._is_frozen = False
        self._reading, self._parting = trio.CancelScope(), trio.CancelScope()
        if not self.trusted:
            self._reading.deadline = trio.current_time() + limits.SECONDS_TO_SHOW_TOKEN
        self.outbox.release()
        self._work.set()

    def exchange(self) -> messages.Exchange:
        """For a request that an earlier generation has read."""
        return _Reply(self, 0)

    async def serve(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                with self._reading, contextlib.suppress(OSError):
                    await self._read()
                self.has_left = not self._is_frozen
                await self._await_turn_to_read()
                self._turn_to_read.release()
                if not self._is_frozen:
                    self._core.disconnect(self)
                    with self._parting, trio.move_on_after(_FAREWELL), contextlib.suppress(OSError):
                        await self._hang_up()
                nursery.cancel_scope.cancel()
        finally:
            if not self._is_frozen:
                self._core.disconnect(self)
                self.outbox.close()
                self.sock.close()

    def turn_away(self, error: DebugError) -> None:
        self.turned_away = True
        self.outbox.put(pack(messages.failure(None, error)), now=True)
        self._reading.cancel()
        self._parting.deadline = trio.current_time() + 0.1

    def end(self) -> None:
        """The session has closed. Send what is left, but do not hold up the host's exit."""
        self._reading.cancel()
        self._parting.deadline = trio.current_time() + (0.3 if self.outbox else 0)

    def on_transport_thread(self) -> bool:
        return threading.get_ident() == self._thread

    def has_unread(self) -> bool:
        """Whether another request has begun to arrive, whose reply may leave with this one."""
        return self._frames.has_bytes()

    async def _read(self) -> None:
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        is_primed = self._frames.has_bytes()
        while True:
            await (
                trio.lowlevel.checkpoint() if is_primed else trio.lowlevel.wait_readable(self.sock)
            )
            is_primed = False
            await self._await_turn_to_read()
            try:
                try:
                    if not (data := self.sock.recv(_READ_SIZE)):
                        return
                    self._frames.feed(data)
                except BlockingIOError:
                    pass
                while handled := self._handle_batch():
                    if not self.trusted:
                        return
                    await self._throttle(handled)
            except BrokenFraming as error:
                self.outbox.put(pack(messages.failure(None, error)), now=True)
                return
            finally:
                self._turn_to_read.release()
            while perf_counter() < self._lent_until:
                await trio.sleep(_LOAN)

    async def _await_turn_to_read(self) -> None:
        while not self._turn_to_read.acquire(blocking=False):
            await trio.sleep(_LOAN)

    def fetch(self) -> bool:
        """For a waiting pump: take in this client's next request, if it comes at once and alone.

        A client in lockstep with the host saves two changes of thread that way. Whatever is
        not one small, whole, sound request stays in the socket for the transport thread.
        """
        try:  # Around the lock too, since Ctrl-C may come just as it has been taken.
            if not self._turn_to_read.acquire(blocking=False):
                return False
            self._lent_until = perf_counter() + 2 * _LOAN
            is_served = not (self.has_left or self._is_frozen)
            is_clear = is_served and not (
                self.unanswered or self.outbox or self._frames.has_bytes()
            )
            if not is_clear or not self._readable(_LOAN):
                return False
            data = self.sock.recv(_READ_SIZE, socket.MSG_PEEK)
            message = sole_request(data)
            self.sock.recv(len(data))
            dispatch.handle(self._core, message, _Reply(self, len(data)), self)
            return True
        except (OSError, DebugError):
            self._lent_until = 0.0
            return False
        finally:
            try:
                self._turn_to_read.release()
            except RuntimeError:  # This thread did not get it.
                pass

    async def _throttle(self, handled: int) -> None:
        if delay := self._allowance.spend(handled):
            await trio.sleep(delay)
        while len(self.outbox) > _READ_BACKLOG:
            await self._drained.wait()

    def _handle_batch(self) -> int:
        handled = 0
        while handled < _BATCH and (body := self._frames.next_body()) is not None:
            handled += 1
            self._handle(body)
            if not self.trusted or len(self.outbox) > _READ_BACKLOG:
                break
        return handled

    def _handle(self, body: bytearray) -> None:
        refusal: DebugError | None = None
        try:
            message = unpack_request(body)
        except UnreadableRequest as error:
            message, refusal = error.head, error
        known = dispatch.has_token(self._core, message)
        if known and not self.trusted:
            self._trust()
        reply = _Reply(self, len(body))
        if len(body) > _READ_SIZE and sum(self.unanswered.copy().values()) > limits.MAX_BYTES_HELD:
            held = f"{limits.MAX_BYTES_HELD >> 20} MiB"
            refusal = DebugError("busy", f"Over {held} of requests are pending. Wait for replies.")
        if refusal is None or ("token" in message and not known):
            dispatch.handle(self._core, message, reply, self)
        else:
            stamp = self._core.gate.stamp() if known else None
            reply.reply(messages.failure(messages.id_of(message), refusal, stamp))

    def _trust(self) -> None:
        self.trusted = True
        self._frames.lift_limit()
        self._reading.deadline = math.inf

    def _wake_writer(self) -> None:
        if self.on_transport_thread():
            self._wake_now()
        else:
            with contextlib.suppress(trio.RunFinishedError):
                self._token.run_sync_soon(self._wake_now)

    def _wake_now(self) -> None:
        self._work.set()
        if self.outbox.broken:  # The writer may be waiting on a client that will never read.
            self._reading.cancel()

    async def _write(self) -> None:
        while not self.outbox.broken:
            await self._work.wait()
            self._work = trio.Event()
            while not self.outbox.flush():
                await trio.lowlevel.wait_writable(self.sock)
            self._drained.set()
            self._drained = trio.Event()
        self._reading.cancel()

    async def _hang_up(self) -> None:
        while self.outbox:
            await self._drained.wait()
        self.sock.shutdown(socket.SHUT_WR)
        # Closing with input unread would reset the connection, and could lose the last reply.
        while not self._core.requests.closed:
            await trio.lowlevel.wait_readable(self.sock)
            if not self.sock.recv(2**20):
                return
            await trio.sleep(0.002)


class _Reply:
    """The `Exchange` of one request that came over a socket."""

    __slots__ = ("_connection",)

    def __init__(self, connection: Connection, size: int) -> None:
        self._connection = connection
        connection.unanswered[self] = size

    def reply(self, message: dict[str, Any]) -> None:
        self.reply_then(message, None)

    def reply_then(self, message: dict[str, Any], after_sent: Callable[[], object] | None) -> None:
        connection = self._connection
        try:
            data = pack(message)
        except DebugError as error:
            stamp = {key: part for key, part in message.items() if key not in ("result", "error")}
            data = pack(stamp | messages.failure(message["id"], error))
        with connection.outbox.lock:  # A handover finds the reply in one place or the other.
            del connection.unanswered[self]
            is_last = not connection.unanswered and not connection.has_unread()
            connection.outbox.put(data, now=is_last, after_sent=after_sent)
        if is_last and not connection.on_transport_thread():
            connection.on_lone_reply(connection)

    def stream(self, message: dict[str, Any]) -> bool:
        outbox = self._connection.outbox
        if outbox.broken or len(outbox) > _STREAM_BACKLOG:
            return False
        outbox.put(pack(message), now=False)
        return True
