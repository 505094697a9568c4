"""Breakpoints that are added and removed one at a time, though the protocol sets them in lists."""

from __future__ import annotations

import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import trio

from ..._protocol.errors import DebugError

Kind = Literal["source", "function", "instruction", "data"]

_REQUESTS = {
    "source": ("setBreakpoints", None),
    "function": ("setFunctionBreakpoints", "FunctionBreakpoints"),
    "instruction": ("setInstructionBreakpoints", "InstructionBreakpoints"),
    "data": ("setDataBreakpoints", "DataBreakpoints"),
}
_OPTIONS = {"condition": "ConditionalBreakpoints", "hitCondition": "HitConditionalBreakpoints"}


@dataclass(eq=False)
class AdapterBreakpoint:
    """A breakpoint that we have set in another debugger."""

    kind: Kind
    #: As the user gave it.
    place: str
    arguments: dict[str, Any]
    file: str | None = None
    id: int = 0
    #: What the adapter has said of it.
    state: dict[str, Any] = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        facts = {key: self.state.get(key) for key in ("line", "message")}
        facts["condition"] = self.arguments.get("condition")
        known = {"id": self.id, self.kind: self.place, "verified": bool(self.state.get("verified"))}
        return known | {key: value for key, value in facts.items() if value}


class AdapterBreakpoints:
    """All the breakpoints that we have set in one debugger."""

    def __init__(self, ask: Callable[..., Awaitable[Any]], require: Callable[[str], None]) -> None:
        self._ask = ask
        self._require = require
        self._ids = itertools.count(1)
        self._editing = trio.StrictFIFOLock()  # Two edits at once would each leave out the other.
        self._early: dict[object, dict[str, Any]] = {}  # events that overtook their response
        self.all: list[AdapterBreakpoint] = []

    def check(self, new: AdapterBreakpoint, without: int | Literal["all"] | None = None) -> None:
        """Raises if `new` could not be added, once those that `without` names are removed."""
        needed = [_REQUESTS[new.kind][1], *(_OPTIONS.get(option) for option in new.arguments)]
        for capability in filter(None, needed):
            self._require(capability)
        staying = [each for each in self.all if without not in (each.id, "all")]
        if any(
            (x.kind, x.file, x.arguments) == (new.kind, new.file, new.arguments) for x in staying
        ):
            raise DebugError("bad_request", f"There is a breakpoint at {new.place} already.")

    async def add(self, new: AdapterBreakpoint) -> AdapterBreakpoint:
        async with self._editing:
            self.check(new)
            await self._send(new, [*self.all, new])
            new.id = next(self._ids)
        return new

    async def remove(self, which: int | Literal["all"]) -> None:
        async with self._editing:
            chosen = [each for each in self.all if which in (each.id, "all")]
            if not chosen and which != "all":
                ids = [each.id for each in self.all]
                raise DebugError("not_found", f"There is no breakpoint {which}. There are {ids}.")
            for each in chosen:
                await self._send(each, [x for x in self.all if x is not each])

    async def _send(self, changed: AdapterBreakpoint, after: list[AdapterBreakpoint]) -> None:
        group = [x for x in after if (x.kind, x.file) == (changed.kind, changed.file)]
        source = {} if changed.file is None else {"source": {"path": changed.file}}
        sent = [each.arguments for each in group]
        self._early.clear()
        # Once it is sent the adapter has the new list, whether or not the caller still waits.
        with trio.CancelScope(shield=True):
            body = await self._ask(_REQUESTS[changed.kind][0], breakpoints=sent, **source)
        for each, state in zip(group, body.get("breakpoints") or [], strict=False):
            each.state = state | self._early.get(state.get("id"), {})
        self.all = after

    def note_change(self, state: dict[str, Any]) -> None:
        if self._editing.locked():
            self._early[state.get("id")] = state
        for each in self.with_ids([state.get("id")]):
            each.state |= state

    def with_ids(self, adapters_ids: list[Any]) -> list[AdapterBreakpoint]:
        return [each for each in self.all if each.state.get("id", self) in adapters_ids]
