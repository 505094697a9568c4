"""Reads pygame's surfaces."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .._core.pixels import Pixels
from .._protocol.errors import DebugError


def display_capture() -> Callable[[], object] | None:
    """What captures the display, if the game has opened one."""
    display = sys.modules.get("pygame.display")
    if display is None or not display.get_init() or (surface := display.get_surface()) is None:
        return None
    if surface.get_flags() & sys.modules["pygame"].OPENGL:
        raise DebugError(
            "unsupported",
            "An OpenGL display's surface reads black. Call crafter_debug.set_capture with a "
            "function that returns glReadPixels' bytes as Pixels(..., bottom_up=True).",
        )
    capture: Callable[[], object] = display.get_surface
    return capture


def as_picture(captured: object) -> object:
    pygame = sys.modules.get("pygame")
    return (
        _pixels(pygame, captured) if pygame and isinstance(captured, pygame.Surface) else captured
    )


def _pixels(pygame: Any, surface: Any) -> Pixels:
    if surface.get_bytesize() < 3:
        (wide := pygame.Surface(surface.get_size(), depth=24)).blit(surface, (0, 0))
        surface = wide
    elif surface.get_parent() is not None:
        surface = surface.copy()
    size, depth = surface.get_size(), surface.get_bytesize()
    # The memory as it lies: converting it here would cost the game ten times as much.
    layout = ["X"] * depth
    for channel, shift in zip("RGB", surface.get_shifts(), strict=False):
        layout[shift // 8 if sys.byteorder == "little" else -1 - shift // 8] = channel
    return Pixels(surface.get_buffer().raw, size, "".join(layout), surface.get_pitch())
