"""The draws of one frame, and the ways from a surface to the window and back."""

from __future__ import annotations

import bisect
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...._core.drawing.draw_log import Hit
from ...._core.drawing.geometry import IDENTITY, Affine, Point
from .draws import Blit, Cover, Draw, Kept

_MOST_SURFACES = 24  # between a draw and the window
_MOST_USES = 8  # of one surface, among which its way to the window is looked for


def _serial(draw: Draw) -> int:
    return draw.serial


class Frame:
    """The draws of one frame, in their order."""

    def __init__(self) -> None:
        self.draws: list[Draw] = []
        #: Our own error, if one has kept a draw from being noted.
        self.fault: str | None = None
        # All by a surface's id. The draws keep their surfaces alive.
        self._onto: defaultdict[int, list[Draw]] = defaultdict(list)
        self._from: defaultdict[int, list[Draw]] = defaultdict(list)
        self._kept: defaultdict[int, dict[int, Kept]] = defaultdict(dict)

    def add(self, draw: Draw) -> None:
        draw.serial = len(self.draws)
        self.draws.append(draw)
        self._onto[id(draw.target)].append(draw)
        if draw.source is not None:
            self._from[id(draw.source)].append(draw)

    def keep(self, surface: Any, root: Any) -> Kept:
        """`root` is the surface that owns its pixels."""
        kept = self._kept[id(root)]
        return kept.get(id(surface)) or kept.setdefault(id(surface), Kept(surface))

    def before_change(self, root: Any) -> None:
        for kept in self._kept.pop(id(root), {}).values():
            kept.copy_now()

    def onto(self, surface: Any, before: float = math.inf) -> list[Draw]:
        draws = self._onto.get(id(surface), [])
        return draws[: bisect.bisect_left(draws, before, key=_serial)]

    # From the window to a draw

    def hits(self, window: Any, x: int, y: int) -> Iterator[Hit]:
        """The topmost first."""
        return (hit for hit in self._hits(window, (x + 0.5, y + 0.5), math.inf, 0) if hit)

    def _hits(self, surface: Any, point: Point, before: float, depth: int) -> Iterator[Hit | None]:
        """In `surface`'s coordinates. None comes last where a draw has made the pixel clear."""
        x, y, is_covered = math.floor(point[0]), math.floor(point[1]), False
        for draw in reversed(self.onto(surface, before)):
            if not (draw.box.has(x, y) and draw.clip.has(x, y) and (cover := draw.cover(x, y))):
                continue
            if cover is Cover.CLEARED and depth:
                yield None
                return
            for hit in self._hits_of(draw, point, depth):
                is_opaque = hit.is_opaque and cover >= Cover.ALL
                yield hit._replace(is_hidden=hit.is_hidden or is_covered, is_opaque=is_opaque)
            is_covered |= cover >= Cover.ALL
            if not isinstance(draw, Blit) and draw.source is not None:
                return  # A transform has left nothing of the surface that was there.

    def _hits_of(self, draw: Draw, point: Point, depth: int) -> Iterator[Hit]:
        """The draws on its source, and then itself if older pixels of that source show."""
        own = Hit(draw.call, draw.extent(), draw.owner, is_opaque=True)
        is_whole = False
        if draw.source is not None and depth < _MOST_SURFACES:
            at = draw.to_target.inverse().point(*point)
            for hit in self._hits(draw.source, at, draw.serial, depth + 1):
                is_whole |= hit is None or hit.is_opaque
                if hit is not None:
                    is_ownerless = hit.owner() is None and _is_an_image(draw)
                    yield hit._replace(
                        box=draw.to_target.box(hit.box),
                        owner=draw.owner if is_ownerless else hit.owner,
                        through=(*hit.through, draw.call),
                        is_opaque=is_whole,
                    )
        # For an image that was only turned or scaled, the blit that places it is the draw.
        if not is_whole and (draw.source is None or isinstance(draw, Blit) or not depth):
            yield own

    # From a draw to the window

    def to_window(self, window: Any, draw: Draw, depth: int = 0) -> Affine | None:
        """From its target. If that is shown twice, as in a minimap, the way to the larger."""
        if draw.target is window:
            return IDENTITY
        uses = self._from.get(id(draw.target), [])
        first = bisect.bisect_right(uses, draw.serial, key=_serial)
        ways = []
        for use in uses[first : first + (_MOST_USES if depth < 3 else depth < _MOST_SURFACES)]:
            if (rest := self.to_window(window, use, depth + 1)) is not None:
                is_shown = use.box.touches(use.to_target.box(draw.box))
                ways.append((is_shown, use.to_target.then(rest)))
        return max(ways, key=lambda x: (x[0], abs(x[1].determinant())))[1] if ways else None


def _is_an_image(draw: Draw) -> bool:
    """Whether its source is one object's image, and not a canvas that holds the whole scene."""
    return draw.box.width * draw.box.height < draw.clip.width * draw.clip.height / 2
