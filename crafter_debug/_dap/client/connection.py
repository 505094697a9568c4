"""An adapter's process, and the requests that wait on it."""

from __future__ import annotations

import contextlib
import itertools
import math
import subprocess
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import trio

from ..._platform.processes import NEW_GROUP, begin_group, exit_status, kill_group
from ..._protocol.errors import DebugError
from ..._protocol.limits import DEFAULT_TIMEOUT
from ..framing import Message, MessageReader, pack

_LAST_WORDS = 2_000
_POLL = 0.05


async def spawn(command: list[str], **options: Any) -> trio.Process:
    """In a group of its own, so that all that it starts can be ended with it."""
    process = await trio.lowlevel.open_process(command, **NEW_GROUP, **options)
    begin_group(process)
    return process


async def exited(process: trio.Process) -> None:
    """Waits for its exit. Unlike its own `wait`, this leaves it for `end` to reap."""
    while exit_status(process) is None:
        await trio.sleep(_POLL)


async def end(process: trio.Process) -> None:
    kill_group(process)
    with trio.CancelScope(shield=True):
        await process.wait()
        for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
            await stream.aclose()


class PendingResponse:
    """A request that was sent to the adapter, and its response once that has come."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.done = trio.Event()
        self.body: Any = None
        self.error: DebugError | None = None

    async def result(self, timeout: float = DEFAULT_TIMEOUT) -> Any:
        with trio.move_on_after(timeout):
            await self.done.wait()
        if not self.done.is_set():
            message = f"The adapter has not answered `{self.command}` in {timeout:g} s."
            raise DebugError("no_reply", f"{message} Allow more time, or pause the program.")
        if self.error is not None:
            raise self.error
        return {} if self.body is None else self.body


class AdapterConnection:
    """The pipes to an adapter's process. Pairs its responses with our requests."""

    def __init__(
        self,
        on_event: Callable[[str, Message], None],
        served: Mapping[str, Callable[[Message], Awaitable[Message]]],
    ) -> None:
        """`served` has the requests that the adapter may make of us."""
        self._on_event = on_event
        self._served = served
        self._seq = itertools.count(1)
        self._pending: dict[int, PendingResponse] = {}
        self._outgoing, self._unsent = trio.open_memory_channel[bytes](math.inf)
        self._last_words = b""
        #: Set once the adapter is gone.
        self.death: DebugError | None = None

    async def run(self, process: trio.Process) -> None:
        """Until the adapter has gone, or this is cancelled. Either way, its process is ended."""
        try:
            async with trio.open_nursery() as nursery:
                for task in (self._write, self._keep_last_words):
                    nursery.start_soon(task, process)
                nursery.start_soon(self._read, process, nursery)
                await exited(process)  # A child of its own may keep its pipes open.
                nursery.cancel_scope.deadline = trio.current_time() + 0.1
        finally:
            said = self._last_words.decode(errors="replace").strip()
            status = exit_status(process)
            how = "was stopped" if status is None else f"exited with {status}"
            self.death = DebugError("closed", f"The adapter {how}. {said}".strip())
            while self._pending:
                _, pending = self._pending.popitem()
                pending.error = self.death
                pending.done.set()
            await end(process)

    def send(self, command: str, arguments: Mapping[str, Any]) -> PendingResponse:
        if self.death is not None:
            raise self.death
        seq = self._put({"type": "request", "command": command, "arguments": dict(arguments)})
        pending = self._pending[seq] = PendingResponse(command)
        return pending

    def _put(self, message: Message) -> int:
        seq = next(self._seq)
        try:
            self._outgoing.send_nowait(pack({"seq": seq} | message))
        except (TypeError, ValueError) as error:
            raise DebugError("bad_request", f"An adapter takes only JSON: {error}.") from None
        return seq

    async def _write(self, process: trio.Process) -> None:
        assert process.stdin is not None
        with contextlib.suppress(trio.BrokenResourceError):
            async for data in self._unsent:
                await process.stdin.send_all(data)

    async def _keep_last_words(self, process: trio.Process) -> None:
        assert process.stderr is not None
        async for data in process.stderr:
            self._last_words = (self._last_words + data)[-_LAST_WORDS:]

    async def _read(self, process: trio.Process, nursery: trio.Nursery) -> None:
        assert process.stdout is not None
        reader = MessageReader()
        async for data in process.stdout:
            for message in reader.feed(bytes(data)):
                if not isinstance(message, DebugError):  # Some print more than the protocol.
                    self._take(message, nursery)
        nursery.cancel_scope.deadline = trio.current_time() + 0.2  # for its exit status

    def _take(self, message: Message, nursery: trio.Nursery) -> None:
        match message:
            case {"type": "event", "event": str(name)}:
                self._on_event(name, body if type(body := message.get("body")) is dict else {})
            case {"type": "response", "request_seq": int(seq)}:
                self._settle(seq, message)
            case {"type": "request", "command": str(command)}:
                nursery.start_soon(self._serve, command, message)

    def _settle(self, seq: int, response: Message) -> None:
        if (pending := self._pending.pop(seq, None)) is None:
            return
        pending.body = response.get("body")
        if not response.get("success"):
            pending.error = DebugError("failed", f"`{pending.command}`: {_reason(response)}")
        pending.done.set()

    async def _serve(self, command: str, request: Message) -> None:
        head = {"type": "response", "request_seq": request.get("seq"), "command": command}
        try:
            body = await self._served[command](request.get("arguments") or {})
            self._put(head | {"success": True, "body": body})
        except (KeyError, TypeError, ValueError, OSError) as error:
            self._put(head | {"success": False, "message": f"Cannot do {command}: {error!r}"})


def _reason(response: Message) -> str:
    match response.get("body"):
        case {"error": {"format": str(text)}}:
            for name, value in (response["body"]["error"].get("variables") or {}).items():
                text = text.replace(f"{{{name}}}", str(value))
            return text.strip()
    return str(response.get("message") or "it gave no reason")


PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
