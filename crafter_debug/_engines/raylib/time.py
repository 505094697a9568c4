"""raylib's clock and frame limit on game time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from ctypes import c_float
from threading import get_ident
from typing import Any

from ..._core.loop.clock import SECOND, GameClock
from ..base import Loop
from .core_state import CoreState
from .library import Library

_AVERAGED_FRAMES = 30


class RaylibTime:
    """Replaces `GetTime`, `GetFrameTime`, `GetFPS`, `DrawFPS`, `WaitTime` and `SetTargetFPS`."""

    def __init__(
        self, loop: Loop, clock: GameClock, library: Library, core: CoreState | None
    ) -> None:
        self._loop = loop
        self._clock = clock
        self._library = library
        self._core = core
        self._opened_at: int | None = None
        self._frame_began = 0
        self._shortest_frame = 0
        self._frames: deque[int] = deque(maxlen=_AVERAGED_FRAMES)
        self._frame_time = 0.0
        library.wrap("GetTime glfwGetTime", self._get_time)
        library.wrap("GetFrameTime", lambda real: self._frame_time)
        library.wrap("GetFPS", lambda real: self._fps())
        library.wrap("DrawFPS", self._draw_fps)
        library.wrap("WaitTime", self._wait)
        library.wrap("SetTargetFPS", self._set_target)

    def start(self) -> None:
        """The window has opened."""
        self._opened_at = self._frame_began = self._clock.read_recorded("frame")
        self._frames.clear()

    def finish_frame(self) -> None:
        """Wait for what is left of the frame, and measure it."""
        clock = self._clock
        if self._shortest_frame:
            if clock.forced_frame_ns is None:
                end = self._frame_began + self._shortest_frame
                clock.sleep(end - clock.read_recorded("frame"))
            clock.note_frame_limit()
        began, self._frame_began = self._frame_began, clock.read_recorded("frame")
        self._frames.append(self._frame_began - began)
        self._frame_time = c_float(self._frames[-1] / SECOND).value

    def tell_raylib(self) -> None:
        """Call before it gets input. Its camera reads the frame time, and gestures its clock."""
        if self._core is not None:
            self._core.times.last_frame = self._frame_time
        if self._library.has_glfw and self._opened_at is not None:
            self._library.c.glfwSetTime(max(self._frame_began - self._opened_at, 0) / SECOND)

    def _get_time(self, real: Callable[[], float]) -> float:
        if self._opened_at is None:
            return real()
        is_games = get_ident() == self._loop.thread
        now = self._clock.read("GetTime") if is_games else self._clock.now()
        return (now - self._opened_at) / SECOND

    def _fps(self) -> int:
        total = sum(frames := self._frames.copy())
        return round(len(frames) * SECOND / total) if total else 0

    def _draw_fps(self, real: object, x: int, y: int, /) -> None:
        raylib, fps = self._library.module, self._fps()
        colour = raylib.RED if fps < 15 else raylib.ORANGE if fps < 30 else raylib.LIME
        self._library.c.DrawText(b"%2i FPS" % fps, x, y, 20, colour)

    def _wait(self, real: Callable[[float], None], seconds: Any, /) -> None:
        if get_ident() != self._loop.thread or self._opened_at is None:
            real(seconds)
        elif seconds > 0:
            self._clock.sleep(math.ceil(seconds * SECOND))

    def _set_target(self, real: Callable[[int], None], fps: int, /) -> None:
        real(fps)
        self._shortest_frame = math.ceil(SECOND / int(fps)) if fps >= 1 else 0
        if self._core is not None:
            self._core.times.target_frame = 0  # Or raylib's own `EndDrawing` would wait too.
