"""The `step` operation."""

from __future__ import annotations

import math
from contextlib import nullcontext
from typing import Any

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._protocol.limits import DEFAULT_UNTIL_TICKS
from ..._values.short_form import short
from ..._values.snapshots import snapshot
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, compile_expression, is_missing_name
from ..evaluation.name_resolver import NameResolver
from ..evaluation.unknown_names import with_paths
from ..gate import StepBudget
from ..loop.inputs import Inputs
from ..requests.request import Request
from ..requests.tasks import FinishOnWorker, WaitFor, Waiting
from .film import Film
from .injected_input import InputParts, playing_along, playing_plan, prepare, read_plan
from .screenshots import CaptureParts, capture, capture_function
from .tick_helpers import Progress, TickParts, holding_gate, watching, why_no_ticks


class _UntilCondition:
    """Tests `until` after each of a step's ticks, and takes the rest back once it holds."""

    def __init__(self, condition: Expression, step_budget: StepBudget) -> None:
        self.condition = condition
        self._step_budget = step_budget
        self._tested = 0
        self._bindings: Bindings = {}
        self.met = False
        self.error: DebugError | None = None

    def __call__(self, scope: Scope) -> None:
        # After a resume, the ticks are not this step's.
        if self._tested == self._step_budget.given:
            return
        self._tested = self._step_budget.given
        try:
            self.met, self.error = scope.bound_by(self._bindings).holds(self.condition), None
        except DebugError as error:
            self.error = about(self.condition, error)
        if self.met or (self.error and not is_missing_name(self.error)):
            self._step_budget.left = self._step_budget.withheld = 0


def step(
    names: NameResolver,
    ticks: TickParts,
    controls: InputParts,
    camera: CaptureParts,
    request: Request,
    params: ops.Step,
) -> Waiting[Any]:
    # Whatever can be refused is refused before the first tick.
    wanted = [compile_expression(text, names) for text in params.get]
    inputs = [prepare(controls, each) for each in params.inputs()]
    to_play = sum(int(each.sequence.ticks_left()) + 1 for each in inputs)  # One shows the release.
    plan = None if params.plan is None else read_plan(controls, request, params.plan)
    total = max(to_play, 1) if params.until is None else DEFAULT_UNTIL_TICKS
    total = params.count or (plan.ticks if plan else total)
    step_budget = StepBudget(total, request.epoch, request)
    until = (
        None
        if params.until is None
        else _UntilCondition(compile_expression(params.until, names), step_budget)
    )
    film = (
        Film(camera, controls.engine, params.film, None if until else total)
        if params.film
        else None
    )
    if params.screenshot or film:
        capture_function(camera)

    request.track(step_budget.progress)
    request.so_far = lambda: {"ticks": step_budget.given, "count": total}
    request.when_overdue = lambda: _overdue(ticks, request, step_budget.given, total)
    progress = Progress(ticks.requests, request, total, params.progress)
    picture, trouble = None, None
    # A loop that gates itself may run many ticks on one look at its input.
    engine = None if ticks.gate.gated_by_engine() else controls.engine()

    plays = inputs or params.hold or params.tap or params.dt is not None
    with (
        playing_along(controls, request, params.hold, params.tap, params.dt, inputs)
        if plays
        else nullcontext(),
        playing_plan(controls, request, plan) if plan else nullcontext(),
        holding_gate(ticks, request, step_budget),
    ):
        try:
            with nullcontext() if until is None else watching(ticks, request, until):
                yield from _run(step_budget, film, progress, engine.inputs if engine else None)
        except DebugError as error:
            trouble = error
        with names.in_stack_frame(None) if names.line_stack else nullcontext():
            values, unreadable = Scope(names).look(wanted, short if params.short else snapshot)
        reason = _reason(step_budget, until)
        stop = ticks.gate.run_state.stop if reason == "break" else None
        result = {"ticks": step_budget.given, "reason": reason, "values": values, "stop": stop}
        result |= {"screenshot": None, "film": []}
        trouble = trouble or _shortfall(until, result) or unreadable
        trouble = trouble and with_paths(trouble, names)
        if params.screenshot:
            try:
                picture = yield from capture(camera, ops.Screenshot())
            except DebugError as error:
                trouble = trouble or error

    def finish() -> dict[str, Any]:
        result.update(screenshot=picture and picture(), film=film.pictures() if film else [])
        if trouble is not None:
            raise DebugError(trouble.code, trouble.message, trouble.data | result)
        return result

    return FinishOnWorker(finish) if picture or film else finish()


def _run(
    step_budget: StepBudget, film: Film | None, progress: Progress, inputs: Inputs | None
) -> Waiting[None]:
    """Wherever `inputs` change, the next tick waits for another pump."""
    while step_budget.live():
        done = step_budget.given
        shot_at = done + (step_budget.left if film is None else film.ticks_to_next(done))
        unchanged = math.inf if inputs is None else max(inputs.ticks_to_change(), 1)
        step_budget.withhold_after(int(min(shot_at - done, unchanged)))
        while step_budget.live():
            progress.report(step_budget.given)
            yield WaitFor.ANY_CHANGE if progress.is_wanted() else WaitFor.TICKS_END
        is_over = not step_budget.withheld or step_budget.epoch.ended_by is not None
        if film is not None and (is_over or step_budget.given == shot_at):
            yield from film.shoot(step_budget.given)
        step_budget.restore()


def _reason(step_budget: StepBudget, until: _UntilCondition | None) -> str:
    if until is not None and until.met:
        return "until"
    interruption = step_budget.epoch.ended_by
    # A pause that comes after the last tick cut nothing short. A break on it is still news.
    if interruption is not None and (step_budget.left or interruption == "break"):
        return interruption
    return "count"


def _shortfall(until: _UntilCondition | None, result: dict[str, Any]) -> DebugError | None:
    if until is None:
        return None
    if result["reason"] != "count":
        return None if until.error is None or is_missing_name(until.error) else until.error
    if until.error is not None:
        return until.error
    condition, ticks = shorten(until.condition.text), count(result["ticks"], "tick")
    return DebugError("unmet", f"{condition} did not hold in {ticks}. Step on, or give a count.")


def _overdue(ticks: TickParts, request: Request, given: int, total: int) -> DebugError:
    summary = f"{given:,} of {count(total, 'tick')} ran, and the rest were taken back."
    ticks.timeline.add("overrun", f"Past its deadline, step was stopped: {summary}", "warning")
    return ticks.diagnosis.overrun(request, f"{summary} {why_no_ticks(ticks.gate, given)}")
