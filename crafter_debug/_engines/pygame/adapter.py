"""pygame and pygame-ce: where frames end, and what the window shows."""

from __future__ import annotations

import atexit
import contextlib
import functools
from collections.abc import Callable
from threading import get_ident
from time import monotonic_ns
from typing import TYPE_CHECKING, Any

from ..._core.drawing.draw_log import DrawLog
from ..._core.loop.clock import NOMINAL_FRAME, SECOND
from ..base import Loop, Picture, Recording, is_version_1
from . import capture, windows
from .arguments import ArgumentChecks, is_plain_update
from .hotkeys import PygameHotkeys
from .input import PygameInput
from .record import PygameTape
from .sdl_queue import SdlQueue
from .time import PygameTime
from .virtual_mixer.mixer import VirtualMixer
from .window_layer import WindowLayer

if TYPE_CHECKING:
    from .drawing.log import PygameDrawLog

_MS = SECOND // 1000


class PygameAdapter:
    """The `Adapter` for pygame. A frame ends when the display, a Window or a Renderer presents."""

    name = "pygame"

    def __init__(self, loop: Loop, pygame: Any) -> None:
        self._loop = loop
        self._pygame = pygame
        if loop.on_hotkey is not None and (queue := SdlQueue.of(pygame)) is not None:
            PygameHotkeys(loop.patches, pygame, queue, loop.on_hotkey)
        self._peek, self._flip = pygame.event.peek, pygame.display.flip
        self._is_version_1 = is_version_1(loop.tape)
        checks = ArgumentChecks(pygame)
        self._mixer = VirtualMixer.of(loop, pygame)
        self._time = PygameTime(loop, pygame, self._mixer) if loop.clock else None
        self.device = PygameInput(loop.patches, pygame, self._window)
        #: The Window or Renderer that presented last, if it was not the display.
        self._presenter: Any = None
        self._layer = WindowLayer(pygame, self._shown)
        self._draw_log: PygameDrawLog | None = None
        self.recording: Recording | None = None
        if loop.tape is not None:
            self.recording = PygameTape(loop, pygame, self.device, self._shown, self._mixer)
        self._poll = pygame.event.poll
        patches = loop.patches
        for name in ("flip", "update"):
            patches.wrap(pygame.display, name, self._present_display)
        for name in ("get", "poll", "pump", "peek"):
            patches.wrap(pygame.event, name, self._poll_for_events)
        patches.wrap(pygame.event, "wait", self._wait_for_event)
        for owner in (pygame, pygame.display):
            patches.wrap(owner, "quit", self._quit)
            patches.wrap(owner, "init", self._open)
        # This runs before pygame's own function at exit, after which freeing a Renderer can crash.
        atexit.register(self._forget_presenter)
        patches.on_undo(lambda: atexit.unregister(self._forget_presenter))
        patches.on_undo(self._forget_presenter)
        patches.wrap(pygame.display, "set_mode", self._open)
        if loop.headless:
            for name in ("set_cursor", "set_system_cursor"):
                patches.wrap(pygame.mouse, name, self._without_a_screen)
        if hasattr(pygame, "Window"):
            patches.wrap(pygame.Window, "flip", self._present_on)
        patches.after_import("pygame._sdl2.video", self._patch_renderer)
        if self._time is not None:
            self._time.timers.post = pygame.event.post
        if self._time is not None and not self._is_version_1:
            for name in ("post", "clear", "set_blocked", "set_allowed"):
                patches.wrap(pygame.event, name, functools.partial(_after_timers, self._time, name))
            for name in ("init", "quit"):
                patches.set(pygame.base, name, getattr(pygame, name))
            checks.install(patches)

    def _open(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self._loop.expect_frames()
        if self._time is not None:
            self._time.catch_up("init")
            self._time.note_init(counts=original.__module__ != "pygame.display")
        return original(*args, **kwargs)

    def _without_a_screen(self, original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        try:
            original(*args, **kwargs)
        except self._pygame.error:  # The headless driver has no cursors.
            if not self._pygame.display.get_init() and not self._is_version_1:
                raise

    def _patch_renderer(self, video: Any) -> None:
        self._loop.patches.wrap(video.Renderer, "present", self._present_on)

    def _present(
        self, flip: Callable[[], object], whole: Callable[[], object] | None = None
    ) -> None:
        """`whole` shows all of the picture, where `flip` shows only parts."""
        layer = self._layer
        self._loop.present(self, lambda: layer.flip(whole or flip) if layer.is_used else flip())

    def _present_on(self, show: Callable[[Any], None], target: Any) -> None:
        self._presenter = target
        self._present(lambda: show(target))

    def _present_display(self, show: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        self._presenter = None
        if self._pygame.display.get_surface() is None:
            show(*args, **kwargs)  # It raises pygame's own error.
        elif not args and not kwargs:
            self._present(show)
        elif self._is_version_1 or (not kwargs and is_plain_update(self._pygame, show, args)):
            self._present(functools.partial(show, *args, **kwargs), self._flip)
        else:
            show(*args, **kwargs)  # First, since a call that pygame refuses is no frame.
            self._present(lambda: None, self._flip)

    def _poll_for_events(self, poll: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._loop.polled(self)
        self._post_what_is_due()
        return poll(*args, **kwargs)

    def _wait_for_event(self, wait: Callable[..., Any], timeout: int = 0) -> Any:
        """A game that sleeps until an event must still be reached, or none could be sent."""
        if (clock := self._loop.clock) is None:
            return wait(timeout)
        if not self._is_version_1:
            timeout = max(int(timeout), 0)  # To pygame, less than 0 is no limit either.
            self._post_what_is_due()
        if get_ident() != self._loop.thread:
            return self._wait_in_real_time(wait, timeout)
        end = clock.read_recorded("event.wait") + timeout * _MS
        while not (event := self._poll()):
            if (left := end - clock.read_recorded("event.wait") if timeout else NOMINAL_FRAME) <= 0:
                break
            clock.sleep(min(NOMINAL_FRAME, left))
            self._loop.idle(self)
            self._post_what_is_due()
        return event

    def _wait_in_real_time(self, wait: Callable[[int], Any], timeout: int) -> Any:
        """For another thread, which must not move the game's clock."""
        end = monotonic_ns() + timeout * _MS
        while True:
            left = end - monotonic_ns() if timeout else NOMINAL_FRAME
            if (event := wait(max(min(left, NOMINAL_FRAME) // _MS, 1))) or left <= 0:
                return event
            self._post_what_is_due()

    def _quit(self, quit: Callable[[], None]) -> None:
        with contextlib.suppress(self._pygame.error):
            self._loop.keep_picture(self)
        if self._time is not None and quit.__module__ == "pygame.display":
            self._time.catch_up("quit")
        elif self._time is not None:
            self._time.note_quit()
        self._presenter = None
        quit()

    def _forget_presenter(self) -> None:
        self._presenter = None

    def _target(self) -> Any:
        try:
            return self._presenter if self._presenter and capture.size_of(self._presenter) else None
        except self._pygame.error:  # It has been destroyed.
            return None

    def _window(self) -> Any:
        """What an event from the window that is shown has as its `window`."""
        if self._is_version_1:
            return None
        return windows.window_showing(self._pygame, self._target())

    def _surface(self) -> Any:
        display = self._pygame.display
        return display.get_surface() if display.get_init() else None

    def _shown(self) -> Any:
        return self._target() or self._surface()

    def size(self) -> tuple[int, int] | None:
        if (target := self._target()) is not None:
            return capture.size_of(target)
        return surface.get_size() if (surface := self._surface()) else None

    def picture(self) -> Picture | None:
        return capture.reader(self._pygame, self._shown())

    def is_picture_fleeting(self) -> bool:
        return capture.is_fleeting(self._pygame, self._shown())

    def open_draw_log(self) -> DrawLog:
        from .drawing.log import PygameDrawLog

        self._draw_log = self._draw_log or PygameDrawLog(self._pygame, self._layer)
        return self._draw_log.open()

    def keep_alive(self) -> bool:
        if self._mixer is not None:
            self._mixer.note_held()
        if not self._pygame.display.get_init():
            return False
        if self._surface() and not self._loop.headless and not self.is_picture_fleeting():
            self._layer.flip(self._flip)  # Redraws what another window had covered.
        return bool(self._peek(self._pygame.QUIT))

    def begin_frame(self) -> None:
        """Input is in pygame's own queue already."""
        if self._mixer is not None:
            self._mixer.begin_frame()

    def _post_what_is_due(self) -> None:
        time = self._time
        if time is None or (time.is_idle() and not self.device.repeating):
            return
        if self._pygame.display.get_init():
            self.device.repeat_keys(time.fire_timers())

    def send_close(self) -> None:
        """As if the user clicked the close button of each window, the newest first."""
        pygame = self._pygame
        if not pygame.display.get_init():
            return
        for window in [] if self._is_version_1 else windows.open_windows(pygame)[::-1]:
            self.device.post(pygame.WINDOWCLOSE, window=window)
        self.device.post(pygame.QUIT)

    def names(self) -> dict[str, Any]:
        return {"pygame": self._pygame}


def _after_timers(time: PygameTime, name: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
    time.catch_up(name)
    return call(*args, **kwargs)
