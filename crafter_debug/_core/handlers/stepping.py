"""The `step` operation."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from ..._format.rendering import count
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._protocol.limits import DEFAULT_UNTIL_TICKS
from ..core import Core
from ..evaluation.bindings import Bindings
from ..evaluation.expressions import Expression, Scope, about, is_missing_name
from ..gate import Grant
from ..requests.request import Request
from ..requests.tasks import Handoff, Until, Waiting
from .film import Film
from .injected_input import playing_along, prepare
from .screenshots import capture, capture_function
from .tick_helpers import Progress, holding_gate, watching, why_no_ticks


class _Goal:
    """Tests `until` after each of a grant's ticks, and takes the rest back once it holds."""

    def __init__(self, condition: Expression, grant: Grant) -> None:
        self.condition = condition
        self._grant = grant
        self._tested = 0
        self._bindings: Bindings = {}
        self.met = False
        self.error: DebugError | None = None

    def __call__(self, scope: Scope) -> None:
        if self._tested == self._grant.given:  # After a resume, the ticks are not this step's.
            return
        self._tested = self._grant.given
        try:
            self.met, self.error = scope.bound_by(self._bindings).holds(self.condition), None
        except DebugError as error:
            self.error = about(self.condition, error)
        if self.met or (self.error and not is_missing_name(self.error)):
            self._grant.left = self._grant.withheld = 0


def step(core: Core, request: Request, params: ops.Step) -> Waiting[Any]:
    # Whatever can be refused is refused before the first tick.
    wanted = [core.compile(text) for text in params.get]
    inputs = [prepare(core, each) for each in params.inputs()]
    to_play = sum(int(each.script.ticks_left()) + 1 for each in inputs)  # One shows the release.
    total = params.count or (max(to_play, 1) if params.until is None else DEFAULT_UNTIL_TICKS)
    grant = Grant(total, request.stint, request)
    goal = None if params.until is None else _Goal(core.compile(params.until), grant)
    film = Film(core, params.film, None if goal else total) if params.film else None
    if params.screenshot or film:
        capture_function(core)

    request.track(grant.progress)
    request.so_far = lambda: {"ticks": grant.given, "count": total}
    request.when_overdue = lambda: _overdue(core, request, grant.given, total)
    progress = Progress(core, request, total, params.progress)
    picture, trouble = None, None

    plays = inputs or params.hold or params.tap or params.dt is not None
    with (
        playing_along(core, request, params.hold, params.tap, params.dt, inputs)
        if plays
        else nullcontext(),
        holding_gate(core, request, grant),
    ):
        try:
            with nullcontext() if goal is None else watching(core, request, goal):
                yield from _run(grant, film, progress)
        except DebugError as error:
            trouble = error
        with core.names.looking_at(None) if core.names.stopped else nullcontext():
            values, unreadable = core.scope().look(wanted)
        reason = _reason(grant, goal)
        stop = core.gate.stop if reason == "break" else None
        result = {"ticks": grant.given, "reason": reason, "values": values, "stop": stop}
        result |= {"screenshot": None, "film": []}
        trouble = trouble or _shortfall(goal, result) or unreadable
        if params.screenshot:
            try:
                picture = yield from capture(core, ops.Screenshot())
            except DebugError as error:
                trouble = trouble or error

    def finish() -> dict[str, Any]:
        result.update(screenshot=picture and picture(), film=film.pictures() if film else [])
        if trouble is not None:
            raise DebugError(trouble.code, trouble.message, trouble.data | result)
        return result

    return Handoff(finish) if picture or film else finish()


def _run(grant: Grant, film: Film | None, progress: Progress) -> Waiting[None]:
    while grant.live():
        if film is not None:
            grant.withhold_after(film.ticks_to_next(grant.given))
        while grant.live():
            progress.report(grant.given)
            yield Until.NEWS if progress.is_wanted() else Until.TICKS_END
        if film is not None:
            yield from film.shoot(grant.given)
            grant.restore()


def _reason(grant: Grant, goal: _Goal | None) -> str:
    if goal is not None and goal.met:
        return "until"
    interruption = grant.stint.ended_by
    # A pause that comes after the last tick cut nothing short. A break on it is still news.
    if interruption is not None and (grant.left or interruption == "break"):
        return interruption
    return "count"


def _shortfall(goal: _Goal | None, result: dict[str, Any]) -> DebugError | None:
    if goal is None:
        return None
    if result["reason"] != "count":
        return None if goal.error is None or is_missing_name(goal.error) else goal.error
    if goal.error is not None:
        return goal.error
    condition, ticks = shorten(goal.condition.text), count(result["ticks"], "tick")
    return DebugError("unmet", f"{condition} did not hold in {ticks}. Step on, or give a count.")


def _overdue(core: Core, request: Request, given: int, total: int) -> DebugError:
    summary = f"{given:,} of {count(total, 'tick')} ran, and the rest were taken back."
    core.timeline.add("overrun", f"Past its deadline, step was stopped: {summary}", "warning")
    return core.diagnosis.overrun(request, f"{summary} {why_no_ticks(core, given)}")
