"""The trio client, with many requests in flight."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from time import monotonic
from typing import Any, Self

import trio

from .._discovery.descriptor import Instance
from .._discovery.search import Selector, locate
from .._protocol.escapes import from_wire
from .._protocol.framing import BrokenFraming, FrameReader, Message, pack, unpack_reply
from .._protocol.limits import DEFAULT_TIMEOUT
from .._protocol.messages import drop_none
from .arguments import has_progress
from .async_methods import AsyncMethods
from .call import (
    PendingCall,
    cannot_connect,
    check_protocol,
    error_in,
    is_verdict_on_connection,
    lost,
    not_sent,
    notification,
    result_of,
)


class _Inbox:
    """What has arrived for one request, and has not been read."""

    def __init__(self, call: PendingCall) -> None:
        self.call = call
        self.items: deque[Message] = deque(maxlen=1 if call.op == "observe" else None)
        self.reply: Message | None = None
        self.news = trio.Event()


class AsyncClient(AsyncMethods):
    """A connection to one running game, for programs that use trio.

    Open it with `async with AsyncClient("cave") as game`. It takes the arguments of `connect`, and
    has the methods of `Client`, which you await. Several requests may be under way at once.
    Cancelling a call cancels its request in the game.
    """

    def __init__(self, instance: Selector = None, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._selector = instance
        self._patience = timeout
        self._token = ""
        self._host: Instance | None = None
        self._ids = itertools.count(1)
        self._inboxes: dict[int, _Inbox] = {}
        self._outgoing, self._unsent = trio.open_memory_channel[bytes](math.inf)
        self._running = trio.CancelScope()
        self._finished = trio.Event()
        self._heard_at = 0.0
        self._verdict: Message | None = None
        self._is_open = False

    async def __aenter__(self) -> Self:
        instance = self._host = locate(self._selector)
        check_protocol(instance)
        sock = trio.socket.socket()
        try:
            with trio.fail_after(max(self._patience, 0.1)):
                await sock.connect(("127.0.0.1", instance.port))
        except BaseException as error:
            sock.close()
            if isinstance(error, OSError | trio.TooSlowError):
                cause = error if isinstance(error, OSError) else TimeoutError()
                raise cannot_connect(instance, cause) from None
            raise
        self._token, self._is_open = instance.token, True
        self._send_notification("status")
        # Not in a nursery of the caller's, which would wrap their errors in a group.
        trio.lowlevel.spawn_system_task(self._run, trio.SocketStream(sock))
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._running.cancel()
        with trio.CancelScope(shield=True):
            await self._finished.wait()

    @property
    def is_open(self) -> bool:
        """Whether the connection is open. It is False once either side has ended it."""
        return self._is_open

    async def request(
        self, op: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Any:
        """Send any operation of the protocol by its name, and return its result.

        `params` are the operation's parameters. `timeout` limits the whole request, in seconds.
        """
        return result_of(await self._exchange(op, params, timeout))

    async def stream(
        self, op: str, params: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> AsyncGenerator[Any, None]:
        """Send an operation that answers with a stream, such as `observe`, and yield its items.

        Of `observe`, it yields only the latest item. To leave the loop early, use
        `contextlib.aclosing`.
        """
        with self._call(op, params, timeout) as inbox:
            while "ok" not in (message := await self._next(inbox)):
                yield from_wire(message["item"])
        result_of(message)

    async def _ask(self, op: str, timeout: float | None = None, **params: Any) -> Any:
        return await self.request(op, drop_none(params), timeout=timeout)

    async def _exchange(
        self, op: str, params: Mapping[str, Any] | None, timeout: float | None
    ) -> Message:
        with self._call(op, params, timeout) as inbox:
            while "ok" not in (message := await self._next(inbox)):
                pass
        return message

    def _stream(
        self, op: str, params: Mapping[str, Any], timeout: float | None
    ) -> AsyncGenerator[Any, None]:
        return self.stream(op, params, timeout=timeout)

    @contextlib.contextmanager
    def _call(
        self, op: str, params: Mapping[str, Any] | None, timeout: float | None
    ) -> Iterator[_Inbox]:
        if not self._is_open:
            raise error_in(self._verdict) if self._verdict else not_sent()
        call = PendingCall(
            next(self._ids), self._token, op, params, timeout, self._patience, self._host
        )
        self._outgoing.send_nowait(pack(call.message))
        inbox = self._inboxes[call.id] = _Inbox(call)
        try:
            yield inbox
        finally:
            del self._inboxes[call.id]
            if inbox.reply is None:
                self._send_notification("cancel", id=call.id)

    async def _next(self, inbox: _Inbox) -> Message:
        await trio.lowlevel.checkpoint()
        call, listening_since = inbox.call, monotonic()
        while not inbox.items:
            if reply := inbox.reply or self._verdict:
                return reply
            if not self._is_open:
                raise lost(call.op)
            heard_at = max(self._heard_at, listening_since)
            advice = call.poll_timeout(heard_at, lambda: self._send_notification("status"))
            if isinstance(advice, dict):
                return advice
            inbox.news = trio.Event()
            with trio.move_on_after(advice):
                await inbox.news.wait()
        return inbox.items.popleft()

    def _send_notification(self, op: str, **params: Any) -> None:
        if self._is_open:
            self._outgoing.send_nowait(pack(notification(self._token, op, **params)))

    async def _run(self, stream: trio.SocketStream) -> None:
        try:
            with self._running:
                async with stream, trio.open_nursery() as nursery:
                    nursery.start_soon(self._write, stream)
                    await self._read(stream)
                    nursery.cancel_scope.cancel()
        finally:
            self._is_open = False
            self._finished.set()
            for inbox in self._inboxes.values():
                inbox.news.set()

    async def _write(self, stream: trio.SocketStream) -> None:
        with contextlib.suppress(trio.BrokenResourceError):
            while True:
                batch = [await self._unsent.receive()]
                waiting = self._unsent.statistics().current_buffer_used
                batch += [self._unsent.receive_nowait() for _ in range(waiting)]
                await stream.send_all(b"".join(batch))

    async def _read(self, stream: trio.SocketStream) -> None:
        frames = FrameReader()
        with contextlib.suppress(trio.BrokenResourceError, BrokenFraming):
            async for data in stream:
                frames.feed(bytes(data))
                self._heard_at = monotonic()
                while (body := frames.next_body()) is not None:
                    if is_verdict_on_connection(message := unpack_reply(body)):
                        self._verdict = message
                        return
                    self._file(message)

    def _file(self, message: Message) -> None:
        if (inbox := self._inboxes.get(message.get("id", 0))) is not None:
            if "ok" in message:
                inbox.reply = message
            else:
                inbox.items.append(message)
            inbox.news.set()


async def request_with_progress(
    client: AsyncClient,
    op: str,
    params: Mapping[str, Any],
    timeout: float | None,
    on_item: Callable[[dict[str, int]], Awaitable[None]],
) -> Any:
    """`client.request` for the front ends, which also gives them any progress that it makes."""
    asked = {**params, "progress": True} if has_progress(op, params) else params
    with client._call(op, asked, timeout) as inbox:
        while "ok" not in (message := await client._next(inbox)):
            await on_item(message["item"])
    return result_of(message)
