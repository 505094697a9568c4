"""The handlers of `seek`, `rewind` and `restart`."""

from __future__ import annotations

import threading

from ..._core.handler_table import Handler
from ..._core.requests.request import Request
from ..._core.requests.tasks import DEFERRED
from ..._protocol import operations as ops
from .departure import Departure, SeekParts, target_of

# These are answered at once at other times. During a seek they are meant for the new generation.
_ENDING_A_SEEK = ops.Pause, ops.Resume, ops.Cancel, ops.Seek, ops.Rewind, ops.Restart
_ABOUT_THE_PAST = ops.History, ops.Why, ops.PastReading, ops.Profile, ops.Film
_WAITING_FOR_A_SEEK = ops.Speed, ops.Mark, *_ABOUT_THE_PAST


class SeekService:
    """Begins a `Departure` for each seek, and gives it the requests that come meanwhile."""

    def __init__(self, parts: SeekParts) -> None:
        self._parts = parts
        self._core = core = parts.runtime.core
        self._lock = threading.RLock()  # held while a seek begins
        self._departure: Departure | None = None
        core.handlers.add(self._seek, ops.Seek, ops.Rewind, ops.Restart)
        core.handlers.wrap(self._unless_seeking, *_ENDING_A_SEEK, *_WAITING_FOR_A_SEEK)
        parts.runtime.driver.asked_to_end.add(self.abandon)

    def _unless_seeking(self, handler: Handler) -> Handler:
        def run(request: Request, params: ops.Params) -> object:
            return DEFERRED if self._hold(request) else handler(request, params)

        return run

    def _hold(self, request: Request) -> bool:
        departure, ends_it = self._departure, isinstance(request.params, _ENDING_A_SEEK)
        return departure is not None and departure.hold(request, ends_the_seek=ends_it)

    def _seek(self, request: Request, params: ops.Seeking) -> object:
        policy = self._parts.policy
        with self._lock:
            if not self._hold(request):
                policy.require_tape(params.op)
                target_of(params, self._core.gate.tick, policy)
                policy.tape_files.scratch()
                departure = Departure(self._parts, request, params)
                departure.start()
                self._departure = departure
        return DEFERRED

    def abandon(self, cause: str = "The game has ended.") -> None:
        """Give up the seek that is under way, if it is not too late. Any thread may call it."""
        if self._departure is not None:
            self._departure.abandon(cause)
