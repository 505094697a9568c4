"""Says where the host sits, and why a request ran out of time. Touches nothing of the app's."""

from __future__ import annotations

from pathlib import PurePath
from time import monotonic
from typing import Any

from ..._discovery import vitals
from ..._discovery.vitals import STALLED_AFTER
from ..._format.rendering import count
from ..._platform.stack_frames import app_position
from ..._protocol.errors import DebugError
from ..gate import Gate
from ..requests.request import Request
from .pump import Pump


class Diagnosis:
    """Explains a timeout from the vitals page and the owning thread's stack. Any thread may ask."""

    def __init__(self, gate: Gate, pump: Pump, opener: int) -> None:
        self._gate = gate
        self._pump = pump
        self._opener = opener

    def since_pump(self) -> float:
        return vitals.since_pump(self._gate.run_state.page)

    def owning_thread(self) -> int:
        """Before the first pump, the best guess is the thread that opened the session."""
        owner = self._pump.owner
        return owner.ident or self._opener if owner else self._opener

    def position(self) -> dict[str, Any] | None:
        return app_position(self.owning_thread())

    def lateness(self, request: Request) -> DebugError:
        if request.when_overdue is not None:
            return request.when_overdue()
        if request.started_at is None:
            cause, facts = self._why_not_started(request)
            message = f"The request timed out, and nothing ran. {cause}"
            return DebugError("timeout", message, facts)
        return self.overrun(request, "Its end will be on the timeline: see `log`.")

    def overrun(self, request: Request, detail: str) -> DebugError:
        ran = monotonic() - (request.started_at or 0)
        stall, facts = self.stall() if self.since_pump() > min(ran / 2, STALLED_AFTER) else ("", {})
        message = f"`{request.params.op}` had run for {ran:.1f} s at its deadline. {stall}{detail}"
        data = {**request.so_far(), **facts, "started": True, "ran_for": round(ran, 3)}
        return DebugError("overrun", message, data)

    def stall(self) -> tuple[str, dict[str, Any]]:
        """A sentence on where the host sits instead of pumping, and the same as data."""
        since, at = self.since_pump(), self.position()
        pumped = "has not pumped for" if self._gate.frame else "has never called pump() in its"
        sentence = f"The host {pumped} {since:.1f} s"
        if at:
            sentence += (
                f", and sits at {PurePath(at['file']).name}:{at['line']} in {at['function']}"
            )
        return sentence + ". ", {"since_pump": round(since, 3), "at": at}

    def _why_not_started(self, request: Request) -> tuple[str, dict[str, Any]]:
        waited, since = monotonic() - request.arrived_at, self.since_pump()
        if request.deadline <= request.arrived_at:
            return "Its deadline had passed when the host read it. Allow it more time.", {}
        if since > min(waited / 2, STALLED_AFTER):
            sentence, facts = self.stall()
            return sentence + "See `stack`, or allow more time.", facts
        if self._gate.run_state.is_seeking():
            return "The game is still on its way to another tick. Allow more time.", {}
        if request.params.op == "step" and self._gate.step_budget is not None:
            return "Another step still holds the gate. Wait for it, or end it with `pause`.", {}
        ahead = request.queued_behind
        return f"It was behind {count(ahead, 'queued request')}. Allow more time.", {"ahead": ahead}
