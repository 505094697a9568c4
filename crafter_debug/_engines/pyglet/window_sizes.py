"""Gives a recorded game the sizes of its windows that the tape holds, and not the real ones."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._platform.patches import Patches
from . import headless
from .events import WINDOW, Event, EventQueue
from .numbering import Numbering

#: The platform's event for a new size. pyglet 2.0 has only the second.
RESIZES = ("_on_internal_resize", "on_resize")
#: Ours, which comes before that. Its arguments are `_Sizes`.
SIZES = "sizes"


class _Sizes(NamedTuple):
    """Those of one window. On a dense screen it has more pixels than its size says."""

    size: tuple[int, ...]
    pixels: tuple[int, ...]
    dpi: int


class WindowSizes:
    """The sizes that the game has been told. They change only when events are delivered."""

    def __init__(
        self, patches: Patches, platform: Any, events: EventQueue, windows: Numbering
    ) -> None:
        self._events = events
        self._windows = windows
        self._told: dict[int | None, _Sizes] = {}
        self._get_size, self._get_pixels = platform.get_size, platform.get_framebuffer_size
        self._set_size = platform.set_size
        patches.wrap(platform, "get_size", functools.partial(self._ask, "size"))
        patches.wrap(platform, "get_framebuffer_size", functools.partial(self._ask, "pixels"))
        self._is_asking = False

    def _ask(self, field: str, real: Callable[[Any], Any], window: Any) -> Any:
        told = self._told.get(self._windows.number_of(window))
        if told is None or self._events.is_gathering or self._is_asking:
            return real(window)
        return getattr(told, field)

    def _real(self, window: Any) -> _Sizes:
        self._is_asking = True  # One of the two calls may make the other.
        try:
            size, pixels = self._get_size(window), self._get_pixels(window)
        finally:
            self._is_asking = False
        return _Sizes(tuple(size), tuple(pixels), getattr(window, "_dpi", 96))

    def changes(self, events: list[Event]) -> list[Event]:
        """For the windows that are not as the game was told. `events` are to follow these."""
        found = []
        for number, window in self._windows.items():
            told = self._told.get(number)
            if not window.context or (real := self._real(window)) == told:
                continue
            found.append(Event(WINDOW, number, SIZES, tuple(real)))
            if told and not any(x.number == number and x.name in RESIZES for x in events):
                resize = next(name for name in RESIZES if name in window.event_types)
                found.append(Event(WINDOW, number, resize, real.size))
        return found

    def tell(self, event: Event) -> None:
        size, pixels, dpi = event.args
        window = self._windows.get(event.number)
        told = self._told[event.number] = _Sizes(tuple(size), tuple(pixels), dpi)
        if self._real(window) != told:  # It has come from a tape.
            window._dpi = dpi
            self._events.gather(self._resize, window, told)

    def _resize(self, window: Any, sizes: _Sizes) -> None:
        """So that the picture is whole. If the desktop refuses, the game does not learn of it."""
        if headless.is_egl(window):
            headless.resize_egl(window, *sizes.pixels)
        elif not window.fullscreen:
            self._set_size(window, *(sizes.size if sys.platform == "darwin" else sizes.pixels))
