"""Operations that wait for something to become true."""

from __future__ import annotations

from typing import Any

from ..._discovery.vitals import STALLED_AFTER
from ..._format.rendering import count, short_repr
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._values.snapshots import snapshot
from ..core import Core
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, is_missing_name
from ..requests.request import Request
from ..requests.tasks import DEFERRED, WaitFor, Waiting
from ..user_code import run_app
from .control import holder_of
from .tick_helpers import watching


def add_break(core: Core, request: Request, params: ops.AddBreak) -> object:
    made, is_kept = core.breaks.made, False
    try:
        added = core.add_break(params, holder_of(request, params.owned))
        is_kept = core.requests.succeed(request, added)  # Its client may have left, or given up.
    finally:
        if not is_kept and core.breaks.made != made:
            core.breaks.remove(core.breaks.made)
    return DEFERRED


def remove_break(core: Core, request: Request, params: ops.RemoveBreak) -> dict[str, Any]:
    known = list(core.breaks.table)
    if params.id != "all" and params.id not in known:
        there_are = f"There are {', '.join(map(str, known))}." if known else "There are none."
        raise DebugError(
            "not_found", f"There is no break {params.id}. {there_are}", {"near": known}
        )
    removed = known if params.id == "all" else [params.id]
    for each in removed:
        core.breaks.remove(each)
    return {"removed": removed}


def breaks(core: Core, request: Request, params: ops.Breaks) -> list[dict[str, Any]]:
    return [each.describe() for each in list(core.breaks.table.values())]


class _WaitCondition:
    """Tests a condition until it holds or raises, and remembers the moment."""

    def __init__(self, core: Core, condition: Expression) -> None:
        self._gate = core.gate
        self._first_tick = core.gate.tick
        self._bindings: Bindings = {}
        self.condition = condition
        self.last: dict[str, Any] = {"value": None, "tick": core.gate.tick, "ticks": 0}
        self.over = False
        self.error: DebugError | None = None

    def __call__(self, scope: Scope) -> None:
        if self.over:
            return
        try:
            value, tick = scope.bound_by(self._bindings).run(self.condition.code), self._gate.tick
            self.over, self.error = run_app(bool, value), None
            self.last = {"value": snapshot(value), "tick": tick, "ticks": tick - self._first_tick}
        except DebugError as error:
            self.error = about(self.condition, error, **self.last)
            self.over = not is_missing_name(error)


def wait(core: Core, request: Request, params: ops.Wait) -> Waiting[dict[str, Any]]:
    tested = _WaitCondition(core, core.compile(params.until))
    request.so_far = lambda: tested.last
    request.when_overdue = lambda: tested.error or _unmet(core, tested)
    with watching(core, request, tested):
        tested(core.scope())
        while not tested.over:
            yield WaitFor.ANY_CHANGE
            tested(core.scope())  # Not all changes come from ticks.
    if tested.error is not None:
        raise tested.error
    return tested.last


def _unmet(core: Core, tested: _WaitCondition) -> DebugError:
    last, facts = tested.last, dict[str, Any]()
    if core.diagnosis.since_pump() > STALLED_AFTER:
        sentence, facts = core.diagnosis.stall()
        advice = sentence + "See `stack`."
    elif core.run_state.paused:
        advice = "The host is paused, so ticks cannot make it true: `resume`, or `step --until`."
    else:
        advice = "Allow more time."
    message = (
        f"{shorten(tested.condition.text)} did not hold in {count(last['ticks'], 'tick')}; "
        f"it was last {short_repr(last['value'])}. {advice}"
    )
    return DebugError("unmet", message, last | facts)
