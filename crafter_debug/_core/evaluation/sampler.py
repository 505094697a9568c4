"""Takes the values of some expressions on each tick, for `trace` and `history`."""

from __future__ import annotations

import operator
from collections import deque
from types import NoneType
from typing import Any

from ..._protocol.errors import DebugError, shorten
from ..._protocol.escapes import Escape
from ..._protocol.limits import MAX_TRACE_VALUES
from ..._values.snapshots import Limits, Snapshotter, error_value, same
from ..gate import Gate
from .bindings import Bindings
from .expressions import Batch, Expression, Scope

_SAMPLE = Limits(depth=4, items=64, text=1_000, total=500)
_NUMBERS = frozenset(map(id, (int, float, bool, NoneType)))
_ROW_COST = 4

_Row = tuple[int, int, tuple[Any, ...], int]  # frame, tick, values, cost


class Sampler:
    """Keeps the values of the latest ticks, as many as the ring has room for."""

    def __init__(
        self,
        gate: Gate,
        expressions: list[Expression],
        wanted: int,
        bindings: Bindings | None,
        only_changes: bool = False,
    ) -> None:
        self._only_changes = only_changes
        self._unchanged = 0
        self._bindings = bindings
        self._gate = gate
        self._expressions = expressions
        # One evaluation for all, until one of them raises.
        self._batch: Batch | None = Batch(expressions)
        self._number_types: list[type] = []  # those of the last row that held only numbers
        self._rows: deque[_Row] = deque()
        self.cost = 0
        self.wanted = wanted
        self.taken = 0

    def __call__(self, scope: Scope) -> None:
        if self.taken >= self.wanted:
            return
        values = self._read(scope if self._bindings is None else scope.bound_by(self._bindings))
        cost = _ROW_COST + len(values)
        if not self._are_numbers(values):
            snapshotters = [Snapshotter(_SAMPLE) for _ in values]
            values = tuple(map(Snapshotter.copy, snapshotters, values))
            cost += sum(snapshotter.spent for snapshotter in snapshotters)
        self.taken += 1
        if self._only_changes and self._rows and same([*self._rows[-1][2]], [*values]):
            self._unchanged += 1
            return
        self._rows.append((self._gate.frame, self._gate.tick, values, cost))
        self.cost += cost
        while self.cost > MAX_TRACE_VALUES:
            self.cost -= self._rows.popleft()[-1]

    def _are_numbers(self, values: tuple[Any, ...]) -> bool:
        # By identity throughout: hashing or comparing a class would ask its metaclass.
        if self._number_types and all(map(operator.is_, map(type, values), self._number_types)):
            return True
        types = list(map(type, values))
        self._number_types = types if _NUMBERS.issuperset(map(id, types)) else []
        return bool(self._number_types)

    def _read(self, scope: Scope) -> tuple[Any, ...]:
        if self._batch is not None:
            try:
                return self._batch.values(scope)
            except DebugError:
                self._batch = None
        return tuple(_or_error(scope, expression) for expression in self._expressions)

    def require_known(self) -> None:
        require_known(self.result()["values"])

    def result(self, reason: str | None = None) -> dict[str, Any]:
        """Any thread may ask."""
        taken, rows = self.taken, list(self._rows)
        return {
            "reason": reason,
            "ticks": [tick for _, tick, _, _ in rows],
            "frames": [frame for frame, *_ in rows],
            "values": {
                expression.text: [values[column] for _, _, values, _ in rows]
                for column, expression in enumerate(self._expressions)
            },
            "dropped": max(0, taken - self._unchanged - len(rows)),
        }


def require_known(columns: dict[str, list[Any]]) -> None:
    """Refuses a name that has not existed on any tick."""
    for text, values in columns.items():
        if all(type(x) is Escape and x.get("code") == "not_found" for x in values):
            raise DebugError(
                "not_found", f"{shorten(text)}: {values[-1]['message']}", {"expr": text}
            )


def _or_error(scope: Scope, expression: Expression) -> Any:
    try:
        return scope.run(expression.code)
    except DebugError as error:
        return error_value(error)
