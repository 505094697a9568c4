"""What the core needs to know of an engine's draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple, Protocol

from ..._platform import stack_frames
from ..._platform.code_origin import is_apps_own
from ..pixels import Pixels
from .geometry import Affine, Box, Point


class Call(NamedTuple):
    """A call of one of the engine's functions, and the game's line that led to it."""

    #: As in `blit` or `draw.circle`.
    name: str
    code: CodeType | None = None
    line: int = 0

    @classmethod
    def under(cls, name: str, frame: FrameType | None) -> Call:
        while frame is not None and not is_apps_own(frame):
            frame = frame.f_back
        return cls(name) if frame is None else cls(name, frame.f_code, frame.f_lineno)

    def describe(self) -> dict[str, Any]:
        if self.code is None:
            return {"call": self.name, **dict.fromkeys(("file", "line", "function", "source"))}
        return {"call": self.name, **stack_frames.describe_line(self.code, self.line)}


class Hit(NamedTuple):
    """A draw that has reached one pixel of the picture."""

    call: Call
    #: All that it drew, in the picture's pixels.
    box: Box
    #: Gives the object that it drew, or None.
    owner: Callable[[], object]
    #: The calls that took it from its own surface to the picture, the first first.
    through: tuple[Call, ...] = ()
    #: Whether a later draw has covered it there.
    is_hidden: bool = False
    #: Whether nothing from before this frame shows through it.
    is_opaque: bool = False


class Camera(NamedTuple):
    """The map from an object's coordinates to the picture's."""

    to_picture: Affine
    #: True if it is the camera of other objects, or none at all, and may not be this one's.
    is_guess: bool = False


class DrawLog(Protocol):
    """The draws of the last frame. The engine's functions are wrapped until it is closed."""

    def end_frame(self) -> None:
        """The draws since the last call are now the last frame."""

    def close(self) -> None: ...

    def obstacle(self) -> str | None:
        """Why this game's draws cannot be followed, if they cannot."""

    def watch(self, x: int, y: int) -> None:
        """That pixel will be asked about."""

    def hits(self, x: int, y: int) -> Iterator[Hit]:
        """The topmost first. Ask only right after `end_frame`."""

    def caveat(self) -> str | None:
        """A sentence about what `hits` leaves out."""

    def camera(self, owner: object) -> Camera:
        """`owner` may be None, or an object that was not drawn."""

    def boxes(self, owner: object) -> list[Box]:
        """Where it was drawn, in the picture's pixels."""

    def hit_box(self, value: object) -> list[Point] | None:
        """In the game's coordinates, if it is a sprite that has one besides its rects."""

    def owners(self) -> Iterator[object]:
        """The objects that were drawn."""

    def show(self, layer: Pixels | None) -> bool:
        """Put that over the picture in the window, from now on. False if that cannot be done."""
