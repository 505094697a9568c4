"""Operations that follow values over time."""

from __future__ import annotations

import operator
from collections import deque
from time import monotonic
from types import NoneType
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.escapes import Escape
from ..._protocol.limits import MAX_TRACE_VALUES
from ..._protocol.rendering import count
from ..._values.snapshots import Copier, Limits, error_value, same
from ..core import Core
from ..expressions import Batch, Expression, Scope, about
from ..gate import Grant
from ..request import Request
from ..tasks import Handoff, Until, Waiting
from .ticking import Progress, holding_gate, watching, why_no_ticks

_SAMPLE = Limits(depth=4, items=64, text=1_000, total=500)
_NUMBERS = frozenset(map(id, (int, float, bool, NoneType)))
_ROW_COST = 4


def _compile_known(core: Core, texts: list[str]) -> list[Expression]:
    """Refuses a name that does not exist, which would only fill the result with errors."""
    expressions, scope = [core.compile(text) for text in dict.fromkeys(texts)], core.scope()
    for expression in expressions:
        try:
            scope.run(expression.code)
        except DebugError as error:
            if error.code == "not_found":
                raise about(expression, error) from None
    return expressions


_Row = tuple[int, int, tuple[Any, ...], int]  # frame, tick, values, cost


class Sampler:
    """Keeps the values of the latest ticks, as many as the ring has room for."""

    def __init__(self, core: Core, expressions: list[Expression], wanted: int) -> None:
        self._gate = core.gate
        self._expressions = expressions
        # One evaluation for all, until one of them raises.
        self._batch: Batch | None = Batch(expressions)
        self._number_types: list[type] = []  # those of the last row that held only numbers
        self._rows: deque[_Row] = deque()
        self._cost = 0
        self.wanted = wanted
        self.taken = 0

    def __call__(self, scope: Scope) -> None:
        if self.taken >= self.wanted:
            return
        values = self._read(scope)
        cost = _ROW_COST + len(values)
        if not self._are_numbers(values):
            copiers = [Copier(_SAMPLE) for _ in values]
            values = tuple(map(Copier.copy, copiers, values))
            cost += sum(copier.spent for copier in copiers)
        self._rows.append((self._gate.frame, self._gate.tick, values, cost))
        self._cost += cost
        self.taken += 1
        while self._cost > MAX_TRACE_VALUES:
            self._cost -= self._rows.popleft()[-1]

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
        """Refuses a name that has not existed on any tick."""
        for column, expression in enumerate(self._expressions):
            values = [row[2][column] for row in self._rows]
            if all(type(x) is Escape and x.get("code") == "not_found" for x in values):
                raise about(expression, DebugError("not_found", values[-1]["message"]))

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
            "dropped": max(0, taken - len(rows)),
        }


def _or_error(scope: Scope, expression: Expression) -> Any:
    try:
        return scope.run(expression.code)
    except DebugError as error:
        return error_value(error)


def trace(core: Core, request: Request, params: ops.Trace) -> Waiting[Handoff]:
    sampler = Sampler(core, _compile_known(core, params.exprs), params.ticks)
    request.track(lambda: sampler.taken)
    request.so_far = sampler.result
    request.when_overdue = lambda: _overdue(core, request, sampler)
    progress = Progress(core, request, params.ticks, params.progress)
    stint, drives = core.gate.stint, params.step and core.gate.paused

    with watching(core, sampler):
        while (left := sampler.wanted - sampler.taken) > 0:
            # Someone else's pause may only be the start of stepping, so that is waited out.
            if params.step and (
                stint.ended_by == "break" or (drives and stint.ended_by == "paused")
            ):
                break
            if stint.ended_by is not None:
                stint, drives = core.gate.stint, False
            if drives and core.gate.grant is None and not core.ledger.set_aside:
                with holding_gate(core, request, grant := Grant(left, stint, request)):
                    while grant.live():
                        progress.report(sampler.taken)
                        yield Until.NEWS
                drives = stint.ended_by is not None
            else:
                progress.report(sampler.taken)
                yield Until.NEWS
    reason = stint.ended_by if left > 0 else "count"
    return Handoff(lambda: sampler.result(reason))


def _overdue(core: Core, request: Request, sampler: Sampler) -> DebugError:
    summary = f"It saw {sampler.taken:,} of {count(sampler.wanted, 'tick')}."
    return core.diagnosis.overrun(request, f"{summary} {why_no_ticks(core, sampler.taken)}")


def observe(core: Core, request: Request, params: ops.Observe) -> Waiting[None]:
    expressions = _compile_known(core, params.exprs)
    request.track(lambda: core.gate.frame if core.diagnosis.since_pump() else object())
    request.when_overdue = lambda: core.diagnosis.overrun(request, "The stream has ended.")
    sent, due = None, 0.0
    while True:
        if (now := monotonic()) >= due:
            values, _ = core.scope().look(expressions)
            news = {"values": values, "frame": core.gate.frame, "tick": core.gate.tick}
            # What a slow reader has no room for is not kept: the next sample replaces it.
            if not same(sent, values) and core.ledger.stream(request, news):
                sent, due = values, now + params.interval
        yield Until.NEWS
