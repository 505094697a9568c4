"""What a host's own loop calls, as one object, so that a tape can stand in for it."""

from __future__ import annotations

from collections.abc import Callable

from ..gate import Gate
from .pump import Pump


class LoopApi:
    def __init__(self, gate: Gate, pump: Pump) -> None:
        self.pump: Callable[[float], None] = pump.pump
        self.advance: Callable[[], bool] = pump.advance
        self.take_steps: Callable[[], int] = pump.take_steps
        self.paused: Callable[[], bool] = lambda: gate.run_state.paused
        self.stepping: Callable[[], bool] = lambda: gate.step_budget is not None
        self.quit_requested: Callable[[], bool] = lambda: pump.quit_requested
