"""Operations that sample values over time."""

from __future__ import annotations

from time import monotonic

from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._values.snapshots import same
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, compile_expression
from ..evaluation.name_resolver import NameResolver
from ..evaluation.sampler import Sampler
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from .injected_input import InputParts, playing_along
from .tick_helpers import TickParts, following_ticks, watching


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
    with (
        playing_along(controls, request, params.hold, params.tap),
        watching(ticks, request, sampler),
    ):
        reason = yield from following_ticks(ticks, request, sampler, params.step, params.progress)
    return FinishOnWorker(lambda: sampler.result(reason))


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
