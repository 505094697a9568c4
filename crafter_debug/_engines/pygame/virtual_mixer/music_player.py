"""Plays the music that pygame has loaded, without telling pygame when it ends."""

from __future__ import annotations

import ctypes
from typing import Any

from ...._core.loop.clock import SECOND

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _slot(music: Any, name: str) -> ctypes.c_void_p:
    """pygame's own variable, which it lends to its mixer in this way."""
    address = _address_in(getattr(music, name), f"pygame.music_mixer.{name}".encode())
    return ctypes.c_void_p.from_address(address)


class MusicPlayer:
    """SDL_mixer's music. pygame's `play` would have SDL's thread go on to the queued piece."""

    def __init__(self, music: Any, library: Any) -> None:
        self._library = library
        self._loaded, self._queued = _slot(music, "_MUSIC_POINTER"), _slot(music, "_QUEUE_POINTER")
        self._stop_and_free_queued = music.stop
        library.Mix_MusicDuration.restype = ctypes.c_double
        library.Mix_GetMusicLoopLengthTime.restype = ctypes.c_double

    def is_loaded(self) -> bool:
        return bool(self._loaded)

    def is_playing(self) -> bool:
        return bool(self._library.Mix_PlayingMusic())

    def lengths(self) -> tuple[int, int] | None:
        """Of the loaded piece, and of the part that a loop repeats. None if SDL cannot tell."""
        if (whole := self._library.Mix_MusicDuration(self._loaded)) < 0:
            return None
        repeated = self._library.Mix_GetMusicLoopLengthTime(self._loaded)
        return round(whole * SECOND), round((repeated if repeated > 0 else whole) * SECOND)

    def play(self, times: int, position: int, fade_ms: int = 0) -> bool:
        """False if the piece cannot be wound to that position."""
        self.halt()  # SDL would wait for a fade to end.
        seconds = ctypes.c_double(position / SECOND)
        return bool(self._library.Mix_FadeInMusicPos(self._loaded, times, fade_ms, seconds) == 0)

    def pause(self) -> None:
        self._library.Mix_PauseMusic()

    def halt(self) -> None:
        self._library.Mix_HaltMusic()

    def load_queued(self) -> bool:
        """False if there is none."""
        if not self._queued:
            return False
        self._loaded.value, self._queued.value = self._queued.value, self._loaded.value
        self._stop_and_free_queued()
        return True
