"""Reads an editor's requests from standard input, and sees to it that each is answered."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import trio

from ..._protocol.errors import DebugError
from ..framing import Message, MessageReader, pack
from .console import ParseVerb
from .editor import Editor, cancelled_by_editor
from .handlers import refusal_of
from .session import EditorSession
from .table import HANDLERS, BackgroundReply, Handler, Then

# nvim-dap takes the game to be running once it has sent one of these, whatever the response. It
# steps no more until it hears of a stop.
_RESUMING = ("continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue")


def serve(parse_verb: ParseVerb) -> None:
    # Whatever else writes to standard output, in this process or a child, misses the editor.
    pipe, outbox = os.dup(1), queue.SimpleQueue[bytes]()
    os.dup2(2, 1)
    writer = threading.Thread(target=_write_all, args=(pipe, outbox), daemon=True)
    writer.start()
    try:
        trio.run(_serve, lambda message: outbox.put(pack(message)), parse_verb)
    finally:
        outbox.put(b"")
        writer.join(2)


def _write_all(pipe: int, outbox: queue.SimpleQueue[bytes]) -> None:
    with contextlib.suppress(OSError), open(pipe, "wb") as file:
        while data := outbox.get():
            file.write(data)
            file.flush()


async def _serve(write: Callable[[Message], None], parse_verb: ParseVerb) -> None:
    async with trio.open_nursery() as nursery:
        server = _RequestRouter(EditorSession(Editor(write), nursery, parse_verb))
        nursery.start_soon(server.take_turns)
        if sys.platform != "win32":
            nursery.start_soon(_end_at_a_signal, nursery.cancel_scope)
        reader = MessageReader()
        while data := await trio.to_thread.run_sync(os.read, 0, 2**16, abandon_on_cancel=True):
            for message in reader.feed(data):
                server.take(message)
        await server.finish()


async def _end_at_a_signal(scope: trio.CancelScope) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP) as signals:
        await anext(signals)
    scope.cancel()


class _RequestRouter:
    """The editor's requests that have no response yet. Runs each in its turn, or cancels it."""

    def __init__(self, session: EditorSession) -> None:
        self._session = session
        self._queue, self._turns = trio.open_memory_channel[Message](math.inf)
        #: Of each request that has no response yet, by the request's own identity.
        self._scopes: dict[int, tuple[Message, trio.CancelScope]] = {}
        self._answered = trio.Event()

    def take(self, message: Message | DebugError) -> None:
        session = self._session
        if isinstance(message, DebugError):
            session.editor.refuse({}, message)
            return
        command = message.get("command")
        if message.get("type") != "request" or type(command) is not str:
            error = DebugError(
                "bad_request", 'A request has the "type" "request", and a "command".'
            )
            session.editor.refuse(message, error)
        elif command == "cancel":
            arguments = message.get("arguments")
            arguments = arguments if type(arguments) is dict else {}
            session.bars.cancel(arguments.get("progressId"))
            which = arguments.get("requestId")
            self._cancel(lambda request: which is not None and request.get("seq") == which)
            session.editor.respond(message, None)
        else:
            self._scopes[id(message)] = message, trio.CancelScope()
            if command == "disconnect":
                session.nursery.start_soon(self._disconnect, message)
            elif command in HANDLERS and HANDLERS[command].urgent:
                session.nursery.start_soon(self._answer, message)
            else:
                self._queue.send_nowait(message)

    async def take_turns(self) -> None:
        async for request in self._turns:
            await self._answer(request)

    def _cancel(self, is_meant: Callable[[Message], bool]) -> None:
        for request, scope in self._scopes.values():
            if is_meant(request):
                scope.cancel()

    async def _await_others(self, last: Message | None, seconds: float) -> None:
        """Those that take longer are cancelled."""
        for patience in (seconds, 2):
            with trio.move_on_after(patience):
                while any(request is not last for request, _ in self._scopes.values()):
                    self._answered = trio.Event() if self._answered.is_set() else self._answered
                    await self._answered.wait()
            self._cancel(lambda request: request is not last)

    async def _disconnect(self, request: Message) -> None:
        await self._await_others(request, 0.2)
        await self._answer(request)
        self._session.nursery.cancel_scope.cancel()

    async def finish(self) -> None:
        """The editor has closed its end, or vanished."""
        await self._await_others(None, 1)
        self._session.nursery.cancel_scope.cancel()

    async def _answer(self, request: Message, background: BackgroundReply | None = None) -> None:
        session, (_, scope) = self._session, self._scopes[id(request)]
        has_succeeded = False
        try:
            with scope:
                handler = self._handler(request["command"])
                async with session.moving if handler.moves else contextlib.nullcontext():
                    await trio.lowlevel.checkpoint_if_cancelled()
                    args = handler.parse(request.get("arguments"))
                    outcome = await (
                        background.work() if background else handler.run(session, args)
                    )
                    if isinstance(outcome, BackgroundReply):
                        self._scopes[id(request)] = request, trio.CancelScope()
                        session.nursery.start_soon(self._answer, request, outcome)
                        return
                    self._respond(request, outcome)
                    has_succeeded = True
            if scope.cancelled_caught:
                session.editor.refuse(request, cancelled_by_editor())
        except DebugError as error:
            session.editor.refuse(request, error)
        except Exception as error:  # A fault of ours fails one request, and the game is not left.
            traceback.print_exc()
            session.editor.refuse(request, DebugError("failed", f"The adapter failed: {error!r}"))
        if not has_succeeded and request["command"] in _RESUMING:
            await session.repeat_stop()
        del self._scopes[id(request)]
        self._answered.set()

    def _respond(self, request: Message, outcome: Any) -> None:
        self._session.editor.respond(
            request, outcome.body if isinstance(outcome, Then) else outcome
        )
        if isinstance(outcome, Then):
            outcome.action()

    def _handler(self, command: str) -> Handler:
        if not self._session.is_initialized and command not in ("initialize", "disconnect"):
            raise DebugError("bad_request", "Send `initialize` first.")
        if (handler := HANDLERS.get(command)) is None:
            raise refusal_of(command)
        return handler
