"""The handlers of `history`, `why` and the requests with `tick`. They leave the live game alone."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..._core.core import Core
from ..._core.handler_table import Handler
from ..._core.handlers.profiling import overview
from ..._core.handlers.tick_helpers import Progress
from ..._core.requests.request import Request
from ..._core.requests.tasks import DEFERRED
from ..._discovery.vitals import STALLED_AFTER
from ..._format.rendering import count
from ..._options.launch_context import LaunchContext
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_HANDLES, MAX_QUERIES, SECONDS_TO_LOAD
from ..checkpoints.checkpoint import Checkpoint, CopyFailedError
from ..checkpoints.table import CheckpointTable
from ..recording_policy import RecordingPolicy
from . import profiling, reading
from .filming import film
from .history import history
from .inquiry import Hooks, Inquiry
from .live_state import LiveState, LiveStateReader, names_in
from .objects import Anchor
from .picking import PresentPicker, pick_in_past
from .replay_query import QuerySpec
from .replays import Replays
from .side_by_side import start_thread
from .why import Search, Searched, condition_of

_MOST_FAILURES = 2  # of checkpoints, before a request does without them


class _Asked(NamedTuple):
    """A request about the past."""

    request: Request
    params: ops.Rerun | ops.Reading
    exprs: list[str]
    #: The first and the last tick that it may have to look at.
    ticks: tuple[int, int]
    work: Callable[[Inquiry], object]


class QueryService:
    """Checks each request about the past, and gives it a thread and an `Inquiry`."""

    def __init__(
        self,
        core: Core,
        context: LaunchContext,
        policy: RecordingPolicy,
        checkpoints: CheckpointTable,
        began_at: float,
    ) -> None:
        self._core = core
        self._context = context
        self._policy = policy
        self._checkpoints = checkpoints
        self._live_state = LiveStateReader(core, policy.interceptors)
        self._began_at = began_at
        self._room = threading.Semaphore(MAX_QUERIES)
        self._under_way: set[Replays] = set()
        self._searched: Searched = {}
        self._found_in_the_past: dict[str, Anchor] = {}  # by handle
        core.handlers.add(self._history, ops.History)
        core.handlers.add(self._why, ops.Why)
        core.handlers.add(self._film, ops.Film)
        core.handlers.add(self._read, ops.PastReading)
        core.handlers.wrap(lambda _: PresentPicker(core, policy.interceptors), ops.Pick)
        core.handlers.wrap(lambda plain: functools.partial(self._profile, plain), ops.Profile)

    def end_all(self) -> None:
        for replays in self._under_way.copy():
            replays.end()

    def _require_past(self, tick: int, advice: str) -> None:
        policy = self._policy
        now = policy.last_recorded_tick()
        # The ticks that it has yet to follow are a past too, unless it is known to differ.
        if tick > (last := now if policy.tape.divergence else max(now, policy.last_tick())):
            message = policy.describe_gap() or f"The past ends at tick {last}."
            raise DebugError("bad_request", f"{message} {advice}", {"last_tick": last})

    def _tick_meant(self, tick: int) -> int:
        if (now := self._core.gate.tick) + tick < 0:
            message = f"It is at tick {now}, so there is none {count(-tick, 'tick')} ago."
            raise DebugError("bad_request", f"{message} The first is tick 0.")
        return now + tick if tick < 0 else tick

    def _history(self, request: Request, params: ops.History) -> object:
        policy = self._policy
        policy.require_tape(params.op)
        end = policy.last_recorded_tick() if params.to_tick is None else params.to_tick
        start = min(1, end) if params.from_tick is None else params.from_tick
        self._require_past(max(start, end), "Ask for no more, or `trace` what is to come.")
        if params.to_tick is None:
            request.add_notice(policy.describe_gap())
        if start > end:
            raise DebugError(
                "bad_request", f"It would begin at tick {start}, after its end, {end}."
            )
        work = functools.partial(history, params=params, start=start, end=end)
        return self._begin(_Asked(request, params, params.exprs, (start, end), work))

    def _why(self, request: Request, params: ops.Why) -> object:
        core, policy = self._core, self._policy
        policy.require_tape(params.op)
        before = None if params.before is None else self._tick_meant(params.before)
        last, tick = policy.last_recorded_tick(), core.gate.tick
        if (gap := policy.describe_gap()) and (before is None or before > last):
            advice = f"The last change may have come since. Ask with --before {last}."
            raise DebugError("unsupported", f"{gap} {advice}")
        if before == 0:
            raise DebugError(
                "bad_request", "Nothing comes before tick 0, which is the game's start."
            )
        if before is not None:
            self._require_past(before - 1, "Leave out --before to ask about the present.")
        became = None if params.became is None else condition_of(params.expr, params.became)
        is_stuck = core.run_state.is_at_line() or core.diagnosis.since_pump() > STALLED_AFTER
        asked = {"expr": params.expr, "became": became}
        left_out = {"unfinished": tick if is_stuck and tick > last and before is None else None}

        def find(inquiry: Inquiry) -> dict[str, Any]:
            return (
                asked
                | left_out
                | Search(inquiry, params.expr, became, before, self._searched).run()
            )

        exprs, end = [*filter(None, [params.expr, became])], last if before is None else before - 1
        return self._begin(_Asked(request, params, exprs, (0, end), find))

    def _read(self, request: Request, past: ops.PastReading) -> object:
        params = past.asked
        assert params.tick is not None
        self._policy.require_tape(past.op)
        tick = self._tick_meant(params.tick)
        self._require_past(tick, "Leave out --tick to ask about the present.")

        def new_handle(anchor: Anchor) -> str:
            if len(found := self._found_in_the_past) >= MAX_HANDLES:
                found.pop(next(iter(found)), None)
            found[name := self._core.names.handles.name_past(tick)] = anchor
            return name

        work: Callable[[Inquiry], object]
        if isinstance(params, ops.Pick):
            work = functools.partial(pick_in_past, params=params, tick=tick, new_handle=new_handle)
        else:
            if keeps := isinstance(params, ops.Screenshot) and params.overlay is None:
                params = replace(params, overlay=self._core.overlay.exprs)
            work = functools.partial(
                reading.read, params=params, tick=tick, new_handle=new_handle, keeps_overlay=keeps
            )
        return self._begin(
            _Asked(request, params, reading.expressions_of(params), (tick, tick), work)
        )

    def _film(self, request: Request, params: ops.Film) -> object:
        self._policy.require_tape(params.op)
        self._require_past(max(params.ticks), "Ask for no later tick.")
        overlay = self._core.overlay.exprs if params.overlay is None else params.overlay
        work = functools.partial(film, params=params, overlay=overlay)
        ticks = min(params.ticks), max(params.ticks)
        return self._begin(_Asked(request, params, overlay, ticks, work))

    def _profile(self, without_tape: Handler, request: Request, params: ops.Profile) -> object:
        policy, timer = self._policy, self._core.work_timer
        if params.tick is None and policy.describe() is None:
            return without_tape(request, params)
        policy.require_tape(params.op)
        result = overview(timer)
        if params.tick is None and not result["slowest"]:
            return result
        tick = (
            result["slowest"][0]["tick"] if params.tick is None else self._tick_meant(params.tick)
        )
        if tick == 0:
            raise DebugError("bad_request", "Tick 0 is the game's start. Ask about a later one.")
        try:
            self._require_past(tick, "`profile --ticks N` profiles what is to come.")
        except DebugError as error:
            if params.tick is not None:
                raise
            return profiling.unexplained(result, tick, error)
        live = timer.times.copy().at(tick)

        def work(inquiry: Inquiry) -> dict[str, Any]:
            try:
                return profiling.explain(inquiry, result, tick, live)
            except DebugError as error:
                if params.tick is not None:
                    raise
                return profiling.unexplained(result, tick, error)

        return self._begin(_Asked(request, params, [], (tick, tick), work))

    def _begin(self, asked: _Asked) -> object:
        policy, requests, request = self._policy, self._core.requests, asked.request
        for text in asked.exprs:
            self._core.compile(text)
        if policy.recorder.writer.path is None:
            raise DebugError(
                "unmet", "The game has not got as far as its loop. Fix it, and `seek`."
            )
        replays = Replays(self._context, policy.tape_files.scratch(), self._checkpoints)
        if not self._room.acquire(blocking=False):
            message = f"{MAX_QUERIES} replays are under way, which is the limit. Wait for one."
            raise DebugError("busy", message, {"replays": MAX_QUERIES})

        def run() -> None:
            failure = None
            try:
                answer = self._answer(asked, replays)
            except OSError as error:
                failure = DebugError("failed", f"Cannot start a replay: {error}.")
            except Exception as error:
                failure = self._core.faults.as_error(error, "asking about the past")
            self._under_way.discard(replays)
            self._room.release()
            if failure and not isinstance(asked.params, ops.Reading):  # That has its own paths.
                failure = self._live_state.with_paths(failure)
            requests.fail(request, failure) if failure else requests.succeed(request, answer)

        def end_with_request() -> None:
            """It may be cancelled or overdue while its replays say nothing."""
            while request.is_open():
                time.sleep(0.05)
            replays.end()

        request.when_overdue = lambda: DebugError(
            "overrun", "The replay was stopped at its deadline. Allow more time.", {"started": True}
        )
        self._under_way.add(replays)
        start_thread(run)
        start_thread(end_with_request)
        return DEFERRED

    def _answer(self, asked: _Asked, replays: Replays) -> object:
        """Where a checkpoint fails, the answer comes from an earlier one or from the first line."""
        table, failures = self._checkpoints, 0
        spec, live = self._as_of_now(asked)
        with table.borrowed() as checkpoints:
            hooks = self._hooks(asked, checkpoints)

            def attempt() -> object:
                return asked.work(Inquiry(replays, hooks, spec, live, checkpoints, table.own))

            while True:
                try:
                    return attempt()
                except CopyFailedError as failure:
                    table.note_failure(failure)
                    checkpoints.remove(failure.checkpoint)
                    if (failures := failures + 1) == _MOST_FAILURES:
                        checkpoints.clear()
                except DebugError as error:
                    if error.code != "diverged" or not checkpoints or not table.is_run_short():
                        raise
                    checkpoints.clear()
                    try:
                        return attempt()
                    except DebugError:
                        raise error from None

    def _hooks(self, asked: _Asked, checkpoints: list[Checkpoint]) -> Hooks:
        request, (first, last), done = asked.request, asked.ticks, dict[object, int]()
        total = last - max((x.info.tick for x in checkpoints if x.info.tick <= first), default=0)
        progress = Progress(self._core.requests, request, total, asked.params.progress)
        heard, loaded_by = [0], time.monotonic() + SECONDS_TO_LOAD
        request.track(lambda: heard[0] or min(time.monotonic(), loaded_by))

        def note_progress(replay: object, ticks: int) -> None:
            heard[0] += 1
            done[replay] = max(done.get(replay, 0), ticks)
            progress.report(min(sum(done.copy().values()), total))

        consent = functools.partial(self._policy.require_consent, asked.params.allow_side_effects)
        return Hooks(consent, note_progress, self._require_no_thread)

    def _require_no_thread(self, first: int, last: int) -> None:
        """Two replays may both outrun a thread, and so agree on a past that never was."""
        differences = self._policy.tape.differences
        if span := differences.span_of_ended_threads(first, last, self._core.gate.tick):
            what = f"a thread of the game's was alive from tick {span.start} to {span.stop}"
            message = (
                f"That part of the past cannot be had: {what}, and the tape does not show when it "
                f"wrote what. Ask about ticks after {span.stop}, or about a variable that a replay "
                "checks."
            )
            raise DebugError("diverged", message, {"tick": span.start, "what": what})

    def _as_of_now(self, asked: _Asked) -> tuple[QuerySpec, LiveState]:
        policy, ticks = self._policy, asked.ticks[1]
        replayed, changed = policy.tape_files.replayed, []
        names = set().union(*map(names_in, asked.exprs))
        past = {name: x for name, x in self._found_in_the_past.copy().items() if name in names}
        live = self._live_state.read(
            asked.exprs,
            with_values=isinstance(asked.params, ops.Rerun),
            has_handle=any(map(self._core.names.handles.has, names - past.keys())),
        )
        tape = live.recording
        if replayed is not None and (tape is None or ticks > tape.summary.last_tick):
            tape, changed, live = replayed, policy.tape.changed_modules, self._away_from_now(live)
        elif tape is None or (policy.recorder.abort_cause and ticks > tape.summary.last_tick):
            raise DebugError("failed", f"The past cannot be had: {policy.recorder.abort_cause}.")
        elif policy.recorder.abort_cause is not None:  # The game has gone on since.
            live = self._away_from_now(live)
        tape.require_intact()
        allows_effects = asked.params.allow_side_effects or self._context.options.allow_side_effects
        sources = policy.interceptors.files.loaded.copy()
        spec = QuerySpec(tape, sources, changed, allows_effects, self._began_at, live.bindings)
        return spec, live._replace(anchors=live.anchors | past)

    @staticmethod
    def _away_from_now(live: LiveState) -> LiveState:
        """For a tape that does not end where the game is."""
        if name := next(iter(live.anchors), None):
            message = (
                f"The object that is {name} can be followed only from where the recording ends."
            )
            raise DebugError("unsupported", f"{message} Reach it from a variable of the loop.")
        return live._replace(values={})
