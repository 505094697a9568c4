"""What the operations that run or watch ticks have in common."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple, Protocol

from ..._format.rendering import count
from ..._protocol.errors import DebugError
from ..._protocol.limits import PROGRESS_PERIOD
from ..core import Core
from ..evaluation.expressions import Scope
from ..faults import Faults
from ..gate import Gate, StepBudget
from ..loop.diagnosis import Diagnosis
from ..loop.frame_times import FrameTimes
from ..loop.pump import Pump
from ..loop.tick_events import TickEvents, Watcher
from ..requests.pending import PendingRequests
from ..requests.request import Request
from ..requests.state_waiters import StateWaiters
from ..requests.tasks import WaitFor, Waiting
from ..timeline import Timeline


class TickParts(NamedTuple):
    """What an operation needs of the session to let ticks through and to watch them."""

    gate: Gate
    pump: Pump
    tick_events: TickEvents
    frame_times: FrameTimes
    requests: PendingRequests
    state_waiters: StateWaiters
    diagnosis: Diagnosis
    timeline: Timeline
    faults: Faults

    @classmethod
    def of(cls, core: Core) -> TickParts:
        loop = core.gate, core.pump, core.tick_events, core.frame_times
        waiting = core.requests, core.state_waiters, core.diagnosis
        return cls(*loop, *waiting, core.timeline, core.faults)


@contextlib.contextmanager
def watching(parts: TickParts, request: Request, watcher: Watcher) -> Iterator[None]:
    """Shows every tick to `watcher`. If that raises, it has missed one, and `request` fails."""

    def watch(scope: Scope) -> None:
        try:
            watcher(scope)
        except Exception as error:
            parts.requests.fail(
                request, parts.faults.report(error, f"running `{request.params.op}`")
            )

    parts.tick_events.end.add(watch)
    try:
        yield
    finally:
        parts.tick_events.end.discard(watch)


@contextlib.contextmanager
def holding_gate(parts: TickParts, request: Request, step_budget: StepBudget) -> Iterator[None]:
    """Lets `step_budget`'s ticks through, and no others."""
    try:
        if parts.gate.install(step_budget, request.client):
            parts.timeline.add("pause", "paused to step")
        if step_budget.live():
            parts.frame_times.begin_run(
                parts.gate.frame + (parts.pump.has_slept or parts.gate.run_state.is_at_line())
            )
        parts.state_waiters.notify()
        yield
    finally:
        parts.gate.remove_budget()
        if parts.gate.run_state.paused:
            parts.frame_times.end_run()
        parts.state_waiters.notify()


class Progress:
    """Tells a client that asked for it how many ticks are done, a few times a second."""

    def __init__(
        self, requests: PendingRequests, request: Request, total: int, wanted: bool
    ) -> None:
        self._requests = requests
        self._request = request
        self._total = total
        self._due = monotonic() + PROGRESS_PERIOD if wanted else None

    def is_wanted(self) -> bool:
        return self._due is not None

    def report(self, done: int) -> None:
        if self._due is not None and (now := monotonic()) >= self._due:
            self._due = now + PROGRESS_PERIOD
            self._requests.stream(self._request, {"ticks": done, "of": self._total})


class TickCounter(Protocol):
    """A watcher that wants a number of ticks, and counts those that it has taken."""

    wanted: int
    taken: int


def following_ticks(
    parts: TickParts, request: Request, counter: TickCounter, step: bool, tell_progress: bool
) -> Waiting[str | None]:
    """Waits until `counter` has its ticks, and steps a paused host if `step`. Says why it ended."""
    gate, progress = parts.gate, Progress(parts.requests, request, counter.wanted, tell_progress)
    request.when_overdue = lambda: _overdue(parts, request, counter)
    epoch, drives = gate.epoch, step and gate.run_state.paused
    while (left := counter.wanted - counter.taken) > 0:
        # Someone else's pause may only be the start of stepping, so that is waited out.
        if step and (epoch.ended_by == "break" or (drives and epoch.ended_by == "paused")):
            return epoch.ended_by
        if epoch.ended_by is not None:
            epoch, drives = gate.epoch, False
        if drives and gate.step_budget is None and not parts.requests.deferred_steps:
            with holding_gate(parts, request, step_budget := StepBudget(left, epoch, request)):
                while step_budget.live():
                    progress.report(counter.taken)
                    yield WaitFor.ANY_CHANGE
            drives = epoch.ended_by is not None
        else:
            progress.report(counter.taken)
            yield WaitFor.ANY_CHANGE
    return "count"


def _overdue(parts: TickParts, request: Request, counter: TickCounter) -> DebugError:
    summary = f"It saw {counter.taken:,} of {count(counter.wanted, 'tick')}."
    return parts.diagnosis.overrun(request, f"{summary} {why_no_ticks(parts.gate, counter.taken)}")


def why_no_ticks(gate: Gate, ticks: int) -> str:
    """What to try when a request that needs ticks has run out of time."""
    if not ticks and not gate.sees_ticks() and gate.step_budget is not None:
        return "The loop must take its steps: call advance() or take_steps() after pump()."
    if gate.run_state.paused and gate.step_budget is None:
        return "The host is paused: `resume` or `step` it."
    return "Allow more time."
