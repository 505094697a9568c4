"""Passes what a pyglet game asks of the desktop through a tape."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import Tape
from ..._platform.patches import Patches

_GEOMETRY = ("x", "y", "width", "height")


def tape_window_calls(tape: Tape, patches: Patches, platform: Any) -> None:
    """A window's place, and the clipboard. `platform` is `pyglet.window.Window`."""

    def get_location(real: Callable[[Any], Any], window: Any) -> Any:
        place = tape.read("window.get_location", lambda: real(window), sticky=True)
        return place and tuple(place)

    def get_clipboard(real: Callable[[Any], str], window: Any) -> str:
        return tape.read("window.get_clipboard_text", lambda: real(window))

    def set_clipboard(real: Callable[[Any, str], None], window: Any, text: str) -> None:
        if not tape.replaying:  # What its user has copied since must stay there.
            real(window, text)

    patches.wrap(platform, "get_location", get_location)
    patches.wrap(platform, "get_clipboard_text", get_clipboard)
    patches.wrap(platform, "set_clipboard_text", set_clipboard)


def tape_screens(tape: Tape, patches: Patches, display: Any) -> None:
    """Their number, places and sizes. `display` is pyglet's module for them."""

    def get_screens(real: Callable[[Any], list[Any]], connection: Any) -> list[Any]:
        screens = real(connection)
        found = [[getattr(screen, name) for name in _GEOMETRY] for screen in screens]
        if (taped := tape.read("screens", lambda: found, sticky=True)) == found:
            return screens
        screens = [copy.copy(screens[n if n < len(screens) else 0]) for n in range(len(taped))]
        for screen, geometry in zip(screens, taped, strict=True):
            vars(screen).update(zip(_GEOMETRY, geometry, strict=True))
        return screens

    def get_default_screen(real: Callable[[Any], Any], connection: Any) -> Any:
        screen = real(connection)
        found = [getattr(screen, name) for name in _GEOMETRY]
        if (taped := tape.read("default screen", lambda: found, sticky=True)) != found:
            vars(screen := copy.copy(screen)).update(zip(_GEOMETRY, taped, strict=True))
        return screen

    if hasattr(display, "Display"):
        patches.wrap(display.Display, "get_screens", get_screens)
        patches.wrap(display.Display, "get_default_screen", get_default_screen)
