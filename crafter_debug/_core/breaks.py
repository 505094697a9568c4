"""Break conditions. Only the owning thread evaluates them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

from .._protocol.errors import DebugError
from .._protocol.limits import MAX_BREAKS
from .._protocol.rendering import brief
from .expressions import Expression, Scope
from .gate import EVERYONE
from .pump import Watcher
from .timeline import Timeline
from .values import comparable, same, snapshot

_UNSEEN: Any = object()


@dataclass(eq=False)
class Break:
    id: int
    kind: Literal["when", "on_change"]
    expression: Expression
    holder: Hashable
    hits: int = 0
    errors: int = 0
    #: Why it could not be evaluated last time, if so.
    error: str | None = None
    last: Any = _UNSEEN

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "expr": self.expression.text,
            "hits": self.hits,
            "errors": self.errors,
            "error": self.error,
            "owned": self.holder is not EVERYONE,
        }

    def read(self, scope: Scope) -> Any:
        if self.kind == "when":
            return scope.holds(self.expression)
        return comparable(scope.run(self.expression.code))


class Breaks:
    def __init__(
        self,
        timeline: Timeline,
        watchers: list[Watcher],
        stop: Callable[[dict[str, Any], Hashable, str], None],
    ) -> None:
        self._watchers = watchers
        self._timeline = timeline
        self._stop = stop
        self.made = 0
        # A client's leaving removes entries from another thread, so readers take a copy.
        self.table: dict[int, Break] = {}

    def add(
        self,
        kind: Literal["when", "on_change"],
        expression: Expression,
        holder: Hashable,
        scope: Scope,
        id: int | None = None,
    ) -> dict[str, Any]:
        """With `id`, it is one from an earlier generation, and fires only on what is new."""
        if len(self.table) >= MAX_BREAKS:
            raise DebugError("busy", f"There are {MAX_BREAKS} breaks, the limit. Remove some.")
        self.made += id is None
        added, value = Break(id or self.made, kind, expression, holder), None
        try:
            value = added.read(scope)
            added.last = value if kind == "on_change" or id else False
        except DebugError as error:
            if error.code == "too_large" and id is None:
                raise
            # What it names may not exist yet. Whoever adds it is told, so there is no pause.
            added.errors, added.error = 1, error.message
            self._timeline.add("break", _raised(added), "error")
        self.table[added.id] = added
        if self._check_all not in self._watchers:
            self._watchers.append(self._check_all)
        return {**added.describe(), "value": snapshot(value)}

    def remove(self, break_id: int) -> None:
        self.table.pop(break_id, None)
        self._retire_if_empty()

    def _retire_if_empty(self) -> None:
        if not self.table and self._check_all in self._watchers:
            self._watchers.remove(self._check_all)

    def remove_held_by(self, holder: Hashable) -> None:
        """Any thread may call this one."""
        for each in list(self.table.values()):
            if each.holder == holder:
                self.table.pop(each.id, None)

    def _check_all(self, scope: Scope) -> None:
        for each in list(self.table.values()):
            self._check(each, scope)
        self._retire_if_empty()

    def check_changes(self, scope: Scope) -> None:
        """After a request has edited the app, so that the next tick is not blamed for it."""
        for each in list(self.table.values()):
            if each.kind == "on_change":
                self._check(each, scope, " (by a request, between ticks)")

    def _check(self, each: Break, scope: Scope, cause: str = "") -> None:
        try:
            new = each.read(scope)
        except DebugError as error:
            each.errors, each.error = each.errors + 1, error.message
            if each.errors == 1:
                self._hit(each, _raised(each), "error", error=error.message)
            return
        old, each.last, each.error = each.last, new, None
        text = f"break {each.id}: {each.expression.text}"
        if each.kind == "when" and new and old is not True:
            each.hits += 1
            self._hit(each, text, "info")
        elif each.kind == "on_change" and old is not _UNSEEN and not same(old, new):
            each.hits += 1
            old, new = snapshot(old), snapshot(new)
            message = f"{text} changed from {brief(old)} to {brief(new)}{cause}"
            self._hit(each, message, "info", old=old, new=new)

    def _hit(self, each: Break, message: str, severity: str, **facts: Any) -> None:
        stop = {"reason": "break", "message": message, "id": each.id, "expr": each.expression.text}
        self._stop(stop | facts, each.holder, severity)


def _raised(each: Break) -> str:
    return f"break {each.id}: cannot evaluate {each.expression.text}: {each.error}"
