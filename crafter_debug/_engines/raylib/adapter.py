"""raylib: where frames end, and how the game polls for input."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from threading import get_ident
from typing import Any

from ..._core.loop.clock import NOMINAL_FRAME
from ..._protocol.errors import DebugError
from ..base import Adapter, Loop, Picture, Recording
from .core_state import CoreState
from .events import Events
from .files import RaylibFiles
from .input import RaylibInput
from .library import Library
from .muting import Muting
from .playback import Playback
from .record import RaylibTape
from .taped_events import TapedEvents
from .time import RaylibTime
from .unknown_binding import UnknownBinding
from .window import Window

_NO_INPUT = (
    "This build of raylib does not use GLFW, so it takes no injected input. "
    "Use the one from `pip install raylib`."
)


def adapter_for(loop: Loop, raylib: Any) -> Adapter:
    return RaylibAdapter(loop, raylib) if hasattr(raylib, "_raylib_cffi") else UnknownBinding()


class RaylibAdapter:
    """The `Adapter` for raylib. A frame ends at `EndDrawing`.

    In C, that shows the picture, waits for the frame's end, and polls for input. Under `run` those
    are separate steps, with the sync point before the first.
    """

    name = "raylib"

    def __init__(self, loop: Loop, raylib: Any) -> None:
        self._loop = loop
        self._tape = tape = loop.tape
        self._library = library = Library(loop.patches, raylib, is_recorded=tape is not None)
        self._c = library.c
        self._core = CoreState.find(library) if loop.clock else None
        if tape is not None:
            RaylibFiles(library, tape)
        self._window = Window(loop, library)
        self._events = Events(loop, library, self._window)
        self._input = RaylibInput(library, self._window, self._events, self._deliver_if_self_gated)
        self._time = RaylibTime(loop, loop.clock, library, self._core) if loop.clock else None
        self._muting = Muting(loop, library) if loop.clock else None
        self._taped: TapedEvents | None = None
        self.recording: Recording | None = None
        self._waits_for_events = self._records_automation = False
        self._screenshots = 0
        library.wrap("InitWindow", self._open)
        library.wrap("CloseWindow", self._close)
        library.wrap("WindowShouldClose", lambda real: self._events.is_closing or real())
        library.wrap("SwapScreenBuffer", self._present)
        library.wrap("EndDrawing", self._end_drawing)
        library.wrap("PollInputEvents", self._poll)
        if loop.clock is not None:
            Playback(loop.clock, library)
            library.wrap("EnableEventWaiting DisableEventWaiting", self._note_waiting)
            library.wrap("StartAutomationEventRecording", self._note_automation)
            library.wrap("StopAutomationEventRecording", self._note_automation)
        if tape is not None:
            if library.has_glfw and self._core is not None:
                self._taped = TapedEvents(tape, library, self._window, self._events, self._core)
            self.recording = RaylibTape(tape, library, self._taped)
            library.wrap("GetRandomValue", self._random_value)
            loop.after_sync_points(self._after_sync_point)
        library.share()
        if self._window.handle is not None:  # The game has opened its session after its window.
            self._events.attach()

    # The window

    def _open(self, real: Callable[..., None], width: int, height: int, title: Any, /) -> None:
        self._loop.expect_frames()
        self._window.open(real, width, height, title)
        self._waits_for_events = False
        if self._window.handle is not None:
            self._events.attach()
        if self._time is not None:
            self._time.start()
            # raylib has seeded itself by the real time. This follows `--seed`, or the tape's seed.
            self._c.SetRandomSeed(random.Random().getrandbits(32))
        if self._taped is not None:
            self._taped.fit()
            self._taped.read_gamepads()

    def _close(self, real: Callable[[], None]) -> None:
        self._loop.keep_picture(self)
        self._window.handle = None
        real()

    def _random_value(self, real: Callable[..., int], low: int, high: int, /) -> int:
        """An expression must not use up the game's numbers."""
        if self._is_evaluating():
            return random.SystemRandom().randint(*sorted((low, high)))
        return real(low, high)

    def _is_evaluating(self) -> bool:
        if (tape := self._tape) is None or tape.has_ended:
            return False
        return not tape.is_games() and get_ident() == self._loop.thread

    # Frames

    def _present(self, show: Callable[[], object]) -> None:
        self._c.rlDrawRenderBatchActive()
        self._loop.present(self, show)
        if self._tape is not None and self._tape.fast_forwarding:
            self._window.follow_size()

    def _end_drawing(self, real: Callable[[], None]) -> None:
        if not self._window.is_open():
            real()
        elif self._time is None:
            self._events.is_closing = False
            self._present(real)
        elif self._records_automation:  # Only raylib's own function notes those events.
            self._present(lambda: None)
            self._time.finish_frame()
            self._poll(real)
        else:
            self._present(self._c.SwapScreenBuffer)
            self._time.finish_frame()
            if self._core is not None:
                self._core.times.frames_drawn += 1
            self._poll(self._c.PollInputEvents)
        if self._time is not None and self._c.IsKeyPressed(self._c.KEY_F12):  # as raylib does
            self._library.module.TakeScreenshot(b"screenshot%03i.png" % self._screenshots)
            self._screenshots += 1

    def _note_automation(self, real: Callable[[], None]) -> None:
        real()
        self._records_automation = real.__name__.startswith("Start")

    # Input

    def _note_waiting(self, real: Callable[[], None]) -> None:
        real()
        self._waits_for_events = real.__name__.startswith("Enable")

    def _poll(self, poll: Callable[[], None]) -> None:
        """`poll` is raylib's, which ends the last frame's input and lets GLFW gather the next."""
        loop, c = self._loop, self._c
        loop.polled(self)
        self._events.is_closing = False
        if self._window.handle is None or loop.clock is None:
            poll()
            if not self._library.has_glfw:  # Then `send_close` is all that it takes.
                self._events.is_closing = bool([*self._events.take_injected()])
            return
        if self._taped is not None:
            self._taped.before_poll()
        if self._waits_for_events or c.IsWindowMinimized():
            c.glfwPostEmptyEvent()  # Or it would wait in C, where no request can reach it.
        poll()
        if self._taped is not None:
            self._taped.read_gamepads()
        while not self._deliver() and self._must_wait():
            loop.clock.sleep(NOMINAL_FRAME)
            loop.idle(self)
            c.glfwPollEvents()

    def _must_wait(self) -> bool:
        """Whether raylib's poll would go on until an event comes."""
        c = self._c
        is_asleep = c.IsWindowMinimized() and not c.IsWindowState(c.FLAG_WINDOW_ALWAYS_RUN)
        waits = (self._waits_for_events or is_asleep) and not self._loop.gates_itself()
        return bool(waits if self._tape is None else self._tape.read("waits", lambda: waits))

    def _deliver(self) -> bool:
        """Hand raylib what has gathered. False if that is nothing."""
        self._events.after_gathering()
        if self._is_evaluating():
            return True
        assert self._time is not None
        self._time.tell_raylib()
        events = self._events.take_real()
        if self._taped is not None:
            events = self._taped.choose(events)
        else:
            events += self._events.take_injected()
        for event in events:
            self._events.deliver(event)
        if self._taped is not None and any(event[0] == "size" for event in events):
            self._taped.fit()  # On a screen of another density, the same pixels are another size.
        return bool(events)

    def _deliver_if_self_gated(self) -> None:
        """Its tick follows at once, with no poll in between."""
        if self._tape is None and self._loop.gates_itself() and self._window.handle is not None:
            for event in self._events.take_injected():
                self._events.deliver(event)

    def _after_sync_point(self) -> None:
        """The same for a run with a tape, since a replay plays no injected input."""
        if self._loop.gates_itself() and self._window.handle is not None:
            self._deliver()

    # Adapter

    @property
    def device(self) -> RaylibInput:
        if not self._library.has_glfw:
            raise DebugError("unsupported", _NO_INPUT)
        return self._input

    def size(self) -> tuple[int, int] | None:
        return self._window.picture_size() if self._window.is_open() else None

    def picture(self) -> Picture | None:
        return self._window.read if self._window.is_open() else None

    def is_picture_fleeting(self) -> bool:
        return True

    def open_draw_log(self) -> None:
        return None

    def keep_alive(self) -> bool:
        return self._window.handle is not None and self._events.gather_while_paused()

    def begin_frame(self) -> None:
        """Input waits for the poll that follows."""
        if self._muting is not None:
            self._muting.update()

    def send_close(self) -> None:
        self._events.injected.append(("close",))

    def names(self) -> dict[str, Any]:
        return {name: sys.modules[name] for name in ("raylib", "pyray") if name in sys.modules}
