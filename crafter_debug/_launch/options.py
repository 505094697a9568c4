"""What to run and how, as it is handed to the game's process."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from .._protocol.errors import DebugError


class Options(NamedTuple):
    script: str | None
    module: str | None
    args: list[str]
    headless: bool
    paused: bool
    seed: int | None
    hold_on_crash: bool
    name: str | None = None
    id: str | None = None
    #: The process that the game must not outlive.
    owner: int | None = None

    def check(self, cwd: Path) -> None:
        if (self.script is None) == (self.module is None):
            raise DebugError("bad_request", "Give either a script or a module to run.")
        if not cwd.is_dir():
            raise DebugError("not_found", f"There is no folder {str(cwd)!r} to run it in.")
        if self.script is not None and not (cwd / self.script).exists():
            message = f"There is no {self.script!r} in {cwd.absolute()}."
            raise DebugError("not_found", f"{message} Give a script's path, or a module with -m.")
        if self.name is not None and not 0 < len(self.name) <= 200:
            raise DebugError("bad_request", "A name is 1 to 200 characters long.")

    def command(self, *python_flags: str) -> list[str]:
        """A new interpreter, since a seed must reach it before it hashes its first string."""
        return [sys.executable, *python_flags, "-m", __package__ or "", json.dumps(self._asdict())]

    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        if self.seed is not None:
            environment["PYTHONHASHSEED"] = str(self.seed % 2**32)
        if self.headless:
            # Unlike `dummy`, this driver has OpenGL. It must not use it for plain surfaces.
            environment |= {"SDL_VIDEODRIVER": "offscreen", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
            environment["SDL_AUDIODRIVER"] = "dummy"
        return environment
