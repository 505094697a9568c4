"""The break that pauses after a slow tick."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ..._format.profiles import caveat_text, duration
from ..._protocol.operations import AddBreak
from ..gate import EVERYONE
from .work_timer import WorkTimer


@dataclass(eq=False)
class SlowBreak:
    """A break that fires after each tick whose work took longer than `params.slow` ms."""

    params: AddBreak
    holder: Hashable
    timer: WorkTimer
    #: The timer's count of ticks when it last looked.
    seen: int
    id: int = 0
    hits: int = 0

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": "slow",
            "expr": f"{self.params.slow:g} ms",
            "hit_count": self.hits,
            "error_count": 0,
            "error": None,
            "owned": self.holder is not EVERYONE,
        }

    def test(self) -> dict[str, Any] | None:
        """The stop, if a tick has ended since the last test and was too slow."""
        timer = self.timer
        if self.seen == timer.ended or timer.was_profiled:
            self.seen = timer.ended
            return None
        self.seen, time = timer.ended, timer.last().describe()
        assert self.params.slow is not None
        if time["ms"] <= self.params.slow:
            return None
        self.hits += 1
        message = f"break {self.id}: tick {time['tick']} took {duration(time['ms'])}"
        if remark := caveat_text(time):
            message += f" ({remark})"
        return {"reason": "break", "message": message, "id": self.id, "ms": time["ms"]}
