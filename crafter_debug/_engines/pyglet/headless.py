"""Runs pyglet with no sound, and with a hidden window or none.

A replay on the side runs so too, on the desktop of someone who is working. It must not take the
mouse or the keyboard, or change the screen's mode.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from ..._platform.patches import Patches, note_lasting

_ON_THE_DESKTOP = ["activate", "minimize", "maximize", "set_mouse_position"]
_ON_THE_DESKTOP += ["set_exclusive_mouse", "set_exclusive_keyboard", "_update_exclusivity"]


def go_headless(patches: Patches, pyglet: Any) -> None:
    """Call as soon as the game has imported pyglet."""
    options = pyglet.options
    options["audio"], options["vsync"] = ("silent",), False
    note_lasting("pyglet.options")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        options["headless"] = True  # through EGL
        # arcade imports pyglet's joysticks, which expect the X11 window to be loaded.
        patches.after_import("pyglet.window", lambda _: __import__("pyglet.window.xlib"))
    patches.after_import("pyglet.media.drivers", _silence)


def hide(patches: Patches, platform: Any) -> None:
    """`platform` is `pyglet.window.Window`."""
    patches.wrap(platform, "set_visible", _note_visible)
    for name in _ON_THE_DESKTOP:
        patches.set(platform, name, _do_nothing)
    if (screen := getattr(sys.modules.get("pyglet.display"), "Screen", None)) is not None:
        for each in (screen, *screen.__subclasses__()):
            patches.set(each, "set_mode", _do_nothing)
            patches.set(each, "restore_mode", _do_nothing)


def _do_nothing(*args: object, **named: object) -> None:
    pass


def _note_visible(show: object, window: Any, visible: bool = True) -> None:
    window._visible = visible


def _silence(drivers: Any) -> None:
    """arcade chooses its own drivers, and so may a game."""
    silent = importlib.import_module("pyglet.media.drivers.silent")
    driver = drivers.get_audio_driver()
    if not type(driver).__module__.startswith(silent.__name__):
        if driver is not None:
            driver.delete()
        drivers._audio_driver = silent.create_audio_driver()
        note_lasting("pyglet.media.drivers._audio_driver")


def is_egl(window: object) -> bool:
    """Whether a window, or a class of them, is of the kind that needs no display."""
    return hasattr(window, "_egl_surface")


def resize_egl(window: Any, width: int, height: int) -> None:
    """Its surface has a fixed size, so it gets another."""
    old, window._egl_surface = window._egl_surface, None
    window._width, window._height = width, height
    window._create()
    sys.modules["pyglet.libs.egl.egl"].eglDestroySurface(window._egl_display_connection, old)
