"""Passes all else that reaches a raylib game from outside through a tape."""

from __future__ import annotations

import functools
import sys
import zlib
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import Tape
from .library import Library
from .taped_events import TapedEvents

# Questions whose answer comes from the desktop, the sound card, or raylib's own real clock.
_QUESTIONS = """
    IsWindowFullscreen IsWindowHidden IsWindowMinimized IsWindowMaximized IsWindowFocused
    IsWindowResized IsWindowState GetWindowPosition GetWindowScaleDPI GetRenderWidth GetRenderHeight
    GetMonitorCount GetCurrentMonitor GetMonitorPosition GetMonitorWidth GetMonitorHeight
    GetMonitorPhysicalWidth GetMonitorPhysicalHeight GetMonitorRefreshRate GetMonitorName
    GetClipboardText GetKeyName GetFileModTime
    IsGestureDetected GetGestureDetected GetGestureHoldDuration GetGestureDragVector
    GetGestureDragAngle GetGesturePinchVector GetGesturePinchAngle
    IsAudioDeviceReady IsSoundPlaying IsMusicStreamPlaying GetMusicTimePlayed IsAudioStreamPlaying
    IsAudioStreamProcessed
"""
_RESIZING = """
    ToggleFullscreen ToggleBorderlessWindowed SetWindowState ClearWindowState SetWindowMonitor
    MaximizeWindow RestoreWindow
"""
_PAST_THE_TAPE = """
    glfwGetKey glfwGetMouseButton glfwGetCursorPos glfwGetGamepadState glfwGetJoystickAxes
    glfwGetJoystickButtons glfwGetJoystickHats glfwGetClipboardString glfwGetTimerValue
    glfwSetKeyCallback glfwSetCharCallback glfwSetCharModsCallback glfwSetMouseButtonCallback
    glfwSetCursorPosCallback glfwSetCursorEnterCallback glfwSetScrollCallback glfwSetDropCallback
    glfwSetWindowSizeCallback glfwSetFramebufferSizeCallback glfwSetWindowCloseCallback
    glfwSetWindowFocusCallback glfwCreateWindow
"""


class RaylibTape:
    """The `Recording` for raylib. It patches each call that asks about a device or the desktop."""

    devices = None  # A forked copy cannot use its parent's OpenGL context.

    def __init__(self, tape: Tape, library: Library, events: TapedEvents | None) -> None:
        """Without `events`, the game's input cannot be recorded, and the recording ends."""
        self._tape = tape
        self._raylib, self._c, self._ffi = library.module, library.c, library.ffi
        self.version = f"raylib {library.module.__version__}"
        self._texts: dict[bytes, Any] = {}  # The game is given pointers to these.
        if events is None:
            cause = "only the builds of raylib 6 for GLFW are recorded, as in `pip install raylib`"
            library.wrap("InitWindow", functools.partial(self._unrecordable, cause))
            return
        self._events = events
        for name in _QUESTIONS.split():
            if (function := getattr(self._c, name, None)) is not None:
                result = self._ffi.typeof(function).result
                library.wrap(name, functools.partial(self._ask, name, result.kind))
        library.wrap(_RESIZING, self._then_fit)
        library.wrap("GetClipboardImage", self._clipboard_image)
        library.wrap("SetClipboardText", self._set_clipboard)
        library.wrap("GuiTextBox GuiTextInputBox", self._checking_paste)
        cause = "the game uses physac, whose steps follow the real clock in C"
        library.wrap("InitPhysics", functools.partial(self._unrecordable, cause))
        for name in _PAST_THE_TAPE.split():
            cause = f"the game calls {name}, and GLFW's own input is not on the tape"
            library.wrap(name, functools.partial(self._unrecordable, cause))

    def _unrecordable(self, cause: str, real: Callable[..., Any], /, *args: Any) -> Any:
        if self._tape.is_games():
            self._tape.abort(cause)
        return real(*args)

    def _ask(self, name: str, kind: str, real: Callable[..., Any], /, *args: Any) -> Any:
        """`kind` is that of the C type that it returns: a number, a `Vector2` or a text."""
        ffi = self._ffi

        def live() -> Any:
            answer = real(*args)
            if kind == "pointer":
                return ffi.string(answer) if answer else None
            return [answer.x, answer.y] if kind == "struct" else answer

        # The last answer about one sound or file says nothing of another.
        is_sticky = all(isinstance(x, int) for x in args)
        source = f"{name}{[*map(int, args)] or ''}" if is_sticky else name
        answer = self._tape.read(source, live, sticky=is_sticky)
        if kind == "struct":
            return ffi.new("Vector2 *", answer)[0]
        if kind != "pointer":
            return answer
        if answer is not None and answer not in self._texts:
            self._texts[answer] = ffi.new("char[]", bytes(answer))
        return ffi.cast("char *", self._texts.get(answer, 0))

    def _then_fit(self, real: Callable[..., None], /, *args: Any) -> None:
        real(*args)
        self._events.fit()

    # The clipboard, which a replay must leave alone

    def _set_clipboard(self, real: Callable[[Any], None], text: Any, /) -> None:
        if not self._tape.replaying:
            real(text)

    def _clipboard_image(self, real: Callable[[], Any]) -> Any:
        c, ffi = self._c, self._ffi

        def live() -> list[Any]:
            image = real()
            shape = [image.width, image.height, image.format]
            pixels = ffi.buffer(image.data, c.GetPixelDataSize(*shape))[:] if image.data else b""
            c.UnloadImage(image)
            return [pixels, *shape]

        pixels, width, height, pixel_format = self._tape.read("GetClipboardImage", live)
        if not pixels or len(pixels) != c.GetPixelDataSize(width, height, pixel_format):
            return ffi.new("Image *")[0]
        return c.ImageCopy([ffi.from_buffer(pixels), width, height, 1, pixel_format])

    def _checking_paste(self, real: Callable[..., Any], /, *args: Any) -> Any:
        """raygui reads the real clipboard in C, so a replay can only compare it."""
        c, tape = self._c, self._tape
        is_ctrl_down = c.IsKeyDown(c.KEY_LEFT_CONTROL) or c.IsKeyDown(c.KEY_RIGHT_CONTROL)
        if is_ctrl_down and c.IsKeyPressed(c.KEY_V):
            digest = zlib.crc32(self._ffi.string(text) if (text := c.GetClipboardText()) else b"")
            if tape.read("pasted", lambda: digest) != digest:
                tape.diverge("a text box of raygui's pastes from a clipboard that has changed")
        return real(*args)

    # Recording

    def fingerprint(self, tick: int) -> None:
        """Reading OpenGL's picture is slow, and each driver draws its own."""

    def is_constant(self, name: str, value: object) -> bool:
        modules = filter(None, (self._raylib, sys.modules.get("pyray")))
        return any(vars(module).get(name, self) is value for module in modules)
