"""Chooses where the next generation starts: at a checkpoint, or at the game's first line."""

from __future__ import annotations

from ..._protocol import operations as ops
from ..checkpoints.checkpoint import Checkpoint
from ..recording_policy import RecordingPolicy
from ..tape.snapshot import TapeSnapshot
from .messages import KeptBreak

_MOST_TRIED = 2


def starts_for(
    params: ops.Seeking,
    tick: int,
    tape: TapeSnapshot,
    checkpoints: list[Checkpoint],
    breaks: list[KeptBreak],
    policy: RecordingPolicy,
) -> list[Checkpoint]:
    """The checkpoints to try, the nearest first. After them comes the first line."""
    interceptors, following = policy.interceptors, policy.tape
    # The way to tick 0 is the game's start, and a breakpoint may be meant for that.
    if not tick and any(x.params[kind] for x in breaks for kind in ("at", "function", "exception")):
        return []
    if not checkpoints or (not params.hot and _is_edited(tape, policy)):
        return []
    # The new generation's recording begins with the checkpoint's past, so a tape must hold that.
    is_like_tape = following.divergence is None and not interceptors.edited()
    known = tape.summary.segments - (tape.tail is not None)
    last = known if is_like_tape else min(known, policy.recorder.segments)
    fit = [x for x in checkpoints if x.info.tick <= tick and x.info.segments <= last]
    return fit[::-1][:_MOST_TRIED]


def _is_edited(tape: TapeSnapshot, policy: RecordingPolicy) -> bool:
    """Whether the game would load other code or data now than its checkpoints hold."""
    interceptors = policy.interceptors
    if interceptors.files.is_edited(tape.summary.mutations):
        return True
    return interceptors.first_edited_data() is not None
