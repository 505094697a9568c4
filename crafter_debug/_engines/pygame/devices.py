"""Gives a forked copy of a pygame game a window, sound and joysticks of its own.

A copy shares its connections to the display and the sound server with the live game, and it lacks
SDL's threads, whose locks may be held. So it must neither use nor close what SDL has open. Instead
SDL's global variables are put back as they were before SDL started, and SDL is started again.
Surfaces and sounds lie on the heap, and stay as they are.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from inspect import unwrap
from typing import Any, NamedTuple

from ..._platform.native_globals import NativeGlobals
from ..._platform.patches import Patches
from . import capture, windows
from .mixer_state import MixerState
from .sdl import SurfaceStruct, library_of, set_hints
from .virtual_mixer.mixer import VirtualMixer

_AUDIO_LOG, _SILENT = 4, 7  # SDL_LOG_CATEGORY_AUDIO, and a priority above all


class _Screen(NamedTuple):
    """The pixels that the game draws on, and those that the window shows instead."""

    drawn: int
    shown: int
    size: int


class PygameDevices:
    """The `Devices` of pygame. It must be made before the game starts any part of pygame."""

    def __init__(
        self,
        patches: Patches,
        pygame: Any,
        shown: Callable[[], Any],
        is_own_event: Callable[[Any], bool],
        reopen_joysticks: Callable[[], None],
        virtual_mixer: VirtualMixer | None,
    ) -> None:
        self._pygame = pygame
        self._shown = shown
        self._is_own_event = is_own_event
        self._reopen_joysticks = reopen_joysticks
        self._is_copy = self._is_headless = False
        self._mode: dict[str, Any] = {}
        self._event_rules: dict[str, Callable[[], object]] = {}  # in the order of their making
        self._screen: _Screen | None = None
        self._lasting_obstacle = self._keep_globals()
        if self._lasting_obstacle is not None:
            return
        has_mixer = type(pygame.mixer) is type(sys)
        self._mixer = MixerState(patches, pygame, self._sdl, virtual_mixer) if has_mixer else None
        for owner in (pygame, pygame.display):
            patches.wrap(owner, "init", self._start)
        patches.wrap(pygame.display, "set_mode", self._set_mode)
        for name in ("flip", "update"):
            patches.wrap(pygame.display, name, self._show)
        for name in ("set_blocked", "set_allowed"):
            patches.wrap(pygame.event, name, self._set_event_rule)
        for name in ("set_cursor", "set_system_cursor"):
            patches.wrap(pygame.mouse, name, self._set_cursor)

    def _keep_globals(self) -> str | None:
        pygame = self._pygame
        if sys.platform != "linux" or sys.maxsize < 2**32:
            return "they need 64-bit Linux"
        major, minor, patch = pygame.get_sdl_version()
        if major != 2 or minor < 24 or patch >= 50:  # From 50 on, it stands on SDL 3.
            return f"they need SDL 2.24 or a later SDL 2, and this is {major}.{minor}.{patch}"
        try:
            self._sdl = sdl = library_of(pygame.display)
            self._sdl_globals = NativeGlobals(sdl.SDL_Init)
            # These two hold SDL's renderer and its window.
            self._display_globals = NativeGlobals(sdl.PyInit_display, (".bss",))
            self._base_globals = NativeGlobals(library_of(pygame.base).PyInit_base, (".bss",))
        except (OSError, KeyError, AttributeError) as error:
            return f"this build of pygame cannot be read ({error})"
        return None

    # The game's calls

    def _start(self, init: Callable[[], Any]) -> Any:
        if self._is_copy:
            self._set_hints()
        return init()

    def _set_hints(self) -> None:
        """A graphics driver does not survive a fork, so a copy draws its window without one."""
        set_hints(self._sdl, SDL_FRAMEBUFFER_ACCELERATION="0", SDL_RENDER_DRIVER="software")
        if self._is_headless:
            set_hints(self._sdl, SDL_VIDEODRIVER="dummy")
        self._sdl.SDL_LogSetPriority(_AUDIO_LOG, _SILENT)

    def _set_mode(self, set_mode: Any, *args: Any, **named: Any) -> Any:
        if self._is_copy:
            surface = self._set_mode_in_copy(set_mode, *args, **named)
        else:
            surface = set_mode(*args, **named)
        self._mode = dict(zip(("size", "flags", "depth", "display", "vsync"), args, strict=False))
        self._mode |= named
        return surface

    def _set_mode_in_copy(
        self, set_mode: Any, size: Any = (0, 0), flags: int = 0, *more: Any, **named: Any
    ) -> Any:
        self._set_hints()
        flags &= ~self._pygame.FULLSCREEN if self._is_headless else ~0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no fast renderer")
            return set_mode(size, flags, *more, **named)

    def _show(self, show: Callable[..., None], *args: Any, **named: Any) -> None:
        if (screen := self._screen) is not None:
            surface = self._pygame.display.get_surface()
            if surface is not None and SurfaceStruct.of(surface).pixels == screen.drawn:
                ctypes.memmove(screen.shown, screen.drawn, screen.size)
            else:  # It has made a new one, and draws on that.
                self._screen = None
        show(*args, **named)

    def _set_event_rule(self, set_rule: Any, *args: Any, **named: Any) -> None:
        set_rule(*args, **named)
        self._event_rules.pop(key := f"{set_rule.__name__}{args}{named}", None)
        self._event_rules[key] = functools.partial(unwrap(set_rule), *args, **named)

    def _set_cursor(self, set_cursor: Any, *args: Any, **named: Any) -> None:
        with contextlib.suppress(*[self._pygame.error] * self._is_headless):
            set_cursor(*args, **named)

    # Devices

    def obstacle(self) -> str | None:
        if self._lasting_obstacle is not None:
            return self._lasting_obstacle
        pygame, shown = self._pygame, self._shown()
        if shown is not None and capture.is_fleeting(pygame, shown):
            return "the game draws with OpenGL or a Renderer"
        if pygame.display.get_init() and any(windows.open_windows(pygame)):
            return "the game has a Window of its own"
        if shown is not None and not isinstance(shown, pygame.Surface):
            return "the game has a Window of its own"
        return None

    def files(self) -> set[str]:
        return {os.path.realpath(os.environ.get("SDL_DISKAUDIOFILE", "sdlaudio.raw"))}

    def note_state(self) -> None:
        if self._mixer is not None:
            self._mixer.note()

    def picture_memory(self) -> range:
        if (surface := self._pygame.display.get_surface()) is None:
            return range(0)
        _, _, height, pitch = (struct := SurfaceStruct.of(surface)).layout()
        return range(struct.pixels, struct.pixels + height * pitch) if struct.pixels else range(0)

    def window_position(self) -> tuple[int, int] | None:
        if self._lasting_obstacle is not None or not (window := self._window()):
            return None
        x, y = ctypes.c_int(), ctypes.c_int()
        self._sdl.SDL_GetWindowPosition(ctypes.c_void_p(window), ctypes.byref(x), ctypes.byref(y))
        return x.value, y.value

    def _window(self) -> int | None:
        return next(windows.handles(self._pygame), None)

    def reopen(
        self,
        *,
        headless: bool,
        position: tuple[int, int] | None,
        opening: AbstractContextManager[None],
    ) -> None:
        pygame = self._pygame
        self._is_copy, self._is_headless = True, headless
        had_joysticks = pygame.joystick.get_init()
        reopen_display = self._note_display(position) if pygame.display.get_init() else None
        self._sdl_globals.restore()
        self._set_hints()
        with opening:
            if self._mixer is not None:
                self._mixer.reopen(headless=headless)
            events = reopen_display() if reopen_display else []
            if had_joysticks:
                unwrap(pygame.joystick.init)()
        if had_joysticks:
            self._reopen_joysticks()
        if reopen_display is not None:
            unwrap(pygame.event.clear)()  # What the new devices say as they open is not the past.
            for event in events:
                unwrap(pygame.event.post)(event)
            for set_rule in self._event_rules.values():
                set_rule()

    def _note_display(self, position: tuple[int, int] | None) -> Callable[[], list[Any]]:
        """Returns what opens one like it, and gives the queued events that the game posted."""
        pygame, sdl, mouse = self._pygame, self._sdl, self._pygame.mouse
        surface, window = pygame.display.get_surface(), self._window()
        events = [*filter(self._is_own_event, unwrap(pygame.event.get)(pump=False))]
        event_filter, argument = ctypes.c_void_p(), ctypes.c_void_p()
        sdl.SDL_GetEventFilter(ctypes.byref(event_filter), ctypes.byref(argument))
        takes_text, is_relative = sdl.SDL_IsTextInputActive(), sdl.SDL_GetRelativeMouseMode()
        is_visible, is_grabbed, cursor = sdl.SDL_ShowCursor(-1), pygame.event.get_grab(), None
        with contextlib.suppress(pygame.error):
            cursor = mouse.get_cursor()

        def reopen() -> list[Any]:
            self._display_globals.restore()
            self._base_globals.forget(window or 0)
            unwrap(pygame.display.init)()
            sdl.SDL_SetEventFilter(event_filter, argument)
            if surface is not None:
                self._reopen_window(surface, position)
            if not takes_text:
                sdl.SDL_StopTextInput()
            sdl.SDL_ShowCursor(is_visible)
            pygame.event.set_grab(is_grabbed)
            sdl.SDL_SetRelativeMouseMode(is_relative)
            if cursor is not None and not self._is_headless:
                with contextlib.suppress(pygame.error):
                    mouse.set_cursor(cursor)
            return events

        return reopen

    def _reopen_window(self, surface: Any, position: tuple[int, int] | None) -> None:
        """The game's Surface stays the display, and keeps its pixels: views may point into them."""
        pygame, old = self._pygame, SurfaceStruct.of(surface)
        old.keep()
        mode = self._mode | {"size": surface.get_size(), "display": 0}
        if self._is_headless:
            mode["vsync"] = 0
        self._screen = None
        self._set_mode_in_copy(unwrap(pygame.display.set_mode), **mode)
        new = SurfaceStruct.of(surface)
        if pygame.display.get_surface() is not surface or new.layout() != old.layout():
            raise RuntimeError("The new window is not like the old one.")
        if not self._is_headless:
            _, _, height, pitch = old.layout()
            self._screen = _Screen(old.pixels, new.pixels, height * pitch)
            if position is not None:
                self._sdl.SDL_SetWindowPosition(ctypes.c_void_p(self._window()), *position)
        new.take_pixels_of(old)
