"""What the operations that follow ticks have in common."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from time import monotonic

from ..._protocol.limits import PROGRESS_PERIOD
from ..core import Core
from ..evaluation.expressions import Scope
from ..gate import StepBudget
from ..loop.tick_events import Watcher
from ..requests.request import Request


@contextlib.contextmanager
def watching(core: Core, request: Request, watcher: Watcher) -> Iterator[None]:
    """Shows every tick to `watcher`. If that raises, it has missed one, and `request` fails."""

    def watch(scope: Scope) -> None:
        try:
            watcher(scope)
        except Exception as error:
            core.requests.fail(request, core.faults.report(error, f"running `{request.params.op}`"))

    core.tick_events.end.add(watch)
    try:
        yield
    finally:
        core.tick_events.end.discard(watch)


@contextlib.contextmanager
def holding_gate(core: Core, request: Request, step_budget: StepBudget) -> Iterator[None]:
    """Lets `step_budget`'s ticks through, and no others."""
    try:
        if core.gate.install(step_budget, request.client):
            core.timeline.add("pause", "paused to step")
        if step_budget.live():
            core.frame_times.begin_run(
                core.gate.frame + (core.pump.has_slept or core.run_state.is_at_line())
            )
        core.state_waiters.notify()
        yield
    finally:
        core.gate.remove_budget()
        if core.run_state.paused:
            core.frame_times.end_run()
        core.state_waiters.notify()


class Progress:
    """Tells a client that asked for it how many ticks are done, a few times a second."""

    def __init__(self, core: Core, request: Request, total: int, wanted: bool) -> None:
        self._core = core
        self._request = request
        self._total = total
        self._due = monotonic() + PROGRESS_PERIOD if wanted else None

    def is_wanted(self) -> bool:
        return self._due is not None

    def report(self, done: int) -> None:
        if self._due is not None and (now := monotonic()) >= self._due:
            self._due = now + PROGRESS_PERIOD
            self._core.requests.stream(self._request, {"ticks": done, "of": self._total})


def why_no_ticks(core: Core, ticks: int) -> str:
    """What to try when a request that needs ticks has run out of time."""
    if not ticks and not core.gate.sees_ticks() and core.gate.step_budget is not None:
        return "The loop must take its steps: call advance() or take_steps() after pump()."
    if core.run_state.paused and core.gate.step_budget is None:
        return "The host is paused: `resume` or `step` it."
    return "Allow more time."
