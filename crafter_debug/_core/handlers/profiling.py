"""The operation `profile`, as far as it needs no tape."""

from __future__ import annotations

import contextlib
import heapq
from collections.abc import Callable, Sequence
from typing import Any

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_TIMES_PAGE, SLOWEST_TICKS
from ..evaluation.expressions import Scope
from ..gate import StepBudget
from ..profiling.tick_times import TickTime, milliseconds
from ..profiling.work_timer import WorkTimer
from ..requests.request import Request
from ..requests.tasks import WaitFor, Waiting
from .tick_helpers import Progress, TickParts, holding_gate, watching, why_no_ticks

_WITHOUT_A_TAPE = (
    "A past tick is explained by running it again, which takes a tape: start the game with "
    "`crafter-debug run`, and without --no-record. `profile --ticks N` profiles the next N "
    "ticks, and needs none."
)


def overview(timer: WorkTimer) -> dict[str, Any]:
    """The result without a profile: the run's slowest ticks. Any thread may ask."""
    times = timer.times.copy()
    result = _result(timer, times.slowest(SLOWEST_TICKS), times.measured(), times.median())
    if not result["slowest"]:
        result["notes"].append(
            "No tick has been measured yet. The game's start is none, and a loop of your own has "
            "ticks only if it calls advance()."
        )
    return result


def _result(
    timer: WorkTimer, slowest: Sequence[TickTime], measured: int, median: float | None
) -> dict[str, Any]:
    return {
        "slowest": [each.describe() for each in slowest],
        "measured": measured,
        "median_ms": None if median is None else milliseconds(median),
        "clock": "processor" if timer.is_processor_time else "real",
        "tick": None,
        "ticks": 0,
        "ms": None,
        "replay_ms": None,
        "reproduced": None,
        "functions": [],
        "notes": [],
    }


def tick_times(timer: WorkTimer, request: Request, params: ops.TickTimes) -> dict[str, Any]:
    return timer.times.page(params.from_tick, MAX_TIMES_PAGE)


def list_slowest(timer: WorkTimer, request: Request, params: ops.Profile) -> dict[str, Any]:
    if params.tick is not None:
        raise DebugError("unsupported", f"This host has no tape. {_WITHOUT_A_TAPE}")
    result = overview(timer)
    result["notes"].append(_WITHOUT_A_TAPE)
    return result


def _await_ticks(
    ticks: TickParts, request: Request, params: ops.Profile, seen: Callable[[], int]
) -> Waiting[None]:
    """A running host runs on, and a paused one is stepped. A break or a pause ends it."""
    gate, wanted = ticks.gate, params.ticks or 0
    progress = Progress(ticks.requests, request, wanted, params.progress)
    while gate.step_budget is not None:  # Another client's step, whose ticks count too.
        if seen() >= wanted:
            return
        yield WaitFor.ANY_CHANGE
    epoch = gate.epoch
    with contextlib.ExitStack() as stepping:
        if gate.run_state.paused and seen() < wanted:
            budget = StepBudget(wanted - seen(), epoch, request)
            stepping.enter_context(holding_gate(ticks, request, budget))
        while seen() < wanted and epoch.ended_by not in ("break", "paused"):
            progress.report(seen())
            yield WaitFor.ANY_CHANGE
            if epoch.ended_by == "resumed":
                stepping.close()
                epoch = gate.epoch


def profile_next(
    timer: WorkTimer,
    keep_to_this_thread: Callable[[], None],
    ticks: TickParts,
    request: Request,
    coming: ops.ComingProfile,
) -> Waiting[dict[str, Any]]:
    from ..profiling.profiler import TickProfiler, with_collection

    params, wanted = coming.asked, coming.asked.ticks
    assert wanted is not None
    if ticks.gate.run_state.is_at_line():
        message = "The game is stopped in the middle of a tick. `step` to its end first."
        raise DebugError("unmet", message)
    profiler = TickProfiler(timer, keep_to_this_thread)

    def note_tick(scope: Scope) -> None:
        profiler.note_sync_point()
        if len(profiler.ticks) >= wanted:
            profiler.stop()

    def overdue() -> DebugError:
        seen = len(profiler.ticks)
        summary = f"It saw {seen:,} of {count(wanted, 'tick')}. {why_no_ticks(ticks.gate, seen)}"
        return ticks.diagnosis.overrun(request, summary)

    request.track(lambda: len(profiler.ticks))
    request.when_overdue = overdue
    profiler.start()
    try:
        profiler.count()
        with watching(ticks, request, note_tick):
            yield from _await_ticks(ticks, request, params, lambda: len(profiler.ticks))
    finally:
        profiler.stop()
    seen = profiler.ticks
    work = sorted(each.work for each in seen)
    slowest = heapq.nlargest(SLOWEST_TICKS, seen, key=lambda each: each.work)
    result = _result(timer, slowest, len(seen), work[len(work) // 2] if work else None)
    if len(seen) < wanted:
        result["notes"].append(
            f"A break or a pause ended it after {len(seen):,} of {count(wanted, 'tick')}."
        )
    functions = with_collection(profiler.functions(), sum(each.collecting for each in seen))
    return result | {"ticks": len(seen), "ms": milliseconds(sum(work)), "functions": functions}
