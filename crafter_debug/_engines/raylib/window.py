"""raylib's one window: its picture, its size, and keeping it off the screen."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from ..._core.pixels import Pixels
from ..._platform.stderr import notice
from .. import opengl
from ..base import Loop
from .library import Library

_NO_HEADLESS_WINDOW = (
    "raylib could not start OpenGL without a display. Install Mesa's OSMesa (`apt install "
    "libosmesa6` on Debian and Ubuntu), or give the game a display, as `xvfb-run` does."
)
_NO_HIDDEN_WINDOW = (
    "raylib could not open a hidden window on this display. On Linux, unset DISPLAY and "
    "WAYLAND_DISPLAY to draw without one."
)
_NO_WINDOW = "raylib could not open a window. If this machine has no display, add --headless."
_SHOWING = (
    "ToggleFullscreen ToggleBorderlessWindowed MaximizeWindow MinimizeWindow RestoreWindow "
    "SetWindowFocused SetWindowMonitor"
)


class Window:
    """The window. Headless, it is a hidden one, or on Linux with no display, one in memory."""

    def __init__(self, loop: Loop, library: Library) -> None:
        self._library = library
        self._c = c = library.c
        self._is_headless = loop.headless
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        self._is_in_memory = loop.headless and sys.platform == "linux" and not has_display
        #: GLFW's, while the window is open.
        self.handle: Any = None
        self._buffer_size = 0, 0
        self._is_told = loop.clock is not None  # of each new size, by `note_size`
        self._told_size = 0, 0
        if loop.headless:
            on_screen = c.FLAG_FULLSCREEN_MODE | c.FLAG_BORDERLESS_WINDOWED_MODE | c.FLAG_VSYNC_HINT
            on_screen |= c.FLAG_WINDOW_MINIMIZED | c.FLAG_WINDOW_MAXIMIZED
            library.wrap("SetConfigFlags SetWindowState", lambda real, x: real(x & ~on_screen))
            library.wrap("ClearWindowState", lambda real, x: real(x & ~c.FLAG_WINDOW_HIDDEN))
            library.wrap(_SHOWING, lambda real, *args: None)
        self._find_handle()

    def is_open(self) -> bool:
        return bool(self._c.IsWindowReady())

    def open(self, init: Callable[..., None], width: int, height: int, title: object) -> None:
        c, raylib = self._c, self._library.module
        if self._is_headless and self._library.has_glfw:
            c.SetConfigFlags(c.FLAG_WINDOW_HIDDEN)
            if self._is_in_memory:
                c.glfwInitHint(raylib.GLFW_PLATFORM, raylib.GLFW_PLATFORM_NULL)
            if not (width and height) and c.glfwInit():  # raylib would fill the real screen.
                mode = c.glfwGetVideoMode(c.glfwGetPrimaryMonitor())
                width, height = width or mode.width, height or mode.height
        init(width, height, title)
        if self.is_open():
            self._find_handle()
        elif self._is_headless:
            raise RuntimeError(_NO_HEADLESS_WINDOW if self._is_in_memory else _NO_HIDDEN_WINDOW)
        else:  # raylib raises nothing, and most games then end at once or crash in C.
            notice(_NO_WINDOW)

    def _find_handle(self) -> None:
        if self._library.has_glfw and self.is_open():
            self.handle = self._c.glfwGetCurrentContext() or None
            self._buffer_size = self._told_size = self.size()

    def _pair(self, ask: Callable[..., None]) -> tuple[int, int]:
        pair = self._library.ffi.new("int[2]")
        ask(self.handle, pair, pair + 1)
        return pair[0], pair[1]

    def size(self) -> tuple[int, int]:
        """In pixels."""
        if self.handle is None:
            return self._c.GetRenderWidth(), self._c.GetRenderHeight()
        return self._pair(self._c.glfwGetFramebufferSize)

    def note_size(self, width: int, height: int) -> None:
        """raylib is told of a new size."""
        if width and height:
            self._told_size = width, height
        if self._is_in_memory:
            self._c.glfwMakeContextCurrent(self.handle)  # Only this gives OSMesa a new buffer.

    def picture_size(self) -> tuple[int, int]:
        """That at which raylib draws. It learns of a new one only at its next poll."""
        return self._told_size if self._is_told and self.handle is not None else self.size()

    def density(self) -> float:
        """Its pixels for each unit of the mouse's position."""
        return self.size()[0] / (self._pair(self._c.glfwGetWindowSize)[0] or 1) or 1

    def resize(self, width: int, height: int) -> None:
        """In pixels. The desktop may refuse."""
        if (width, height) != self.size():
            density = self.density()
            self._c.glfwSetWindowSize(self.handle, round(width / density), round(height / density))
            self.follow_size()

    def follow_size(self) -> None:
        """For when no frame is shown: only a swap gives OpenGL buffers of the window's new size."""
        if self.handle is not None and (size := self.size()) != self._buffer_size:
            self._buffer_size = size
            self._c.SwapScreenBuffer()

    def read(self) -> Pixels:
        c, ffi = self._c, self._library.ffi
        if self.handle is not None:
            return opengl.read_pixels(self._address_of, self.picture_size())
        image = c.LoadImageFromScreen()
        data = ffi.buffer(image.data, 4 * image.width * image.height)[:]
        c.UnloadImage(image)
        return Pixels(data, (image.width, image.height), "RGBA")

    def _address_of(self, name: str) -> int:
        return int(self._library.ffi.cast("size_t", self._c.glfwGetProcAddress(name.encode())))
