"""Asks the live game what a query's expressions mean and are now, for a replay to be held to."""

from __future__ import annotations

import ast
import contextlib
from time import monotonic
from typing import Any, NamedTuple

from ..._core.core import Core
from ..._core.evaluation.bindings import Bindings
from ..._core.requests.inbox import Inbox
from ..._core.requests.request import Request
from ..._discovery.vitals import STALLED_AFTER
from ..._engines.registry import RECORDED_PACKAGES
from ..._protocol import operations as ops
from ..._protocol import syntax
from ..._protocol.errors import DebugError
from ..._protocol.limits import DEFAULT_TIMEOUT
from ..._values.shapes import full_name
from ..interceptors import Interceptors
from ..object_paths import of_line
from ..tape.snapshot import TapeSnapshot
from .objects import Anchor, Routes, has_identity
from .replay_query import value_to_compare

_SECONDS_FOR_A_PUMP = 2.0
_SECONDS_TO_READ = 20.0


class LiveState(NamedTuple):
    """The live game and its recording at one moment."""

    #: None if nothing could be written.
    recording: TapeSnapshot | None
    #: The rest is left out where the game is stuck, and the values also in the middle of a tick.
    bindings: Bindings | None = None
    values: dict[str, Any] = {}  # noqa: RUF012
    #: By name: the handles, and the local variables that exist only at this crash or line stop.
    anchors: dict[str, Anchor] = {}  # noqa: RUF012
    #: The names of all such variables, whether they hold an object or a plain value.
    passing: list[str] = []  # noqa: RUF012
    #: Whether each expression could be evaluated, so that its names are bound.
    is_bound: bool = False
    #: At a line stop: the recording with the tick that is under way.
    with_open_tick: TapeSnapshot | None = None


class _ReadLiveState(ops.Params):
    op = "get"
    lane = ops.Lane.PUMP

    exprs: list[str]
    with_values: bool
    #: Where the handler puts its answer.
    found: list[LiveState]


class _SuggestPaths(ops.Params):
    op = "get"
    lane = ops.Lane.PUMP

    #: The handler adds the first again, with the paths that it suggests.
    errors: list[DebugError]


def names_in(text: str) -> set[str]:
    try:
        return {x.id for x in ast.walk(syntax.parse(text.strip())) if isinstance(x, ast.Name)}
    except SyntaxError:  # It is a watch's name.
        return set()


def can_be_compared(text: str) -> bool:
    """What the engine says of its devices is no part of the game's state."""
    return not any(f"{package}." in text for package in RECORDED_PACKAGES)


class LiveStateReader:
    """Reads a `LiveState` through the pump, for a thread that may not touch the game."""

    def __init__(self, core: Core, interceptors: Interceptors) -> None:
        self._core = core
        self._interceptors = interceptors
        self._tape = interceptors.tape
        self._recorder = interceptors.tape.recorder
        self._routes = Routes(core, interceptors)
        core.handlers.add(self._read_in_pump, _ReadLiveState)
        core.handlers.add(self._suggest_in_pump, _SuggestPaths)

    def read(self, exprs: list[str], *, with_values: bool, has_handle: bool) -> LiveState:
        """Not on the owning thread, which it waits for.

        Only the game knows what a handle means, or a name at a line stop or a crash. Other names
        do without it if it is stuck.
        """
        params, state = _ReadLiveState(exprs, with_values, []), self._core.run_state
        if has_handle or (exprs and (state.is_at_line() or state.has_ended())):
            self._run_in_pump(params, DEFAULT_TIMEOUT / 2)
            if not params.found:
                message = "The game is busy or stuck, so it cannot say which object that is."
                advice = (
                    "Ask again once it answers, or reach the object from a variable of the loop."
                )
                raise DebugError("busy", f"{message} {advice}")
        elif (exprs or with_values) and not self._is_stuck():
            self._run_in_pump(params, _SECONDS_FOR_A_PUMP)
        return params.found[0] if params.found else self._recording()

    def _is_stuck(self) -> bool:
        return self._core.diagnosis.since_pump() > STALLED_AFTER

    def with_paths(self, error: DebugError) -> DebugError:
        """For an unknown name, with the paths that reach it now. Not on the owning thread."""
        params = _SuggestPaths([error])
        if error.code == "not_found" and not self._is_stuck():
            self._run_in_pump(params, _SECONDS_FOR_A_PUMP)
        return params.errors[-1]

    def _run_in_pump(self, params: ops.Params, seconds: float) -> None:
        core, inbox, now = self._core, Inbox(), monotonic()
        request = Request(None, None, params, inbox, core.gate.epoch, now, now + seconds, None)
        core.requests.admit(request, queue=True)
        core.deadline_timer.expect(request.deadline)
        inbox.wait(seconds + 2 * _SECONDS_TO_READ)

    def _suggest_in_pump(self, request: Request, params: _SuggestPaths) -> None:
        params.errors.append(self._core.scope().with_paths(params.errors[0]))

    def _recording(self) -> LiveState:
        return LiveState(self._recorder.snapshot(with_open_tick=False))

    def _read_in_pump(self, request: Request, params: _ReadLiveState) -> None:
        request.limit(monotonic() + _SECONDS_TO_READ, None)  # The first deadline was for its start.
        core, is_at_line = self._core, self._core.run_state.is_at_line()
        bindings: Bindings = {}
        values, evaluated = {}, 0
        names = sorted(set().union(*map(names_in, params.exprs)))
        with core.names.in_stack_frame(None) if core.names.line_stack else contextlib.nullcontext():
            # Evaluating only the names binds them too, and calls nothing.
            for text in params.exprs if params.with_values else names:
                with contextlib.suppress(DebugError), self._interceptors.refusing_changes():
                    value = core.scope(bindings).run(core.compile(text).code)
                    evaluated += 1
                    if params.with_values and not is_at_line and can_be_compared(text):
                        values[text] = value_to_compare(value)
            passing = [name for name in names if self._is_passing(name)]
            anchors = {x: anchor for x in names if (anchor := self._anchor(x, x in passing))}
        open_tick = self._recorder.snapshot(with_open_tick=True) if anchors and is_at_line else None
        facts = bindings, values, anchors, passing, evaluated == len(params.exprs), open_tick
        params.found.append(LiveState(self._recording().recording, *facts))

    def _is_passing(self, name: str) -> bool:
        """Whether it is a local variable of a call that was not there at the last sync point."""
        names, loop = self._core.names, self._tape.loop()
        if loop is None or not (names.line_stack or names.pinned):
            return False
        return (frame := names.frame_of(name)) is not None and frame.f_code not in loop

    def _anchor(self, name: str, is_passing: bool) -> Anchor | None:
        names = self._core.names
        try:
            value = names.read(name, names.frames) if is_passing else names.handles.read(name)
        except (KeyError, DebugError):
            return None
        if is_passing and not has_identity(value):
            return None
        kind, stack = full_name(type(value)), names.line_stack
        if not stack and not is_passing:
            return Anchor(kind, self._routes.to(value))
        with self._routes.from_the_loop(stack or names.pinned):
            route = self._routes.to(value)
        line = of_line(*next(iter(stack.items()))) if stack else None
        return Anchor(kind, route, None, line, name if is_passing else None)
