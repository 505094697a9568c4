"""pygame and pygame-ce: where frames end, and what the window shows."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from .._core.clock import NOMINAL_FRAME, SECOND
from . import pygame_capture
from .adapter import Loop, Picture, Recording
from .pygame_input import PygameInput
from .pygame_tape import PygameTape
from .pygame_time import PygameTime


class PygameAdapter:
    name = "pygame"

    def __init__(self, loop: Loop, pygame: Any) -> None:
        self._loop = loop
        self._pygame = pygame
        self._peek, self._flip = pygame.event.peek, pygame.display.flip
        self._time = PygameTime(loop, pygame) if loop.clock else None
        self.device = PygameInput(loop.patches, pygame)
        #: The Window or Renderer that presented last, if it was not the display.
        self._presenter: Any = None
        self.recording: Recording | None = None
        if loop.tape is not None:
            self.recording = PygameTape(loop, pygame, self.device, self._shown)
        self._poll = pygame.event.poll
        patches = loop.patches
        for name in ("flip", "update"):
            patches.wrap(pygame.display, name, self._present_display)
        for name in ("get", "poll", "pump", "peek"):
            patches.wrap(pygame.event, name, self._look_for_events)
        patches.wrap(pygame.event, "wait", self._wait_for_event)
        for owner in (pygame, pygame.display):
            patches.wrap(owner, "quit", self._quit)
            patches.wrap(owner, "init", self._open)
        patches.wrap(pygame.display, "set_mode", self._open)
        if loop.headless:
            for name in ("set_cursor", "set_system_cursor"):
                patches.wrap(pygame.mouse, name, self._without_a_screen)
        if hasattr(pygame, "Window"):
            patches.wrap(pygame.Window, "flip", self._present_on)
        patches.after_import("pygame._sdl2.video", self._patch_renderer)

    def _open(self, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._loop.expect_frames()
        return original(*args, **kwargs)

    def _without_a_screen(self, original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(self._pygame.error):  # The headless driver has no cursors.
            original(*args, **kwargs)

    def _patch_renderer(self, video: Any) -> None:
        self._loop.patches.wrap(video.Renderer, "present", self._present_on)

    def _present_on(self, show: Callable[[Any], None], target: Any) -> None:
        self._presenter = target
        self._loop.present(self, lambda: show(target))

    def _present_display(self, show: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        self._presenter = None
        if self._pygame.display.get_surface() is None:
            show(*args, **kwargs)  # It raises pygame's own error.
        else:
            self._loop.present(
                self, functools.partial(show, *args, **kwargs) if args or kwargs else show
            )

    def _look_for_events(self, look: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._loop.polled(self)
        self._post_what_is_due()
        return look(*args, **kwargs)

    def _wait_for_event(self, wait: Callable[..., Any], timeout: int = 0) -> Any:
        """A game that sleeps until an event must still be reached, or none could be sent."""
        if (clock := self._loop.clock) is None:
            return wait(timeout)
        end = clock.show("event.wait") + timeout * SECOND // 1000
        while not (event := self._poll()):
            if (left := end - clock.show("event.wait") if timeout else NOMINAL_FRAME) <= 0:
                break
            clock.sleep(min(NOMINAL_FRAME, left))
            self._loop.idle(self)
            self._post_what_is_due()
        return event

    def _quit(self, quit: Callable[[], None]) -> None:
        with contextlib.suppress(self._pygame.error):
            self._loop.keep_picture(self)
        if self._time is not None and quit.__module__ != "pygame.display":
            self._time.forget_timers()
        self._presenter = None
        quit()

    def _target(self) -> Any:
        try:
            return (
                self._presenter
                if self._presenter and pygame_capture.size_of(self._presenter)
                else None
            )
        except self._pygame.error:  # It has been destroyed.
            return None

    def _surface(self) -> Any:
        display = self._pygame.display
        return display.get_surface() if display.get_init() else None

    def _shown(self) -> Any:
        return self._target() or self._surface()

    def size(self) -> tuple[int, int] | None:
        if (target := self._target()) is not None:
            return pygame_capture.size_of(target)
        return surface.get_size() if (surface := self._surface()) else None

    def picture(self) -> Picture | None:
        return pygame_capture.reader(self._pygame, self._shown())

    def is_picture_fleeting(self) -> bool:
        return pygame_capture.is_fleeting(self._pygame, self._shown())

    def keep_alive(self) -> bool:
        if not self._pygame.display.get_init():
            return False
        if self._surface() and not self._loop.headless and not self.is_picture_fleeting():
            self._flip()  # Redraws what another window had covered.
        return bool(self._peek(self._pygame.QUIT))

    def begin_frame(self) -> None:
        """Input is in pygame's own queue already."""

    def _post_what_is_due(self) -> None:
        time = self._time
        if time is None or (time.is_idle() and not self.device.repeating):
            return
        if self._pygame.display.get_init():
            self.device.repeat_keys(time.fire_timers())

    def send_close(self) -> None:
        if self._pygame.display.get_init():
            self._pygame.event.post(self._pygame.event.Event(self._pygame.QUIT))

    def names(self) -> dict[str, Any]:
        return {"pygame": self._pygame}
