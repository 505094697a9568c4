"""Says how the host is doing, and why a request ran out of time. Touches nothing of the app's."""

from __future__ import annotations

from pathlib import PurePath
from time import monotonic, perf_counter
from typing import Any

from .._protocol.errors import DebugError
from .._protocol.rendering import count
from .frames import app_position
from .gate import Gate
from .pump import Pump
from .request import Request

STALLED_AFTER = 1.0


class Diagnosis:
    def __init__(self, gate: Gate, pump: Pump, opener: int) -> None:
        self._gate = gate
        self._pump = pump
        self._opener = opener
        self._opened_at = perf_counter()

    def uptime(self) -> float:
        return perf_counter() - self._opened_at

    def since_pump(self) -> float:
        """Seconds since the pump last served requests, or since the session opened."""
        pump = self._pump
        if pump.waiting:
            return 0.0
        last = max(pump.starts[-1], pump.woke_at) if pump.starts else self._opened_at
        return perf_counter() - last

    def state(self) -> str:
        if not self._gate.frame:
            return "starting"
        if self.since_pump() > STALLED_AFTER:
            return "stalled"
        return "paused" if self._gate.paused else "running"

    def owning_thread(self) -> int:
        """Before the first pump, the best guess is the thread that opened the session."""
        owner = self._pump.owner
        return owner.ident or self._opener if owner else self._opener

    def position(self) -> dict[str, Any] | None:
        return app_position(self.owning_thread())

    def fps(self) -> float:
        """Over the last second, or the last two frames if they took longer."""
        starts, now = list(self._pump.starts), perf_counter()
        recent = [start for start in starts if now - start <= 1.0]
        recent = recent if len(recent) > 1 else starts[-2:]
        if len(recent) < 2 or self.since_pump() > STALLED_AFTER:
            return 0.0
        return round((len(recent) - 1) / max(recent[-1] - recent[0], 1e-9), 1)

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
        if request.params.op == "step" and self._gate.grant is not None:
            return "Another step still holds the gate. Wait for it, or end it with `pause`.", {}
        ahead = request.queued_behind
        return f"It was behind {count(ahead, 'queued request')}. Allow more time.", {"ahead": ahead}
