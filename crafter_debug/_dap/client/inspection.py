"""What can be seen and changed in a stopped program. Frames count from 0, the innermost."""

from __future__ import annotations

import base64
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..._protocol.errors import DebugError, shorten, unknown
from ..framing import Message
from .breakpoints import AdapterBreakpoint
from .debugger import Debugger


def at_line(place: str, cwd: str | None, options: Message) -> AdapterBreakpoint:
    if (parts := re.fullmatch(r"\s*(.+?):(\d{1,9})(:\d+)?\s*", place)) is None:
        raise DebugError("bad_request", f"{shorten(place)!r} is not FILE:LINE, such as main.c:42.")
    file = Path(cwd or ".", parts[1])  # A native debugger also takes a bare name.
    path = os.path.normpath(file.absolute()) if file.exists() else parts[1]
    return AdapterBreakpoint("source", place, {"line": int(parts[2])} | options, path)


class View(NamedTuple):
    """One stack frame of a stopped program. With no `thread`, it is of the one that stopped."""

    debugger: Debugger
    thread: int | None = None
    stack_frame: int = 0

    async def frame(self) -> Message:
        if not (frames := await self.debugger.frames(self.thread, self.stack_frame, 1)):
            raise DebugError(
                "not_found", f"There is no stack frame {self.stack_frame}. See the stack."
            )
        return frames[0]

    async def scopes(self) -> list[Message]:
        return list(
            (await self.debugger.ask("scopes", frameId=(await self.frame())["id"]))["scopes"]
        )

    async def variables(self, reference: int | None, offset: int, count: int) -> list[Message]:
        """By default, those of the frame's arguments and locals."""
        self.debugger.require_stop()
        if reference is not None:
            references = [reference]
        else:
            scopes = [x for x in await self.scopes() if x.get("presentationHint") != "registers"]
            near = [x for x in scopes if x.get("presentationHint") in ("arguments", "locals")]
            references = [scope["variablesReference"] for scope in near or scopes[:1]]
        found: list[Message] = []
        for each in references:  # From the start, since not every adapter heeds `start`.
            page = await self.debugger.ask(
                "variables", variablesReference=each, count=offset + count
            )
            found += page["variables"]
        return found[offset : offset + count]

    async def evaluate(self, expression: str, context: str = "watch") -> Message:
        frame = (await self.frame())["id"]
        return dict(
            await self.debugger.ask(
                "evaluate", expression=expression, frameId=frame, context=context
            )
        )

    async def address(self, given: str) -> str:
        """An address as it is, or that which an expression points to."""
        if re.fullmatch(r"\s*0[xX][0-9a-fA-F]+\s*", given):
            return given.strip()
        # First by its text: for a pointer, the reference may be to where the pointer itself lies.
        value = await self.evaluate(given)
        pointer = re.match(r"([({].*?[)}] )?(0x[0-9a-f]+)", value["result"])
        if not (reference := pointer[2] if pointer else value.get("memoryReference")):
            raise DebugError("bad_request", f"{shorten(given)!r} has no address. Give a pointer.")
        return str(reference)

    async def read(self, where: str, count: int) -> Message:
        self.debugger.require("ReadMemoryRequest")
        read = await self.debugger.ask(
            "readMemory", memoryReference=await self.address(where), count=count
        )
        data = base64.b64decode(read.get("data") or "")
        return {
            "address": read.get("address"),
            "hex": data.hex(" "),
            "unreadable": count - len(data),
        }

    async def write(self, where: str, data: bytes) -> int:
        self.debugger.require("WriteMemoryRequest")
        arguments = {
            "memoryReference": await self.address(where),
            "data": base64.b64encode(data).decode(),
        }
        return int(
            (await self.debugger.ask("writeMemory", **arguments)).get("bytesWritten", len(data))
        )

    async def disassemble(self, where: str | None, offset: int, count: int) -> list[Message]:
        self.debugger.require("DisassembleRequest")
        start = (
            await self.address(where)
            if where
            else (await self.frame()).get("instructionPointerReference")
        )
        found = await self.debugger.ask(
            "disassemble", memoryReference=start, instructionCount=offset + count
        )
        return list(found["instructions"][offset:])

    async def on_write(self, variable: str, options: Message) -> AdapterBreakpoint:
        """`variable` is a name in one of the frame's scopes, or a member of any expression."""
        self.debugger.require("DataBreakpoints")
        owner, name = await self._owner_of(variable.strip())
        info = await self.debugger.ask("dataBreakpointInfo", variablesReference=owner, name=name)
        if not info.get("dataId"):
            raise DebugError("unsupported", f"Cannot watch {variable}: {info.get('description')}")
        return AdapterBreakpoint(
            "data", variable, {"dataId": info["dataId"], "accessType": "write"} | options
        )

    async def _owner_of(self, variable: str) -> tuple[int, str]:
        if member := re.fullmatch(r"(.+)(?:\.|->)(\w+)|(.+)(\[\d+\])", variable):
            whole, name = filter(None, member.groups())
            return (await self.evaluate(whole))["variablesReference"], name
        names = []
        for scope in await self.scopes():
            listed = await self.debugger.ask(
                "variables", variablesReference=scope["variablesReference"]
            )
            for each in listed["variables"]:
                if each["name"].rpartition("::")[2] == variable:
                    return scope["variablesReference"], each["name"]
                names.append(each["name"])
        raise unknown("variable", variable, names, "Name one of this frame's, or a member.")
