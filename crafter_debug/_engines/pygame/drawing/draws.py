"""The kinds of draw, and how each tells what it has done to one pixel.

None of them reasons about alpha, colour keys, blend modes or the shape of a circle. A draw is
made again on a scratch surface, once over black and once over white, and pygame's result is read.
"""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...._core.drawing.draw_log import Call
from ...._core.drawing.geometry import IDENTITY, Affine, Box

_BACKGROUNDS = ((0, 0, 0, 255), (255, 255, 255, 255))


class Cover(enum.IntEnum):
    """How much of a pixel's earlier colour a draw has replaced."""

    NONE = 0
    SOME = 1
    ALL = 2
    CLEARED = 3  # All of it, and with nothing: the pixel is transparent.


class Kept:
    """A surface's pixels as they are now. They are copied only if the game draws on it later."""

    def __init__(self, surface: Any) -> None:
        self.surface = surface

    def copy_now(self) -> None:
        self.surface = _surface_class().copy(self.surface)


def _surface_class() -> Any:
    return sys.modules["pygame.surface"].Surface


def _scratch(like: Any, size: tuple[int, int]) -> Any:
    cls = _surface_class()
    return cls(size, cls.get_flags(like) & sys.modules["pygame"].SRCALPHA, like)


def _try_over_backgrounds(scratch: Any, at: tuple[int, int], draw: Callable[[], object]) -> Cover:
    before, after = [], []
    for colour in _BACKGROUNDS:
        scratch.set_at(at, colour)
        before.append(scratch.get_at(at))
        draw()
        after.append(scratch.get_at(at))
    if after[0] != after[1]:
        return Cover.NONE if after == before else Cover.SOME
    return Cover.ALL if after[0].a else Cover.CLEARED


@dataclass(slots=True, eq=False)
class Draw:
    """One draw, which replaces all that was in its box.

    A subsurface shares its parent's pixels. So `target` and `source` are never subsurfaces, and all
    coordinates are theirs.
    """

    call: Call
    owner: Callable[[], object]
    target: Any
    #: What it would have drawn on, and the part that clipping has left.
    box: Box
    clip: Box
    #: The surface that its pixels come from, if any, and where they go.
    source: Any = None
    to_target: Affine = IDENTITY
    #: How many draws have come before it in its frame.
    serial: int = 0

    def cover(self, x: int, y: int) -> Cover:
        """For a pixel in its box."""
        return Cover.ALL

    def extent(self) -> Box:
        return self.box


@dataclass(slots=True, eq=False)
class Blit(Draw):
    """One surface, laid over another."""

    image: Kept | None = None
    #: Where the image's top left corner went.
    origin: tuple[int, int] = (0, 0)
    flags: int = 0
    # A game may change these between two blits of one image.
    alpha: int | None = None
    colour_key: Any = None

    def cover(self, x: int, y: int) -> Cover:
        assert self.image is not None
        cls, area = _surface_class(), (x - self.origin[0], y - self.origin[1], 1, 1)
        pixel = cls.copy(cls.subsurface(self.image.surface, area))
        cls.set_alpha(pixel, self.alpha)
        cls.set_colorkey(pixel, self.colour_key)
        scratch = _scratch(self.target, (1, 1))
        return _try_over_backgrounds(
            scratch, (0, 0), lambda: scratch.blit(pixel, (0, 0), None, self.flags)
        )


@dataclass(slots=True, eq=False)
class Figure(Draw):
    """A fill, a shape, a line or text."""

    #: Makes the same call on another surface.
    repeat: Callable[[Any], object] = lambda surface: None
    #: The surface that the game has drawn on, as a part of `target`.
    area: Box = Box(0, 0, 0, 0)  # noqa: RUF009
    #: False if pygame does not tell what the call has drawn on, so that `box` is all of `area`.
    is_measured: bool = True

    def _blank(self) -> Any:
        """Clipping changes which pixels a line has, so all must be as it was."""
        scratch = _scratch(self.target, (int(self.area.width), int(self.area.height)))
        clip = self.clip
        scratch.set_clip((clip.x - self.area.x, clip.y - self.area.y, clip.width, clip.height))
        return scratch

    def cover(self, x: int, y: int) -> Cover:
        scratch, at = self._blank(), (int(x - self.area.x), int(y - self.area.y))
        return _try_over_backgrounds(scratch, at, lambda: self.repeat(scratch))

    def extent(self) -> Box:
        if self.is_measured:
            return self.box
        self.repeat(scratch := _surface_class()(self.area[2:], sys.modules["pygame"].SRCALPHA))
        x, y, width, height = scratch.get_bounding_rect()
        return Box(self.area.x + x, self.area.y + y, width, height)


@dataclass(slots=True, eq=False)
class PixelAccess(Draw):
    """The game has asked for a surface's memory. It has drawn wherever that changes afterwards."""

    before: Any = None
    after: Kept | None = None

    def cover(self, x: int, y: int) -> Cover:
        assert self.after is not None
        get_at = _surface_class().get_at
        is_same = get_at(self.before, (x, y)) == get_at(self.after.surface, (x, y))
        return Cover.NONE if is_same else Cover.ALL
