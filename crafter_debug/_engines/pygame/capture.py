"""Reads pygame's surfaces, windows and renderers."""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any

from ..._core.pixels import Pixels
from ..._protocol.errors import DebugError
from .. import opengl
from ..base import Picture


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
        return bool(target.get_flags() & pygame.OPENGL) and _game_draws_with_opengl(pygame)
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
        find = sdl_function(pygame, "SDL_GL_GetProcAddress", ctypes.c_char_p)
        return lambda: opengl.read_pixels(lambda name: find(name.encode()), size)
    return lambda: as_picture(target if is_surface else target.get_surface())


@functools.cache
def sdl_function(pygame: Any, name: str, *takes: Any) -> Any:
    """One of SDL's functions that return a pointer."""
    # Through a module that links it, to get the very SDL that pygame uses.
    library = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.display.__file__)
    return ctypes.CFUNCTYPE(ctypes.c_void_p, *takes)((name, library))


def _game_draws_with_opengl(pygame: Any) -> bool:
    """SDL also sets the OPENGL flag where it shows a plain surface through its own renderer."""
    window = sdl_function(pygame, "SDL_GL_GetCurrentWindow")()
    return bool(window) and not sdl_function(pygame, "SDL_GetRenderer", ctypes.c_void_p)(window)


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
