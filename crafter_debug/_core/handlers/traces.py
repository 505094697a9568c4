"""Operations that follow values over time."""

from __future__ import annotations

from time import monotonic

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._values.snapshots import same
from ..core import Core
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, about
from ..evaluation.sampler import Sampler
from ..gate import StepBudget
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from .injected_input import playing_along
from .tick_helpers import Progress, holding_gate, watching, why_no_ticks


def _compile_known(core: Core, texts: list[str], bindings: Bindings) -> list[Expression]:
    """Refuses a name that does not exist, which would only fill the result with errors."""
    expressions = [core.compile(text) for text in dict.fromkeys(texts)]
    for expression in expressions:
        try:
            core.scope(bindings).run(expression.code)
        except DebugError as error:
            if error.code == "not_found":
                raise about(expression, error) from None
    return expressions


def trace(core: Core, request: Request, params: ops.Trace) -> Waiting[FinishOnWorker]:
    bindings: Bindings = {}
    sampler = Sampler(
        core.gate, _compile_known(core, params.exprs, bindings), params.ticks, bindings
    )
    request.track(lambda: sampler.taken)
    request.so_far = sampler.result
    request.when_overdue = lambda: _overdue(core, request, sampler)
    progress = Progress(core, request, params.ticks, params.progress)
    epoch, drives = core.gate.epoch, params.step and core.run_state.paused

    with playing_along(core, request, params.hold, params.tap), watching(core, request, sampler):
        while (left := sampler.wanted - sampler.taken) > 0:
            # Someone else's pause may only be the start of stepping, so that is waited out.
            if params.step and (
                epoch.ended_by == "break" or (drives and epoch.ended_by == "paused")
            ):
                break
            if epoch.ended_by is not None:
                epoch, drives = core.gate.epoch, False
            if drives and core.gate.step_budget is None and not core.requests.deferred_steps:
                with holding_gate(core, request, step_budget := StepBudget(left, epoch, request)):
                    while step_budget.live():
                        progress.report(sampler.taken)
                        yield WaitFor.ANY_CHANGE
                drives = epoch.ended_by is not None
            else:
                progress.report(sampler.taken)
                yield WaitFor.ANY_CHANGE
    reason = epoch.ended_by if left > 0 else "count"
    return FinishOnWorker(lambda: sampler.result(reason))


def _overdue(core: Core, request: Request, sampler: Sampler) -> DebugError:
    summary = f"It saw {sampler.taken:,} of {count(sampler.wanted, 'tick')}."
    return core.diagnosis.overrun(request, f"{summary} {why_no_ticks(core, sampler.taken)}")


def observe(core: Core, request: Request, params: ops.Observe) -> Waiting[None]:
    bindings: Bindings = {}
    expressions = _compile_known(core, params.exprs, bindings)
    request.track(lambda: core.gate.frame if core.diagnosis.since_pump() else object())
    request.when_overdue = lambda: core.diagnosis.overrun(request, "The stream has ended.")
    sent, due = None, 0.0
    while True:
        if (now := monotonic()) >= due:
            values, _ = core.scope(bindings).look(expressions)
            news = {"values": values, "frame": core.gate.frame, "tick": core.gate.tick}
            # What a slow reader has no room for is not kept: the next sample replaces it.
            if not same(sent, values) and core.requests.stream(request, news):
                sent, due = values, now + params.interval
        yield WaitFor.ANY_CHANGE
