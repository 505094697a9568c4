"""Takes the sound of a forked copy of the game to the sound card.

A sound server's library refuses to work after a fork. So the copy mixes into a pipe, through SDL's
`disk` driver, and `speaker.py` plays that in a process of its own.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..._platform.native_globals import file_of
from .sdl import set_hints

SAMPLES = 512  # in one buffer
_PIPE_SIZE = 4096  # the least, since all that waits in it is heard late

_Format = tuple[int, int, int]


class SpeakerPipe:
    """Starts a speaker each time that the mixer opens. That ends when the mixer closes."""

    def __init__(self, sdl: Any) -> None:
        self._sdl = sdl
        self._last: int | None = None

    @contextlib.contextmanager
    def listening(self, format: Callable[[], _Format | None]) -> Iterator[None]:
        """Open the mixer within it. `format` tells how it has opened."""
        import fcntl

        outlet, inlet = os.pipe()
        settings = {"SDL_DISKAUDIOFILE": f"/proc/self/fd/{inlet}", "SDL_DISKAUDIODELAY": "0"}
        try:
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
            set_hints(self._sdl, SDL_AUDIODRIVER="disk")
            for name, value in settings.items():
                os.putenv(name, value)
            yield
            if (opened := format()) is not None:
                self._start(outlet, opened)
        finally:
            for name in settings:
                os.putenv(name, os.environ[name]) if name in os.environ else os.unsetenv(name)
            os.close(outlet)
            os.close(inlet)

    def _start(self, outlet: int, format: _Format) -> None:
        if self._last is not None:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._last, os.WNOHANG)
        script = Path(__file__).with_name("speaker.py")
        arguments = map(str, (script, file_of(self._sdl.SDL_Init), *format, SAMPLES))
        self._last = os.posix_spawn(
            sys.executable,
            [sys.executable, "-I", "-S", *arguments],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_DUP2, outlet, 0)],
            setsid=True,
            setsigmask=(),
        )
