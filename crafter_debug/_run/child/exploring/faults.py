"""Describes a crash or a hang by its place in the game's own code."""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from time import sleep
from types import FrameType

from ...._core.user_code import failure_of
from ...._platform import stack_frames
from ...._platform.code_origin import outward
from ...._values.shapes import class_name
from ...trial_messages import Fault

_SAMPLES = 12
_SECONDS_BETWEEN_SAMPLES = 0.007


def crash(error: BaseException, is_own: Callable[[str], bool]) -> Fault:
    stack, message = stack_frames.of_traceback(error), failure_of(error).message
    frame = next((x for x in stack if is_own(x.f_code.co_filename)), None)
    if frame is None:
        return Fault("crash", message, ("crash", class_name(type(error))))
    code, line = frame.f_code, stack[frame]
    # Endless recursion runs out on whichever of its lines.
    place = () if isinstance(error, RecursionError) else (code.co_filename, str(line))
    cause = ("crash", class_name(type(error)), *place)
    return Fault("crash", message, cause, code.co_filename, line)


def hang(thread: int, is_own: Callable[[str], bool], seconds: float) -> Fault:
    """For another thread. It is in the innermost call that does not return, and in its loop."""
    stacks = []
    for _ in range(_SAMPLES):
        frames = outward(sys._current_frames().get(thread))
        stacks.append({x: x.f_lasti for x in frames if is_own(x.f_code.co_filename)})
        sleep(_SECONDS_BETWEEN_SAMPLES)
    frame = next((x for x in stacks[0] if all(x in stack for stack in stacks)), None)
    if frame is None:
        return Fault("hang", f"The game draws no frame for {seconds:g} s", ("hang",))
    code, line = frame.f_code, _line_of_loop(frame, [stack[frame] for stack in stacks])
    message = f"{code.co_qualname} draws no frame for {seconds:g} s"
    cause = ("hang", code.co_filename, code.co_qualname)
    return Fault("hang", message, cause, code.co_filename, line)


def _line_of_loop(frame: FrameType, seen_at: list[int]) -> int:
    """The first line of the innermost loop around those instructions, if they are in one."""
    steps = [*dis.get_instructions(frame.f_code)]
    jumps = (x for x in steps if "JUMP_BACKWARD" in x.opname)
    loops = [
        (x.argval, x.offset) for x in jumps if x.argval <= min(seen_at) <= max(seen_at) <= x.offset
    ]
    start, end = max(loops, default=(seen_at[0], seen_at[0]))
    lines = (line for first, last, line in frame.f_code.co_lines() if first <= end and last > start)
    return min(filter(None, lines), default=frame.f_lineno)
