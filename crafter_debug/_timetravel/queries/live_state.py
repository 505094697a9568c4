"""Asks the live game what a query's expressions mean and are now, for a replay to be held to."""

from __future__ import annotations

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
from ..._protocol.errors import DebugError
from ..._protocol.escapes import to_wire
from ..recorder import Recorder
from ..tape.snapshot import TapeSnapshot
from .replay_queries import value_to_compare

_SECONDS_FOR_A_PUMP = 2.0


class LiveState(NamedTuple):
    """The live game and its recording at one moment."""

    #: None if nothing could be written.
    recording: TapeSnapshot | None
    #: Both are left out where the game is stuck, and the values also in the middle of a tick.
    bindings: Bindings | None = None
    values: dict[str, Any] = {}  # noqa: RUF012


class _ReadLiveState(ops.Params):
    op = "get"
    lane = ops.Lane.PUMP

    exprs: list[str]
    #: Where the handler puts its answer.
    found: list[LiveState]


class LiveStateReader:
    """Reads a `LiveState` through the pump, for a thread that may not touch the game."""

    def __init__(self, core: Core, recorder: Recorder) -> None:
        self._core = core
        self._recorder = recorder
        core.handlers.add(self._read_in_pump, _ReadLiveState)

    def read(self, exprs: list[str]) -> LiveState:
        """Not on the owning thread, which it waits for."""
        core, params, inbox = self._core, _ReadLiveState(exprs, []), Inbox()
        if core.diagnosis.since_pump() <= STALLED_AFTER:
            now = monotonic()
            deadline = now + _SECONDS_FOR_A_PUMP
            request = Request(None, None, params, inbox, core.gate.epoch, now, deadline, None)
            core.requests.admit(request, queue=True)
            core.deadline_timer.expect(deadline)
            inbox.wait(10 * _SECONDS_FOR_A_PUMP)
        return params.found[0] if params.found else self._recording()

    def _recording(self) -> LiveState:
        return LiveState(self._recorder.snapshot(with_open_tick=False))

    def _read_in_pump(self, request: Request, params: _ReadLiveState) -> None:
        core = self._core
        bindings: Bindings = {}
        values = {}
        with core.names.in_stack_frame(None) if core.names.line_stack else contextlib.nullcontext():
            for text in params.exprs:
                with contextlib.suppress(DebugError):
                    value = core.scope(bindings).run(core.compile(text).code)
                    # What the engine says of its devices is no part of the game's state.
                    asks_engine = any(f"{package}." in text for package in RECORDED_PACKAGES)
                    if not core.run_state.is_at_line() and not asks_engine:
                        values[text] = to_wire(value_to_compare(value))
        params.found.append(self._recording()._replace(bindings=bindings, values=values))
