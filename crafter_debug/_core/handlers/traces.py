"""Operations that sample values over time."""

from __future__ import annotations

from time import monotonic

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._values.snapshots import same
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, compile_expression
from ..evaluation.name_resolver import NameResolver
from ..evaluation.sampler import Sampler
from ..gate import StepBudget
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from .injected_input import InputParts, playing_along
from .tick_helpers import Progress, TickParts, holding_gate, watching, why_no_ticks


def _compile_known(names: NameResolver, texts: list[str], bindings: Bindings) -> list[Expression]:
    """Refuses a name that does not exist, which would only fill the result with errors."""
    expressions = [compile_expression(text, names) for text in dict.fromkeys(texts)]
    for expression in expressions:
        try:
            Scope(names, bindings).run(expression.code)
        except DebugError as error:
            if error.code == "not_found":
                raise about(expression, Scope(names).with_paths(error)) from None
    return expressions


def trace(
    names: NameResolver, ticks: TickParts, controls: InputParts, request: Request, params: ops.Trace
) -> Waiting[FinishOnWorker]:
    bindings: Bindings = {}
    sampler = Sampler(
        ticks.gate, _compile_known(names, params.exprs, bindings), params.ticks, bindings
    )
    request.track(lambda: sampler.taken)
    request.so_far = sampler.result
    request.when_overdue = lambda: _overdue(ticks, request, sampler)
    progress = Progress(ticks.requests, request, params.ticks, params.progress)
    epoch, drives = ticks.gate.epoch, params.step and ticks.gate.run_state.paused

    with (
        playing_along(controls, request, params.hold, params.tap),
        watching(ticks, request, sampler),
    ):
        while (left := sampler.wanted - sampler.taken) > 0:
            # Someone else's pause may only be the start of stepping, so that is waited out.
            if params.step and (
                epoch.ended_by == "break" or (drives and epoch.ended_by == "paused")
            ):
                break
            if epoch.ended_by is not None:
                epoch, drives = ticks.gate.epoch, False
            if drives and ticks.gate.step_budget is None and not ticks.requests.deferred_steps:
                with holding_gate(ticks, request, step_budget := StepBudget(left, epoch, request)):
                    while step_budget.live():
                        progress.report(sampler.taken)
                        yield WaitFor.ANY_CHANGE
                drives = epoch.ended_by is not None
            else:
                progress.report(sampler.taken)
                yield WaitFor.ANY_CHANGE
    reason = epoch.ended_by if left > 0 else "count"
    return FinishOnWorker(lambda: sampler.result(reason))


def _overdue(ticks: TickParts, request: Request, sampler: Sampler) -> DebugError:
    summary = f"It saw {sampler.taken:,} of {count(sampler.wanted, 'tick')}."
    return ticks.diagnosis.overrun(request, f"{summary} {why_no_ticks(ticks.gate, sampler.taken)}")


def observe(
    names: NameResolver, ticks: TickParts, request: Request, params: ops.Observe
) -> Waiting[None]:
    bindings: Bindings = {}
    expressions = _compile_known(names, params.exprs, bindings)
    request.track(lambda: ticks.gate.frame if ticks.diagnosis.since_pump() else object())
    request.when_overdue = lambda: ticks.diagnosis.overrun(request, "The stream has ended.")
    sent, due = None, 0.0
    while True:
        if (now := monotonic()) >= due:
            values, _ = Scope(names, bindings).look(expressions)
            news = {"values": values, "frame": ticks.gate.frame, "tick": ticks.gate.tick}
            # What a slow reader has no room for is not kept: the next sample replaces it.
            if not same(sent, values) and ticks.requests.stream(request, news):
                sent, due = values, now + params.interval
        yield WaitFor.ANY_CHANGE
