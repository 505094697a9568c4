"""One program under one adapter: starting it, moving it, and knowing where it stands."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal

import trio

from ..._platform.processes import changed
from ..._protocol.errors import DebugError
from ..._protocol.limits import DEFAULT_TIMEOUT, MAX_DEBUGGEE_OUTPUT
from ..._protocol.messages import drop_none
from ..framing import Message
from .breakpoints import AdapterBreakpoint, AdapterBreakpoints
from .connection import PIPES, AdapterConnection, end, exited, spawn
from .presets import AdapterPreset

Move = Literal["resume", "pause", "next", "into", "out"]

#: How long to wait for an answer, or a stop. Each task has its own.
PATIENCE = ContextVar("patience", default=DEFAULT_TIMEOUT)

_COMMANDS = {"resume": "continue", "into": "stepIn", "out": "stepOut"}
_SECONDS_TO_START = 60.0
_HELLO = {
    "clientID": "crafter-debug",
    "pathFormat": "path",
    **dict.fromkeys(["linesStartAt1", "columnsStartAt1", "supportsVariableType"], True),
    **dict.fromkeys(["supportsVariablePaging", "supportsMemoryReferences"], True),
    "supportsRunInTerminalRequest": True,
}


class Debugger:
    """A program under another debugger's adapter, and what is known of its state.

    Events are taken in from the start, and only change state. So none can be missed.
    """

    def __init__(self, adapter: AdapterPreset) -> None:
        self.adapter = adapter
        self.state: Literal["starting", "running", "stopped", "exited"] = "starting"
        self.capabilities: Message = {}
        self.breakpoints = AdapterBreakpoints(self.ask, self.require)
        self.output = b""
        #: The body of the last `stopped` event.
        self._stop: Message = {}
        self._shown: Message | None = None  # the last stop that was in a snapshot
        self.cwd: str | None = None
        self._top: tuple[Message, Message] | None = None  # a stop, and its innermost frame
        self._exit_code: int | None = None
        self._is_initialized = False
        self._has_launched = False
        self._changed = trio.Event()
        self._scope = trio.CancelScope()
        self._nursery: trio.Nursery
        self._connection = AdapterConnection(
            self._on_event, {"runInTerminal": self._run_in_terminal}
        )

    # Starting and ending

    async def run(self, process: trio.Process, task_status: Any) -> None:
        try:
            with self._scope:
                async with trio.open_nursery() as self._nursery:
                    task_status.started()
                    await self._connection.run(process)
                    self._nursery.cancel_scope.cancel()
        finally:
            self.state = "exited"
            self._notify()

    async def start(
        self,
        nursery: trio.Nursery,
        request: str,
        configuration: Message,
        first: list[AdapterBreakpoint],
    ) -> None:
        """If this raises, the adapter has been ended."""
        try:
            process = await spawn(self.adapter.command(), **PIPES)
            with trio.CancelScope(shield=True):
                await nursery.start(self.run, process)
            await self._greet()
            await self._begin(request, configuration, first)
        except BaseException as error:
            self._scope.cancel()
            self.state = "exited"
            if isinstance(error, OSError):
                raise DebugError("failed", f"Cannot start {self.adapter.name}: {error}.") from None
            raise

    async def _greet(self) -> None:
        try:
            greeting = self._connection.send(
                "initialize", _HELLO | {"adapterID": self.adapter.name}
            )
            self.capabilities |= await greeting.result(_SECONDS_TO_START)
        except DebugError as error:
            raise DebugError(
                error.code, f"{error.message}\n{self.adapter.how_to_install}"
            ) from None

    async def _begin(
        self, request: str, configuration: Message, first: list[AdapterBreakpoint]
    ) -> None:
        # Some adapters answer only after `configurationDone`, so the answer is collected last.
        self._has_launched, self.cwd = request == "launch", configuration.get("cwd")
        starting = self._connection.send(request, configuration)
        self._nursery.start_soon(self._notify_at, starting.done)
        try:
            await self._until(
                lambda: self._is_initialized or bool(starting.error), _SECONDS_TO_START
            )
            if starting.error is None:
                for each in first:
                    await self.breakpoints.add(each)
                if self.capabilities.get("supportsConfigurationDoneRequest"):
                    await self._connection.send("configurationDone", {}).result(_SECONDS_TO_START)
        except DebugError:
            await self._until(starting.done.is_set, 1)
            if starting.error is None:  # Otherwise that is the cause, and this only its result.
                raise
        await starting.result(_SECONDS_TO_START)
        # Editors ask now, so lldb-dap answers the first such request with the threads of the start.
        with contextlib.suppress(DebugError):
            self._connection.send("threads", {})
        self.state = "running" if self.state == "starting" else self.state

    async def close(self) -> None:
        """A launched program ends. One that was attached to runs on."""
        exit_code = self._exit_code
        with trio.move_on_after(5), contextlib.suppress(DebugError):
            if not self._has_launched and self.state != "exited":
                await self.breakpoints.remove("all")
            can_say = self.capabilities.get("supportTerminateDebuggee")
            await self.ask(
                "disconnect", **({"terminateDebuggee": self._has_launched} if can_say else {})
            )
        self._scope.cancel()
        await self._until(lambda: self._connection.death is not None, 5)
        self.state, self._exit_code = "exited", exit_code  # gdb gives one for being left, too.

    # Requests

    async def ask(self, command: str, /, **arguments: Any) -> Any:
        return await self._connection.send(command, drop_none(arguments)).result(PATIENCE.get())

    def require(self, capability: str) -> None:
        if self._connection.death is not None:
            raise self._connection.death
        if not self.capabilities.get(f"supports{capability}"):
            message = f"{self.adapter.name} does not support {capability.removesuffix('Request')}."
            raise DebugError(
                "unsupported", f"{message} Try a `console` command, or another adapter."
            )

    async def move(self, how: Move, thread: int | None) -> None:
        """Returns at the next stop, or the end; or at the timeout, when it is still running."""
        if self.state == "exited":
            raise self._connection.death or DebugError("closed", "The program has ended.")
        if self.state == "stopped" and self._stop is not self._shown:
            return  # Its caller believes that it runs, and would run past this stop unseen.
        if how == "pause" and self.state == "running":
            await self.ask("pause", threadId=await self.thread(thread))
        elif how != "pause" and (how != "resume" or self.state == "stopped"):
            self.require_stop()
            thread, stop, self.state = await self.thread(thread), self._stop, "running"
            try:
                await self.ask(_COMMANDS.get(how, how), threadId=thread)
            except DebugError as error:
                if error.code == "failed" and self._stop is stop and self.state == "running":
                    self.state = "stopped"
                raise
        await self.await_stop(PATIENCE.get())

    async def await_stop(self, seconds: float) -> None:
        await self._until(lambda: self.state != "running", seconds)

    def require_stop(self) -> None:
        if self.state != "stopped":
            how = "has ended. Start it again" if self.state == "exited" else "runs. Pause it first"
            raise DebugError("bad_request", f"The program {how}.")

    async def thread(self, chosen: int | None) -> int:
        """By default the one that stopped."""
        if chosen is None and (stopped := self._stop.get("threadId")) is not None:
            return int(stopped)
        known: list[int] = [each["id"] for each in (await self.ask("threads"))["threads"]]
        # gdb says that it has stepped a thread that does not exist.
        if not known or chosen not in (None, *known):
            raise DebugError("not_found", f"There is no such thread. There are {known}.")
        return known[0] if chosen is None else chosen

    async def frames(self, thread: int | None, start: int, count: int) -> list[Message]:
        self.require_stop()
        pages = self.capabilities.get("supportsDelayedStackTraceLoading")
        page = {"startFrame": start, "levels": count} if pages else {}
        found = (await self.ask("stackTrace", threadId=await self.thread(thread), **page))[
            "stackFrames"
        ]
        return list(found if pages else found[start:])[:count]

    async def snapshot(self) -> dict[str, Any]:
        known: dict[str, Any] = {"adapter": self.adapter.name}
        if self._connection.death is not None:
            self.state = "exited"
        if self.state == "stopped" and not (self._top and self._top[0] is self._stop):
            with contextlib.suppress(DebugError, IndexError):
                self._top = self._stop, (await self.frames(None, 0, 1))[0]
        known["state"] = "still running" if self.state == "running" else self.state
        if self.state == "stopped":
            stop = self._shown = self._stop
            hit = self.breakpoints.with_ids(stop.get("hitBreakpointIds") or [])
            known |= {
                "reason": stop.get("reason"),
                "description": stop.get("description") or stop.get("text"),
            }
            known |= {"thread": stop.get("threadId"), "hit": [each.id for each in hit] or None}
            known["at"] = place_of(self._top[1]) if self._top and self._top[0] is stop else None
        verified = sum(each.describe()["verified"] for each in self.breakpoints.all)
        known["breakpoints"] = {"set": len(self.breakpoints.all), "verified": verified}
        known["exit_code"] = self._exit_code
        return drop_none(known)

    # What the adapter says and asks

    def _on_event(self, name: str, body: Message) -> None:
        match name:
            case "initialized":
                self._is_initialized = True
            # Some tell of each thread. The one that matters is not to be forgotten for those.
            case "stopped" if self.state != "stopped" or not body.get("preserveFocusHint"):
                self.state, self._stop = "stopped", body
            case "continued" if self.state == "stopped":
                self.state = "running"
            case "exited":
                self.state, self._exit_code = "exited", body.get("exitCode")
            case "terminated":
                self.state = "exited"
            case "output" if body.get("category") != "telemetry":
                self._keep(str(body.get("output", "")).encode(errors="replace"))
            case "breakpoint" if type(body.get("breakpoint")) is dict:
                self.breakpoints.note_change(body["breakpoint"])
            case "capabilities" if type(body.get("capabilities")) is dict:
                self.capabilities |= body["capabilities"]
        self._notify()

    def _keep(self, data: bytes) -> None:
        self.output = (self.output + data)[-MAX_DEBUGGEE_OUTPUT:]

    async def _run_in_terminal(self, asked: Message) -> Message:
        env = changed(os.environ, asked.get("env"))
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        process = await spawn(asked["args"], cwd=asked.get("cwd") or None, env=env, **streams)
        self._nursery.start_soon(self._keep_output, process)
        return {"processId": process.pid}

    async def _keep_output(self, process: trio.Process) -> None:
        assert process.stdout is not None
        try:
            async for data in process.stdout:
                self._keep(bytes(data))
            await exited(process)
        finally:
            await end(process)

    def _notify(self) -> None:
        self._changed.set()
        self._changed = trio.Event()

    async def _notify_at(self, event: trio.Event) -> None:
        await event.wait()
        self._notify()

    async def _until(self, holds: Callable[[], bool], seconds: float) -> None:
        with trio.move_on_after(seconds):
            while not holds() and self._connection.death is None:
                await self._changed.wait()


def place_of(frame: Message) -> str:
    source = frame.get("source") or {}
    if (file := source.get("path")) and not source.get("sourceReference"):
        return f"{file}:{frame.get('line')} in {frame.get('name')}"
    return (
        f"{frame.get('instructionPointerReference') or source.get('name')} in {frame.get('name')}"
    )
