"""Reads pygame's surfaces, windows and renderers."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

from .._core.pixels import Pixels
from .._protocol.errors import DebugError
from . import opengl
from .adapter import Picture


def display_capture() -> Picture | None:
    """For a host whose engine is not hooked: what captures its display, if it has one."""
    display = sys.modules.get("pygame.display")
    if display is None or not display.get_init() or (surface := display.get_surface()) is None:
        return None
    if is_fleeting(sys.modules["pygame"], surface):
        raise DebugError(
            "unsupported",
            "An OpenGL display must be read before it is flipped. "
            'Open the session with Session(engine="pygame").',
        )
    return lambda: surface


def is_fleeting(pygame: Any, target: Any) -> bool:
    if isinstance(target, pygame.Surface):
        return bool(target.get_flags() & pygame.OPENGL)
    return hasattr(target, "present") or getattr(target, "opengl", False)


def size_of(target: Any) -> tuple[int, int]:
    size = target.get_viewport().size if hasattr(target, "present") else target.size
    return size[0], size[1]


def reader(pygame: Any, target: Any) -> Picture | None:
    """`target` is the display surface, a Window, a Renderer or None."""
    if target is None:
        return None
    if hasattr(target, "present"):
        return lambda: as_picture(target.to_surface())
    is_surface = isinstance(target, pygame.Surface)
    if is_fleeting(pygame, target):
        size = pygame.display.get_window_size() if is_surface else size_of(target)
        return lambda: opengl.read_pixels(_gl_finder(pygame), size)
    return lambda: as_picture(target if is_surface else target.get_surface())


@functools.cache
def _gl_finder(pygame: Any) -> Callable[[str], int]:
    # Through a module that links it, to get the very SDL that pygame uses.
    sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.display.__file__)
    find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(("SDL_GL_GetProcAddress", sdl))
    return lambda name: int(find(name.encode()))


def as_picture(captured: object) -> object:
    pygame = sys.modules.get("pygame")
    is_surface = pygame is not None and isinstance(captured, pygame.Surface)
    return _pixels(pygame, captured) if is_surface else captured


def _pixels(pygame: Any, surface: Any) -> Pixels:
    if surface.get_bytesize() < 3:
        (wide := pygame.Surface(surface.get_size(), depth=24)).blit(surface, (0, 0))
        surface = wide
    elif surface.get_parent() is not None:
        surface = surface.copy()
    # The memory as it lies: converting it here would cost the game ten times as much.
    layout = ["X"] * surface.get_bytesize()
    for channel, shift in zip("RGB", surface.get_shifts(), strict=False):
        layout[shift // 8 if sys.byteorder == "little" else -1 - shift // 8] = channel
    return Pixels(
        surface.get_buffer().raw, surface.get_size(), "".join(layout), surface.get_pitch()
    )
