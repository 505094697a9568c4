"""The breaks that the editor wants, and the task that brings the host into line with them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import trio

from ..._client.async_client import AsyncClient
from ..._protocol.errors import DebugError
from .editor import Editor

_FOR_EVER = 10.0**6  # A game that is loading, or stuck, may take any time to pump.
_SECONDS_TO_INSTALL = 1.0
_PENDING = "Waiting for the game's next frame. If it is stuck, pause it."


@dataclass(eq=False)
class Wanted:
    """A breakpoint that the editor has set, and what has become of it in the host."""

    id: int
    params: dict[str, Any]
    line: int | None
    #: The host's id, once it is installed.
    installed: int | None = None
    #: Why it cannot be installed, or does not work.
    problem: str | None = None
    note: str | None = None
    is_broken: bool = False
    #: What the editor was last told.
    told: dict[str, Any] | None = None


class EditorBreakpoints:
    """All of the editor's breakpoints, and the host's breaks that are yet to be removed."""

    def __init__(self, editor: Editor, has_game: Callable[[], bool]) -> None:
        self._editor = editor
        self._has_game = has_game
        self._ids = itertools.count(1)
        #: By source file, or by kind.
        self._groups: dict[str, list[Wanted]] = {}
        self._unwanted: list[int] = []
        self._work, self._settled = trio.Event(), trio.Event()
        self._is_working = False

    def _all(self) -> list[Wanted]:
        return [wanted for group in self._groups.values() for wanted in group]

    async def replace(
        self, group: str, requested: list[tuple[dict[str, Any], int | None]]
    ) -> list[dict[str, Any]]:
        """Each is `add_break`'s parameters, and a line. An unchanged one keeps its hits."""
        old, new = self._groups.get(group, []).copy(), []
        for params, line in requested:
            kept = next(
                (x for x in old if x.params == params and x.problem is None and not x.is_broken),
                None,
            )
            if kept is not None:
                old.remove(kept)
            new.append(kept or Wanted(next(self._ids), params, line))
        self._groups[group] = new
        self._unwanted += [x.installed for x in old if x.installed is not None]
        self._wake()
        await self.settle()
        for wanted in new:
            wanted.told = self._describe(wanted)
        return [self._describe(wanted) for wanted in new]

    def ids_of(self, installed: list[int]) -> list[int]:
        return [wanted.id for wanted in self._all() if wanted.installed in installed]

    def _wake(self) -> None:
        if self._settled.is_set():
            self._settled = trio.Event()
        self._work.set()

    async def settle(self) -> None:
        """Briefly: what takes longer is told by event."""
        if self._is_working:
            with trio.move_on_after(_SECONDS_TO_INSTALL):
                await self._settled.wait()

    async def keep_installed(self, client: AsyncClient, task_status: Any) -> None:
        """For as long as one game lives."""
        self._is_working = True
        self._wake()
        task_status.started()
        try:
            while True:
                await self._work.wait()
                self._work = trio.Event()
                while client.is_open and await self._take_a_step(client):
                    pass
                if not self._work.is_set():
                    self._settled.set()
        finally:
            self._is_working, self._unwanted = False, []
            self._settled.set()
            for wanted in self._all():
                wanted.installed = wanted.problem = None

    async def _take_a_step(self, client: AsyncClient) -> bool:
        wanted = None
        try:
            if self._unwanted:
                await client.request("remove_break", {"id": self._unwanted[0]}, timeout=_FOR_EVER)
                self._unwanted.pop(0)
                return True
            missing = (x for x in self._all() if x.installed is None and x.problem is None)
            if (wanted := next(missing, None)) is None:
                return False
            params = wanted.params | {"owned": True}
            added = await client.request("add_break", params, timeout=_FOR_EVER)
        except DebugError as error:
            if error.code in ("cancelled", "closed", "no_reply"):  # That generation is over.
                return True
            if wanted is None:
                self._unwanted.pop(0)
            else:
                wanted.problem = error.message
                self._tell(wanted)
            return True
        if wanted not in self._all():  # The editor has changed its mind meanwhile.
            self._unwanted.append(added["id"])
            return True
        wanted.installed, wanted.line = added["id"], added.get("line")
        wanted.note = added["error"] or added.get("note")
        self._tell(wanted)
        return True

    def installed(self) -> list[Wanted]:
        return [wanted for wanted in self._all() if wanted.installed is not None]

    def compare(self, earlier: list[Wanted], breaks: list[dict[str, Any]]) -> None:
        """`breaks` is the host's table, asked for when those that are `earlier` were installed."""
        table = {each["id"]: each for each in breaks}
        for wanted in set(earlier).intersection(self.installed()):
            if (found := table.get(wanted.installed)) is None:
                wanted.installed, wanted.problem = None, "It was removed in the game. Set it again."
            else:
                wanted.note = found["error"] or found.get("note")
                # A line whose condition raised for one object may yet stop for another.
                wanted.is_broken = bool(found["error"]) and not found.get("condition")
                if wanted.is_broken and re.match(r"_\d", found["expr"]):
                    wanted.note = "Its object is gone, or of an earlier generation. Set it again."
            self._tell(wanted)

    def _tell(self, wanted: Wanted) -> None:
        if wanted.told is not None and (now := self._describe(wanted)) != wanted.told:
            wanted.told = now
            self._editor.event("breakpoint", reason="changed", breakpoint=now)

    def _describe(self, wanted: Wanted) -> dict[str, Any]:
        described: dict[str, Any] = {"id": wanted.id, "verified": wanted.installed is not None}
        if wanted.line is not None:
            described["line"] = wanted.line + self._editor.line_offset
        if wanted.installed is not None and wanted.is_broken:
            return described | {"verified": False, "reason": "failed", "message": wanted.note}
        if wanted.installed is None:
            idle = "It runs without debugging." if self._has_game() else "It has not been started."
            waiting = _PENDING if self._is_working else idle
            reason = "failed" if wanted.problem else "pending"
            return described | {"reason": reason, "message": wanted.problem or waiting}
        return described | ({"message": wanted.note} if wanted.note else {})
