"""Answers the requests that wait for the game to stop or start. None of it needs the pump."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_ACTIVE_PER_OP
from ..faults import Faults
from .pending import PendingRequests
from .request import Request


class StateWaiters:
    """The requests that wait for a change of the run state or of the breaks.

    Any thread may call any method. Each use of `_waiting` is one dict operation.
    """

    def __init__(self, requests: PendingRequests, faults: Faults) -> None:
        self._faults = faults
        self._requests = requests
        self._waiting: dict[Request, Callable[[], bool]] = {}
        self.count = 0

    def answer_when(
        self, request: Request, is_due: Callable[[], bool], result: Callable[[], Any]
    ) -> None:
        """At its deadline it is answered too, with `result` as it is then."""
        self._answer()
        if len(self._waiting) >= MAX_ACTIVE_PER_OP:
            raise DebugError(
                "busy", f"{MAX_ACTIVE_PER_OP} requests wait for a stop, which is the limit."
            )
        request.result_at_deadline = result
        self._waiting[request] = is_due
        self._answer()

    def notify(self) -> None:
        self.count += 1
        if self._waiting:
            self._answer()

    def _answer(self) -> None:
        for request, is_due in self._waiting.copy().items():
            try:
                if request.is_open() and request.result_at_deadline is not None and is_due():
                    self._requests.succeed(request, request.result_at_deadline())
            except Exception as error:
                self._requests.fail(request, self._faults.report(error, "reporting a stop"))
            if not request.is_open():
                self._waiting.pop(request, None)
