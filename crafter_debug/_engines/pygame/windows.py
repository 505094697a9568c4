"""Finds the `Window` objects that pygame's events name. pygame keeps no list of them."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .capture import sdl_function

_LAST_ID = 64  # SDL numbers its windows from 1, and can only be asked for one by its number.


def handles(pygame: Any, last_id: int = _LAST_ID) -> Iterator[int]:
    """SDL's open windows, oldest first."""
    from_id = sdl_function(pygame, "SDL_GetWindowFromID", ctypes.c_uint32)
    return filter(None, map(from_id, range(1, last_id + 1)))


def _window_of(pygame: Any, handle: int) -> Any:
    """None for the display's own window, as in pygame's events."""
    get_data = sdl_function(pygame, "SDL_GetWindowData", ctypes.c_void_p, ctypes.c_char_p)
    address = get_data(handle, b"pg_window")
    return ctypes.cast(address, ctypes.py_object).value if address else None


def _has_renderer(pygame: Any, handle: int) -> bool:
    return bool(sdl_function(pygame, "SDL_GetRenderer", ctypes.c_void_p)(handle))


def open_windows(pygame: Any) -> list[Any]:
    """Oldest first."""
    # Plain pygame leaves a dangling pointer once a `Window.from_display_module()` is dropped.
    if not getattr(pygame, "IS_CE", False) and pygame.display.get_surface() is not None:
        return [None]
    return [_window_of(pygame, handle) for handle in handles(pygame)]


def window_showing(pygame: Any, presenter: Any) -> Any:
    """`presenter` is the Window or Renderer that presented last, or None for the display."""
    if presenter is None:
        return _window_of_display(pygame)
    if not hasattr(presenter, "present"):
        return presenter
    handle = next((each for each in handles(pygame) if _has_renderer(pygame, each)), None)
    return handle and _window_of(pygame, handle)


def _window_of_display(pygame: Any) -> Any:
    """It has one only after `Window.from_display_module()`."""
    display = pygame.display
    if display.get_surface() is None or None in (windows := open_windows(pygame)):
        return None
    shown = display.get_caption()[:1]
    return next((window for window in windows if (window.title,) == shown), None)


def position_of(pygame: Any, window: Any) -> int:
    """How many older windows are open. Unlike its id, that is the same on every video driver."""
    try:
        return sum(1 for _ in handles(pygame, window.id - 1))
    except pygame.error:  # It has been destroyed.
        return 0


def window_at(pygame: Any, position: int) -> Any:
    """The reverse of `position_of`, or None."""
    handle = next(islice(handles(pygame, 2**10), position, None), None)
    return handle and _window_of(pygame, handle)
