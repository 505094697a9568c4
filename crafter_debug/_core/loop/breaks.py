"""The table of breaks, and those of them that are conditions, which the owning thread tests."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..._format.rendering import short_repr
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_BREAKS
from ..._protocol.operations import AddBreak
from ..._values.snapshots import comparable, same, snapshot
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope
from ..faults import Faults
from ..gate import EVERYONE
from ..profiling.slow_break import SlowBreak
from ..subscribers import Subscribers
from ..timeline import Timeline
from .tick_events import Watcher

_UNSEEN: Any = object()


class Entry(Protocol):
    """A break of any kind."""

    id: int
    params: AddBreak
    holder: Hashable
    hits: int

    def describe(self) -> dict[str, Any]: ...


@dataclass(eq=False)
class Condition:
    """A break that fires when an expression becomes true, or when its value changes."""

    params: AddBreak
    kind: Literal["when", "on_change"]
    expression: Expression
    holder: Hashable
    id: int = 0
    hits: int = 0
    errors: int = 0
    #: Why it could not be evaluated last time, if so.
    error: str | None = None
    last: Any = _UNSEEN
    bindings: Bindings = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "expr": self.expression.text,
            "hit_count": self.hits,
            "error_count": self.errors,
            "error": self.error,
            "owned": self.holder is not EVERYONE,
        }

    def read(self, scope: Scope) -> Any:
        scope = scope.bound_by(self.bindings)
        if self.kind == "when":
            return scope.holds(self.expression)
        return comparable(scope.run(self.expression.code))


class BreakTable:
    """A session's breaks of every kind, by id. It tests the conditions after each tick."""

    def __init__(
        self,
        timeline: Timeline,
        faults: Faults,
        tick_end: Subscribers[Watcher],
        stop: Callable[[dict[str, Any], Hashable, str], None],
        notify: Callable[[], None],
    ) -> None:
        self._tick_end = tick_end
        self._timeline = timeline
        self._faults = faults
        self._stop = stop
        self._notify = notify
        #: Called after a break is removed, on whichever thread removed it.
        self.removed: Subscribers[Callable[[], None]] = Subscribers()
        self.made = 0
        # A client's leaving removes entries from another thread, so readers take a copy.
        self.table: dict[int, Entry] = {}

    def enter(self, entry: Entry, id: int | None) -> None:
        if len(self.table) >= MAX_BREAKS:
            raise DebugError("busy", f"There are {MAX_BREAKS} breaks, the limit. Remove some.")
        self.made += id is None
        entry.id = id or self.made
        self.table[entry.id] = entry
        self._notify()

    def add(
        self,
        params: AddBreak,
        expression: Expression,
        holder: Hashable,
        scope: Scope,
        id: int | None,
    ) -> dict[str, Any]:
        """One that comes with an `id`, from an earlier generation, fires only on what is new."""
        kind: Any = "when" if params.on_change is None else "on_change"
        added, value = Condition(params, kind, expression, holder), None
        try:
            value = added.read(scope)
            added.last = value if kind == "on_change" or id else False
        except DebugError as error:
            if error.code == "too_large" and id is None:
                raise
            # What it names may not exist yet. Whoever adds it is told, so there is no pause.
            added.errors, added.error = 1, scope.with_paths(error).message
        self.enter(added, id)
        if added.error is not None:
            self._timeline.add("break", _raised(added), "error")
        self._tick_end.add(self._check_all)
        return {**added.describe(), "value": snapshot(value)}

    def add_slow(self, added: SlowBreak, id: int | None) -> dict[str, Any]:
        self.enter(added, id)
        self._tick_end.add(self._check_all)
        return added.describe()

    def remove(self, break_id: int) -> None:
        self._drop(break_id)
        self._retire_if_empty()

    def remove_held_by(self, holder: Hashable) -> None:
        """Any thread may call this one."""
        for each in list(self.table.values()):
            if each.holder == holder:
                self._drop(each.id)

    def give_to(self, holders: Mapping[int, Hashable]) -> None:
        """Set the holder of each break by its id, and remove the others. Any thread may."""
        for each in list(self.table.values()):
            if each.id in holders:
                each.holder = holders[each.id]
            else:
                self._drop(each.id)

    def count_from(self, break_id: int, hits: int) -> None:
        self.table[break_id].hits = hits

    def _drop(self, break_id: int) -> None:
        self.table.pop(break_id, None)
        for subscriber in self.removed.all:
            subscriber()
        self._notify()

    def _conditions(self) -> list[Condition]:
        return [each for each in list(self.table.values()) if type(each) is Condition]

    def _slow_breaks(self) -> list[SlowBreak]:
        return [each for each in list(self.table.values()) if type(each) is SlowBreak]

    def _retire_if_empty(self) -> None:
        if not self._conditions() and not self._slow_breaks():
            self._tick_end.discard(self._check_all)

    def _check_all(self, scope: Scope) -> None:
        if not (conditions := self._conditions()):
            self._retire_if_empty()
        for each in conditions:
            self._check(each, scope)
        for slow in self._slow_breaks():
            if stop := slow.test():
                self._stop(stop, slow.holder, "info")

    def check_changes(self, scope: Scope) -> None:
        """After a request has changed the app, so that the next tick is not blamed for it."""
        for each in self._conditions():
            if each.kind == "on_change":
                self._check(each, scope, " (by a request, between ticks)")

    def _check(self, each: Condition, scope: Scope, cause: str = "") -> None:
        try:
            self._test(each, scope, cause)
        except Exception as error:
            each.error = self._faults.as_error(error, f"testing break {each.id}").message
            each.errors += 1
            if each.errors == 1:
                self._hit(each, _raised(each), "error", error=each.error)

    def _test(self, each: Condition, scope: Scope, cause: str) -> None:
        new = each.read(scope)
        old, each.last, each.error = each.last, new, None
        text = f"break {each.id}: {each.expression.text}"
        if each.kind == "when" and new and old is not True:
            each.hits += 1
            self._hit(each, text, "info")
        elif each.kind == "on_change" and old is not _UNSEEN and not same(old, new):
            each.hits += 1
            old, new = snapshot(old), snapshot(new)
            message = f"{text} changed from {short_repr(old)} to {short_repr(new)}{cause}"
            self._hit(each, message, "info", old=old, new=new)

    def _hit(self, each: Condition, message: str, severity: str, **facts: Any) -> None:
        stop = {"reason": "break", "message": message, "id": each.id, "expr": each.expression.text}
        self._stop(stop | facts, each.holder, severity)


def _raised(each: Condition) -> str:
    return f"break {each.id}: cannot evaluate {each.expression.text}: {each.error}"
