"""What a game's own loop calls: `pump`, `advance`, `take_steps`, and its questions about the gate.

The first three are sync points, as a frame hook is. Such a loop goes round while it is paused, and
a tape records that too. In a replay the loop gets the recorded answers, and is held inside these
calls, so that it makes no turn that the tape lacks.
"""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

from ..gate import Gate
from ..profiling.work_timer import WorkTimer
from .pump import Pump
from .tape_hooks import MISSING, Tape
from .tick_events import TickEvents

T = TypeVar("T", bool, int)


class LoopApi:
    """The calls of a loop that gates itself. Only the owning thread may make the first three."""

    def __init__(
        self,
        gate: Gate,
        pump: Pump,
        events: TickEvents,
        timer: WorkTimer,
        serve_until: Callable[[Callable[[], bool]], None],
    ) -> None:
        self._gate = gate
        self._run_state = gate.run_state
        self._pump = pump
        self._events = events
        self._timer = timer
        self._serve_until = serve_until
        self._tape: Tape | None = None
        # Until someone subscribes to the sync points, these go straight to the pump: one more
        # Python call would be a good part of an idle frame's cost.
        self.pump: Callable[[float], None] = pump.pump
        self.advance: Callable[[], bool] = pump.advance
        self.take_steps: Callable[[], int] = pump.take_steps

    def enable_sync_points(self) -> None:
        self.pump, self.advance, self.take_steps = self._pump_once, self._advance, self._take_step

    def use_tape(self, tape: Tape) -> None:
        """From now on, each answer is recorded, or comes from the tape that is replayed."""
        self._tape = tape

    def paused(self) -> bool:
        return self._answer("paused", self._run_state.paused)

    def stepping(self) -> bool:
        return self._answer("stepping", self._gate.step_budget is not None)

    def quit_requested(self) -> bool:
        return self._answer("quit_requested", self._pump.quit_requested)

    def _answer(self, source: str, live: bool) -> bool:
        return live if self._tape is None else self._tape.read(source, lambda: live)

    def _is_sync_point(self) -> bool:
        """Not if the call comes from another thread, or from code that the debugger runs."""
        return not self._events.is_syncing and self._pump.is_for_caller()

    def _is_replaying(self) -> bool:
        return (tape := self._tape) is not None and tape.replaying and not tape.has_ended

    def _pump_once(self, wait: float) -> None:
        if not self._is_sync_point():
            self._pump.pump(wait)
            return
        self._begin_sync(True)
        try:
            is_replaying = self._is_replaying()
            self._pump.pump(0 if is_replaying else wait)
            if is_replaying and not self._gate.gated_by_engine():
                self._serve_until(lambda: not (self._is_replaying() and self._gate.is_closed()))
        finally:  # The game may catch a KeyboardInterrupt, and go on.
            self._end_sync()

    def _begin_sync(self, has_picture: bool) -> None:
        if self._timer.is_in_loops_tick:
            self._timer.end(perf_counter())
        self._events.fire_sync_begin(has_picture)

    def _end_sync(self) -> None:
        self._events.fire_sync_end()
        if self._timer.is_in_loops_tick:
            self._timer.begin_again()

    def _advance(self) -> bool:
        return self._admit("advance", self._pump.advance, bool)

    def _take_step(self) -> int:
        """One at a time, or a seek could not end in the middle of a batch."""
        return self._admit("take_steps", lambda: self._pump.take_steps(1), int)

    def _admit(self, source: str, live: Callable[[], T], kind: type[T]) -> T:
        if not self._is_sync_point():
            return live()
        self._begin_sync(False)
        tape, answer = self._tape, kind()
        try:
            taped = tape.take(source) if tape is not None and self._is_replaying() else MISSING
            if tape is None or taped is MISSING:
                answer = live()
            elif taped:
                self._serve_until(lambda: not tape.replaying or self._pump.advance())
                # If it has left the tape meanwhile, the loop must come round to see the new input.
                answer = kind(tape.replaying)
            return answer
        finally:
            if tape is not None and not tape.has_ended:
                tape.note(source, answer)
            self._end_sync()
