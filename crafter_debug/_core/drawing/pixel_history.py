"""Gathers what was drawn on one pixel, frame by frame."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any

from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_DRAWS
from ..._values.shapes import name_of_type
from ..gate import Gate
from .draw_log import DrawLog, Hit
from .frames import DrawnFrames, Follower

_NO_LOG = "`pick` follows the draws of pygame and arcade, in a game under `run`."


class PixelHistory(Follower):
    """The draws that make up one pixel: those of the last frame that covered it, and of later ones.

    Most games cover each pixel on each frame. Some draw only what has changed.
    """

    def __init__(self, gate: Gate, x: int, y: int) -> None:
        self._gate = gate
        self._x, self._y = x, y
        #: The topmost first, each with its tick, and its owner's type.
        self._hits: list[tuple[Hit, int, str | None]] = []
        self._caveat: str | None = None
        #: Whether no earlier draw can show.
        self.is_complete = False

    def begin(self, log: DrawLog) -> None:
        log.watch(self._x, self._y)

    def end_frame(self, log: DrawLog) -> None:
        if log.obstacle() is not None:
            return
        hits = [*islice(log.hits(self._x, self._y), MAX_DRAWS)]
        self._caveat = log.caveat()
        if any(hit.is_opaque for hit in hits) or self._caveat is not None:
            self._hits, self.is_complete = [], True
        for hit in reversed(hits):
            owner = hit.owner()
            kind = None if owner is None else name_of_type(owner)
            self._hits.insert(0, (hit, self._gate.tick, kind))
        del self._hits[MAX_DRAWS:]

    def require_possible(self, frames: DrawnFrames, size: tuple[int, int] | None) -> None:
        if (obstacle := _NO_LOG if frames.log is None else frames.log.obstacle()) is not None:
            raise DebugError("unsupported", obstacle)
        if size is not None and not (self._x < size[0] and self._y < size[1]):
            raise DebugError(
                "bad_request",
                f"The pixel {self._x}, {self._y} is outside the {size[0]}x{size[1]} picture. "
                "Count from 0, 0 at the top left of a screenshot that is not scaled.",
            )

    def owners(self) -> list[object]:
        return [owner for hit, _, _ in self._hits if (owner := hit.owner()) is not None]

    def result(self, since: int, describe: Callable[[object], dict[str, Any]]) -> dict[str, Any]:
        """`since` is the first tick that was followed. `describe` gives an owner's fields."""
        draws = [
            {
                **hit.call.describe(),
                "rect": [round(part) for part in hit.box],
                "type": kind,
                "handle": None,
                "value": None,
                **({} if (owner := hit.owner()) is None else describe(owner)),
                "tick": tick,
                "hidden": hit.is_hidden,
                "through": [call.describe() for call in hit.through],
            }
            for hit, tick, kind in self._hits
        ]
        return {
            "tick": self._gate.tick,
            "draws": draws,
            "not_before": None if self.is_complete or not since else since,
            "caveat": self._caveat,
        }
