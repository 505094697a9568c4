"""pyglet 2, and arcade, which is built on it."""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from ..._core.drawing.draw_log import DrawLog
from ..._core.loop.clock import NOMINAL_FRAME, SECOND, GameClock, Waiter
from ..._platform.patches import note_lasting
from .. import opengl
from ..base import Loop, Picture, Recording, is_version_1
from . import headless
from .cocoa import CocoaTimer
from .events import WINDOW, EventQueue
from .input import PygletInput
from .media import MediaPlayers
from .posts import PostedEvents
from .record import PygletTape
from .state import ORDER
from .windows import WindowEvents

_made = itertools.count()


def _order(window: Any) -> int:
    return int(vars(window).get(ORDER, -1))


class _Windows(weakref.WeakSet[Any]):
    """Stands in for the class of `pyglet.app.windows`, so that it may change during a loop.

    pyglet flips its windows in a loop over this set, and input given there may close one.
    They also come in the order of their making, so that the first is the same on every run.
    """

    def add(self, window: Any) -> None:
        vars(window).setdefault(ORDER, next(_made))
        super().add(window)

    def __iter__(self) -> Iterator[Any]:
        return (window for window in sorted(super().__iter__(), key=_order) if window in self)


class PygletAdapter:
    """The `Adapter` for pyglet. A frame ends when the game's window is flipped.

    The first window to present is the game's, until it closes.
    """

    name = "pyglet"

    def __init__(self, loop: Loop, pyglet: Any) -> None:
        self._loop = loop
        self._pyglet = pyglet
        self._main: Callable[[], Any] = lambda: None
        self._spinning = False
        # A tape of version 1 is of a pygame game, which got nothing from pyglet through it.
        self._tape = tape = None if is_version_1(loop.tape) else loop.tape
        self._events = events = EventQueue(tape)
        self._windows = WindowEvents(loop, events, self._window_or_first, taped=tape is not None)
        self._posts = PostedEvents(loop, tape, events)
        self._posts.known[WINDOW] = self._windows.numbering
        self.device = PygletInput(pyglet, events, self._window, self._before_tick)
        if loop.headless:
            headless.go_headless(loop.patches, pyglet)
        self.recording: Recording | None = None
        if tape is not None:
            self.recording = PygletTape(loop, tape, pyglet, events)
            loop.after_sync_points(self._deliver_if_self_gated)
        # `import pyglet` loads neither, and loading them early would fix its options.
        loop.patches.after_import("pyglet.window", self._patch_windows)
        loop.patches.after_import("pyglet.app", self._patch_event_loop)
        self._media: MediaPlayers | None = None
        if (clock := loop.clock) is not None:
            loop.patches.after_import("pyglet.clock", lambda module: _retime(module, clock))
            if tape is loop.tape:
                self._media = MediaPlayers(loop, clock, self._posts)

    def _patch_windows(self, module: Any) -> None:
        self._loop.expect_frames()
        self._loop.patches.wrap(module.Window, "flip", self._present)
        self._loop.patches.wrap(module.Window, "close", self._close)
        if self._loop.headless:
            headless.hide(self._loop.patches, module.Window)
        self._windows.patch(module.Window)
        if self._loop.clock is not None:
            self._loop.patches.wrap(module.Window, "dispatch_events", self._poll)

    def _patch_event_loop(self, app: Any) -> None:
        windows, plain = app.windows, type(app.windows)
        windows.__class__ = _Windows
        self._loop.patches.note(
            "pyglet.app.windows.__class__", lambda: setattr(windows, "__class__", plain)
        )
        if self._loop.clock is not None:
            events, wrap = app.platform_event_loop, self._loop.patches.wrap
            self._posts.patch(app)
            wrap(events, "step", self._wait_for_events)
            timer = CocoaTimer(self._loop.clock, app, self._wait_for_events)
            wrap(events, "nsapp_start", timer.start)
            wrap(events, "nsapp_step", timer.fire)

    def _window(self) -> Any:
        window = self._main()
        return window if window is not None and window.context else None

    def _window_or_first(self) -> Any:
        """Before the first frame too."""
        app = sys.modules.get("pyglet.app")
        opened = (window for window in getattr(app, "windows", ()) if window.context)
        return self._window() or next(opened, None)

    def _poll(self, poll: Callable[[Any], None], window: Any) -> None:
        if not self._events.is_gathering:
            self._loop.polled(self)
        poll(window)

    def _present(self, flip: Callable[[Any], None], window: Any) -> None:
        if self._window() is None:
            self._main = weakref.ref(window)
        if window is not self._window():
            flip(window)
            return
        self._spinning = False
        self._loop.present(self, lambda: flip(window))

    def _close(self, close: Callable[[Any], None], window: Any) -> None:
        if window is self._window():
            self._loop.keep_picture(self)
        close(window)

    def _wait_for_events(self, step: Waiter | None, timeout: float | None = None) -> bool:
        clock = self._loop.clock
        assert clock is not None
        if timeout is None:  # Nothing is scheduled, but requests must still be served.
            self._wait(NOMINAL_FRAME, step)
            self._loop.idle(self)
            return False
        if not timeout and self._spinning and clock.is_virtual():
            # Something runs on every turn, so the loop never sleeps and time would never pass.
            timed = self._pyglet.clock.get_default()._schedule_interval_items
            timeout = (timed[0].next_ts - clock.now() / SECOND) if timed else NOMINAL_FRAME / SECOND
        self._spinning = not timeout
        # One nanosecond over, or rounding would leave a callback due but not yet fired.
        self._wait(math.ceil(timeout * SECOND) + 1 if timeout > 0 else 0, step)
        self._loop.polled(self)
        return False

    def _wait(self, duration: int, step: Waiter | None) -> None:
        assert self._loop.clock is not None
        if step is not None and self._tape is not None:
            step = functools.partial(self._events.gather, step)
        if self._media is not None:
            self._media.go_on()  # A stop at a line is not followed by a frame.
        self._loop.clock.sleep(duration, step)
        self._events.deliver("events")
        self._posts.deliver()

    def size(self) -> tuple[int, int] | None:
        return window.get_framebuffer_size() if (window := self._window()) else None

    def picture(self) -> Picture | None:
        if (window := self._window()) is None:
            return None

        def address_of(name: str) -> int:
            function = getattr(self._pyglet.gl, name)
            return ctypes.cast(getattr(function, "func", function), ctypes.c_void_p).value or 0

        def read() -> object:
            window.switch_to()
            return opengl.read_pixels(address_of, window.get_framebuffer_size())

        return read

    def is_picture_fleeting(self) -> bool:
        return True

    def open_draw_log(self) -> DrawLog:
        from .draw_log import ArcadeDrawLog

        return ArcadeDrawLog(self.size)

    def keep_alive(self) -> bool:
        """The game's handlers must not run while it is paused, so its events are kept for it."""
        if self._media is not None:
            self._media.hold_all()
        if (window := self._window()) is None:
            return False
        self._windows.keep_alive(window)
        return self._events.has("on_close")

    def begin_frame(self) -> None:
        if self._media is not None:
            self._media.go_on()
        self._events.deliver("events between frames")

    def _deliver_if_self_gated(self) -> None:
        if self._loop.gates_itself():  # Its tick follows at once, with no flip in between.
            self.begin_frame()

    def _before_tick(self) -> None:
        """A replay does not come here, so a recorded game gets its input a moment later."""
        if self._tape is None:
            self._deliver_if_self_gated()

    def send_close(self) -> None:
        self.device.queue("on_close")

    def names(self) -> dict[str, Any]:
        if (window := self._window_or_first()) is None:
            return {}
        view = getattr(window, "current_view", None)
        return {"window": window, "self": window} | ({} if view is None else {"view": view})


def _retime(module: Any, clock: GameClock) -> None:
    def now() -> float:
        # A source for each method, so that an edit which schedules more upsets no other reading.
        return clock.read_recorded(f"pyglet {sys._getframe(1).f_code.co_name}") / SECOND

    default = module.get_default()
    default.time = now
    default.next_ts, default.last_ts = default.time(), None
    note_lasting("<pyglet.clock.Clock>.time")
