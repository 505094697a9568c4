"""Passes a game's own calls to the pump and the gate through a tape.

Such a loop goes round while paused, and that is recorded too. When it follows a tape it gets the
recorded answers, and is held inside these calls, so that it makes no turn that the tape lacks.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from .._core.core import Core
from .._core.loop.tape_hooks import MISSING
from .._session.frame_driver import FrameDriver
from .recorder import Recorder

T = TypeVar("T", bool, int)


def install(core: Core, driver: FrameDriver, recorder: Recorder) -> None:
    gate, pump, loop_api = core.gate, core.pump, core.loop_api

    def is_a_stop() -> bool:
        return not recorder.has_ended and not recorder.is_at_sync_point and pump.is_for_caller()

    def taped_pump(wait: float) -> None:
        if not is_a_stop():
            pump.pump(wait)
            return
        recorder.begin_sync()
        pump.pump(0 if recorder.replaying else wait)
        if not gate.gated_by_engine():
            driver.serve_until(lambda: not (recorder.replaying and gate.is_closed()))
        recorder.end_sync()

    def admit(source: str, live: Callable[[], T], kind: type[T]) -> T:
        if not is_a_stop():
            return live()
        recorder.begin_sync(picture=False)
        answer = recorder.take(source) if recorder.replaying else MISSING
        if answer is MISSING:
            answer = live()
        elif answer:
            driver.serve_until(lambda: not recorder.replaying or pump.advance())
            # If it has left the tape meanwhile, the loop must come round to see the new input.
            answer = kind(recorder.replaying)
        recorder.note(source, answer)
        recorder.end_sync()
        return kind(answer)

    def taped(source: str, live: Callable[[], bool]) -> Callable[[], bool]:
        return lambda: recorder.read(source, live)

    loop_api.pump = taped_pump
    loop_api.advance = lambda: admit("advance", pump.advance, bool)
    # One at a time, or a seek could not end in the middle of a batch.
    loop_api.take_steps = lambda: admit("take_steps", lambda: pump.take_steps(1), int)
    loop_api.paused = taped("paused", loop_api.paused)
    loop_api.stepping = taped("stepping", loop_api.stepping)
    loop_api.quit_requested = taped("quit_requested", loop_api.quit_requested)
