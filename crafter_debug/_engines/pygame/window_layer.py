"""Shows a layer over the game's picture in its window."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core.pixels import Pixels
from . import capture


class WindowLayer:
    """A layer that is on the window's surface only for the length of each flip.

    SDL can show nothing but that surface. Its pixels are put back before the game's code runs.
    """

    def __init__(self, pygame: Any, shown: Callable[[], Any]) -> None:
        """`shown` gives the display's surface, a Window, a Renderer or None."""
        self._pygame = pygame
        self._shown = shown
        self._layer: Pixels | None = None
        #: Whether the window has a layer, or has yet to be rid of one.
        self.is_used = False

    def is_shown_otherwise(self) -> bool:
        """Whether the window shows what OpenGL or a Renderer has drawn."""
        return (shown := self._shown()) is not None and capture.is_fleeting(self._pygame, shown)

    def surface(self) -> Any:
        if (shown := self._shown()) is None or capture.is_fleeting(self._pygame, shown):
            return None
        return shown if isinstance(shown, self._pygame.Surface) else shown.get_surface()

    def set(self, layer: Pixels | None) -> None:
        self._layer, self.is_used = layer, self.is_used or layer is not None

    def flip(self, flip: Callable[[], object]) -> None:
        """`flip` must show the whole surface, and not only the parts that the game has changed."""
        layer, surface = self._layer, self.surface()
        self.is_used = layer is not None
        if layer is None or surface is None or surface.get_locked():
            flip()
            return
        clip, picture = surface.get_clip(), surface.get_buffer().raw
        try:
            surface.set_clip(None)
            surface.blit(self._pygame.image.frombuffer(layer.data, layer.size, "RGBA"), (0, 0))
            flip()
        finally:
            surface.set_clip(clip)
            surface.get_buffer().write(picture)
