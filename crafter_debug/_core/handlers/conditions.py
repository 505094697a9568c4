"""Operations that wait for something to become true."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from ..._discovery.vitals import STALLED_AFTER
from ..._format.rendering import count, short_repr
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._values.snapshots import snapshot
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, compile_expression, is_missing_name
from ..evaluation.name_resolver import NameResolver
from ..gate import Gate
from ..loop.breaks import BreakTable
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.tasks import DEFERRED, WaitFor, Waiting
from ..user_code import run_app
from .control import holder_of
from .tick_helpers import TickParts, watching


def add_break(
    breaks: BreakTable,
    add: Callable[[ops.AddBreak, Hashable], dict[str, Any]],
    requests: PendingRequests,
    request: Request,
    params: ops.AddBreak,
) -> object:
    made, is_kept = breaks.made, False
    try:
        added = add(params, holder_of(request, params.owned))
        is_kept = requests.succeed(request, added)  # Its client may have left, or given up.
    finally:
        if not is_kept and breaks.made != made:
            breaks.remove(breaks.made)
    return DEFERRED


def remove_break(breaks: BreakTable, request: Request, params: ops.RemoveBreak) -> dict[str, Any]:
    known = list(breaks.table)
    if params.id != "all" and params.id not in known:
        there_are = f"There are {', '.join(map(str, known))}." if known else "There are none."
        raise DebugError(
            "not_found", f"There is no break {params.id}. {there_are}", {"near": known}
        )
    removed = known if params.id == "all" else [params.id]
    for each in removed:
        breaks.remove(each)
    return {"removed": removed}


def list_breaks(breaks: BreakTable, request: Request, params: ops.Breaks) -> list[dict[str, Any]]:
    return [each.describe() for each in list(breaks.table.values())]


class _WaitCondition:
    """Tests a condition until it holds or raises, and remembers the moment."""

    def __init__(self, gate: Gate, condition: Expression) -> None:
        self._gate = gate
        self._first_tick = gate.tick
        self._bindings: Bindings = {}
        self.condition = condition
        self.last: dict[str, Any] = {"value": None, "tick": gate.tick, "ticks": 0}
        self.over = False
        self.error: DebugError | None = None
        #: The first error's message, and that error with the paths that it suggests.
        self._first: tuple[str, DebugError] | None = None

    def __call__(self, scope: Scope) -> None:
        if self.over:
            return
        try:
            value, tick = scope.bound_by(self._bindings).run(self.condition.code), self._gate.tick
            self.over, self.error = run_app(bool, value), None
            self.last = {"value": snapshot(value), "tick": tick, "ticks": tick - self._first_tick}
        except DebugError as error:
            self._first = self._first or (error.message, scope.with_paths(error))
            shown = self._first[1] if error.message == self._first[0] else error
            self.error = about(self.condition, shown, **self.last)
            self.over = not is_missing_name(error)


def wait(
    names: NameResolver, ticks: TickParts, request: Request, params: ops.Wait
) -> Waiting[dict[str, Any]]:
    tested = _WaitCondition(ticks.gate, compile_expression(params.until, names))
    request.so_far = lambda: tested.last
    request.when_overdue = lambda: tested.error or _unmet(ticks, tested)
    with watching(ticks, request, tested):
        tested(Scope(names))
        while not tested.over:
            yield WaitFor.ANY_CHANGE
            tested(Scope(names))  # Not all changes come from ticks.
    if tested.error is not None:
        raise tested.error
    return tested.last


def _unmet(ticks: TickParts, tested: _WaitCondition) -> DebugError:
    last, facts = tested.last, dict[str, Any]()
    if ticks.diagnosis.since_pump() > STALLED_AFTER:
        sentence, facts = ticks.diagnosis.stall()
        advice = sentence + "See `stack`."
    elif ticks.gate.run_state.paused:
        advice = "The host is paused, so ticks cannot make it true: `resume`, or `step --until`."
    else:
        advice = "Allow more time."
    message = (
        f"{shorten(tested.condition.text)} did not hold in {count(last['ticks'], 'tick')}; "
        f"it was last {short_repr(last['value'])}. {advice}"
    )
    return DebugError("unmet", message, last | facts)
