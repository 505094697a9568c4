"""The debuggers that are open, each of which is closed once it has long been idle."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator

import trio

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_DEBUGGERS, SECONDS_IDLE
from .debugger import Debugger


class _OpenDebugger:
    """A debugger, with how many calls are using it and its idle timer."""

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.users = 0
        self.idle = trio.CancelScope()


class Debuggers:
    """The open debuggers, by number."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self.nursery = nursery
        self._numbers = itertools.count(1)
        self._entries: dict[int, _OpenDebugger] = {}

    def add(self, debugger: Debugger) -> int:
        for entry in self._entries.values():
            if entry.debugger.state == "exited" and not entry.users:
                entry.idle.cancel()
        if sum(x.debugger.state != "exited" for x in self._entries.values()) >= MAX_DEBUGGERS:
            message = f"{MAX_DEBUGGERS} debuggers are open, which is the limit. Terminate one."
            raise DebugError("busy", message)
        self._entries[number := next(self._numbers)] = entry = _OpenDebugger(debugger)
        self.nursery.start_soon(self._close_when_idle, number, entry)
        return number

    @contextlib.contextmanager
    def use(self, number: int | None) -> Iterator[tuple[int, Debugger]]:
        """By default the only one whose program runs, or else the last."""
        live = [n for n, entry in self._entries.items() if entry.debugger.state != "exited"]
        if number is None and len(live) > 1:
            raise DebugError("bad_request", f"The debuggers {live} are open. Say which.")
        number = max(live or self._entries, default=0) if number is None else number
        if (entry := self._entries.get(number)) is None:
            idle = f"One that is idle for {SECONDS_IDLE / 60:g} minutes is closed."
            raise DebugError("not_found", f"No such debugger is open. {idle} Start one.")
        entry.users, entry.idle.deadline = entry.users + 1, math.inf
        try:
            yield number, entry.debugger
        finally:
            entry.users -= 1
            if not entry.users:
                entry.idle.deadline = trio.current_time() + SECONDS_IDLE

    async def _close_when_idle(self, number: int, entry: _OpenDebugger) -> None:
        try:
            with entry.idle:
                await trio.sleep_forever()
        finally:
            del self._entries[number]
        await entry.debugger.close()

    async def close_all(self) -> None:
        async with trio.open_nursery() as nursery:
            for entry in self._entries.values():
                nursery.start_soon(entry.debugger.close)
