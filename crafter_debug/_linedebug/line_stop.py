"""Holds the owning thread in the middle of a tick, and serves requests there."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator
from pathlib import Path
from threading import get_ident
from types import CodeType, FrameType
from typing import Any

from .._core.core import Core
from .._platform import stack_frames
from .._platform.stack_frames import Stack


class LineStop:
    """Stops the game at a line. It remembers which functions make up the game's loop."""

    def __init__(self, core: Core) -> None:
        self._core = core
        #: The functions that were on the stack between two ticks, if that has been seen.
        self._loop: list[CodeType] = []

    def note_loop(self) -> None:
        """Call between ticks. At a line stop it does nothing."""
        if not self._core.names.line_stack:
            self._loop = [frame.f_code for frame in self._core.names.frames()]

    def is_lasting(self, frame: FrameType) -> bool | None:
        """Whether it is on the stack between ticks. None before the first."""
        return frame.f_code in self._loop if self._loop else None

    def is_possible(self) -> bool:
        """Whether the game can stop here: not on another thread, nor in a request's code."""
        core, pump = self._core, self._core.pump
        if pump.owner is None:
            return core.diagnosis.owning_thread() == get_ident() and not core.requests.closed
        return pump.idle_owner_id == get_ident() and not (
            pump.quit_requested or core.requests.closed
        )

    @contextlib.contextmanager
    def paused_at(self, stack: Stack) -> Iterator[None]:
        """Within it, clients' code is no part of the game's run, and game time stands still."""
        core = self._core
        clock = core.engine.clock if core.engine else None
        with contextlib.ExitStack() as undo:
            undo.enter_context(core.work_timer.suspended())
            undo.enter_context(core.pump.inside())
            if clock is not None:
                undo.enter_context(clock.frozen())
            if core.tape is not None:
                undo.enter_context(core.tape.evaluating())
            # Conditions that watch every tick go on meaning what they do between ticks.
            lasting = {x: line for x, line in stack.items() if self.is_lasting(x) is not False}
            undo.enter_context(core.names.stopped_at(stack, lasting))
            yield

    def stop_here(self, stack: Stack, holder: Hashable, stop: dict[str, Any]) -> None:
        """Returns once the game may go on. The place is added to the stop's `message`."""
        core = self._core
        if at := stack_frames.describe(*next(iter(stack.items()))) if stack else stop.get("at"):
            where = f"{Path(at['file']).name}:{at['line']} in {at['function']}"
            stop = stop | {"message": f"{stop['message']} {where}", "at": at}
            stop["lines"] = stack_frames.lines_around(at["file"], at["line"])
        try:
            with self.paused_at(stack):
                core.run_state.stop_at_line(at)
                core.stop(stop, holder, quietly=stop["reason"] in ("line", "entry"))
                if getattr(holder, "has_left", False):  # while we were on our way here
                    core.disconnect(holder)
                core.pump.serve_in_place(core.engine.keep_alive if core.engine else lambda: None)
        finally:
            core.run_state.leave_line()
