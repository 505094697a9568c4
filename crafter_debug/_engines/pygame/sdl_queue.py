"""SDL's own queue of events. pygame cannot take one event from it and leave the rest in order."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

_KEY_DOWN, _KEY_UP, _FIRST_TYPE, _LAST_TYPE = 0x300, 0x301, 0, 0xFFFF
_ADD, _PEEK, _GET = range(3)
# An SDL_Event as 32-bit words, with where a key's event has its scancode. Its modifiers are the
# 16 bits at byte 24.
_WORDS, _SCANCODE_WORD, _MODIFIER_HALF_WORD = 14, 4, 12


class KeyEvent(NamedTuple):
    """A key that has gone down or up."""

    is_down: bool
    scancode: int
    modifiers: int


class SdlQueue:
    """The queue of the SDL 2 that pygame has loaded.

    A key's event that was posted through pygame has a type of its own there, and is never taken.
    """

    def __init__(self, library: ctypes.CDLL) -> None:
        self._has, self._peep = library.SDL_HasEvents, library.SDL_PeepEvents

    @classmethod
    def of(cls, pygame: Any) -> SdlQueue | None:
        """None if its SDL is not one that is known here."""
        if pygame.get_sdl_version()[0] != 2:
            return None
        try:  # A library's symbols include those of the libraries that it needs, but on Windows.
            return cls(ctypes.PyDLL("SDL2" if sys.platform == "win32" else pygame.event.__file__))
        except (OSError, AttributeError):
            return None

    def is_empty(self) -> bool:
        return not self._has(_FIRST_TYPE, _LAST_TYPE)

    def take_keys(self, scancodes: frozenset[int], takes: Callable[[KeyEvent], bool]) -> None:
        """Asks `takes` about each waiting event of those keys in turn. True removes it."""
        if not self._has(_KEY_DOWN, _KEY_UP):
            return
        waiting = memoryview(self._read(_PEEK, _KEY_DOWN, _KEY_UP)).cast("I")
        if scancodes.isdisjoint(waiting[_SCANCODE_WORD::_WORDS]):
            return
        # Not by SDL_FilterEvents, which would run Python code while it holds the queue's lock.
        events, kept = memoryview(self._read(_GET, _FIRST_TYPE, _LAST_TYPE)), []
        for at in range(0, len(events), 4 * _WORDS):
            event = events[at : at + 4 * _WORDS]
            kind, scancode = event.cast("I")[0], event.cast("I")[_SCANCODE_WORD]
            is_asked = kind in (_KEY_DOWN, _KEY_UP) and scancode in scancodes
            modifiers = event.cast("H")[_MODIFIER_HALF_WORD]
            if not (is_asked and takes(KeyEvent(kind == _KEY_DOWN, scancode, modifiers))):
                kept.append(event)
        self._peep(b"".join(kept), len(kept), _ADD, 0, 0)

    def _read(self, action: int, first: int, last: int) -> bytes:
        most = max(self._peep(None, 0, _PEEK, first, last), 0)
        buffer = ctypes.create_string_buffer(4 * _WORDS * most)
        found = max(self._peep(buffer, most, action, first, last), 0) if most else 0
        return buffer.raw[: 4 * _WORDS * found]
