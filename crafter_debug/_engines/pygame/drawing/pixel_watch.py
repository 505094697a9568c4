"""Notices a change to a pixel of the window that no drawing call has made."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...._core.drawing.draw_log import Call
from ...._core.drawing.geometry import Box
from .draws import Draw
from .frame import Frame

_UNKNOWN = Call("pixels")


class PixelWatch:
    """The pixels that are asked about, which are read before and after each draw.

    A game may write to the window's memory, by numpy say. Such a change counts as a draw too.
    """

    def __init__(self, window: Callable[[], Any]) -> None:
        self._window = window
        self._colours: dict[tuple[int, int], Any] = {}
        self._access = _UNKNOWN  # the latest call that has asked for that memory

    def add(self, x: int, y: int) -> None:
        self._colours[x, y] = None
        self.after_draw(self._window())

    def clear(self) -> None:
        self._colours, self._access = {}, _UNKNOWN

    def _read(self, surface: Any) -> dict[tuple[int, int], Any]:
        if not self._colours or surface is None or surface is not self._window():
            return {}
        return {x: surface.get_at(x) for x in self._colours if surface.get_rect().collidepoint(x)}

    def before_draw(self, surface: Any, frame: Frame) -> None:
        for at, colour in self._read(surface).items():
            if (earlier := self._colours[at]) is not None and earlier != colour:
                frame.add(Draw(self._access, lambda: None, surface, Box(*at, 1, 1), Box(*at, 1, 1)))
            self._colours[at] = colour

    def after_draw(self, surface: Any) -> None:
        self._colours |= self._read(surface)

    def note_access(self, surface: Any, call: Call, frame: Frame) -> bool:
        """`call` has asked for a surface's memory. False unless that is the window's."""
        if is_window := surface is self._window():
            self.before_draw(surface, frame)
            self._access = call
        return is_window
