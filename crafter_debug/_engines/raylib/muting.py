"""Keeps a game silent while it is headless or on its way to a tick."""

from __future__ import annotations

from collections.abc import Callable

from ..base import Loop
from .library import Library


class Muting:
    """Turns raylib's master volume down, and lets the game see the volume that it has set."""

    def __init__(self, loop: Loop, library: Library) -> None:
        self._loop = loop
        self._c = library.c
        #: The game's own volume, while it is muted.
        self._volume: float | None = None
        library.wrap("InitAudioDevice", self._open)
        library.wrap("SetMasterVolume", self._set_volume)
        library.wrap("GetMasterVolume", lambda real: self._volume or real())

    def update(self) -> None:
        tape = self._loop.tape
        is_silent = self._loop.headless or (tape is not None and tape.fast_forwarding)
        if is_silent and self._volume is None:
            self._volume = self._c.GetMasterVolume()
            self._c.SetMasterVolume(0)
        elif not is_silent and self._volume is not None:
            self._c.SetMasterVolume(self._volume)
            self._volume = None

    def _open(self, real: Callable[[], None]) -> None:
        real()
        self._volume = None
        self.update()

    def _set_volume(self, real: Callable[[float], None], volume: float, /) -> None:
        real(volume)
        self._volume = None
        self.update()
