"""Where a step over, into or out of a call ends."""

from __future__ import annotations

from collections.abc import Hashable
from types import FrameType
from typing import Any, Literal

from .._core.gate import RunEpoch
from .._platform.code_origin import is_apps, is_apps_own

StepKind = Literal["next", "into", "out"]


class LineStep:
    """A step by lines that is under way. Any other pause or resume cancels it."""

    def __init__(
        self, kind: StepKind, stack: list[FrameType], epoch: RunEpoch, holder: Hashable, reason: str
    ) -> None:
        self.epoch = epoch
        self.holder = holder
        self.reason = reason
        #: The stop at its end, if it is more than a step's.
        self.stop: dict[str, Any] | None = None
        self._kind = kind
        self._from = stack[0] if stack else None
        self._has_returned = False
        #: It ends at the next line of one of these; or of any of the app's, if `everywhere`.
        self._frames = stack[1:] if kind == "out" else stack
        self.everywhere = kind == "into" or not self._frames
        self.codes = frozenset(id(frame.f_code) for frame in stack)

    def ends_at_line(self, frame: FrameType) -> bool:
        if frame is self._from and self._kind == "out":
            return False
        # A pause is better made in a library than never.
        is_meant = is_apps if self.reason == "pause" else is_apps_own
        return frame in self._frames or (self.everywhere and is_meant(frame))

    def ends_at_return(self, frame: FrameType) -> bool:
        """If so, the game stands in the caller, in the middle of the line that called."""
        if frame is not self._from:
            return False
        self._has_returned = True
        if frame.f_back in self._frames:
            return self._kind == "out"
        # A library has called it, and may call the app many times before it returns itself.
        self.everywhere |= self._kind == "next"
        return False

    def note_tick(self) -> None:
        """An engine that calls the app from a loop of its own never returns to it."""
        self.everywhere |= self._has_returned
