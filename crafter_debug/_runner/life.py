"""One generation of a game's process: how it was started, and how to start another like it."""

from __future__ import annotations

import json
import os
import secrets
import sys
from pathlib import Path

from .._host.station import Station
from .._launch.options import Options
from .._replay.rig import Rig, Script, start_of
from . import launchers, program


class Life:
    """Made before the game runs, since it may change its folder and its environment."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.cwd = Path.cwd()
        self.environment = dict(os.environ)
        self._hash_seed = options.take_hash_seed()

    def command(self, **changes: object) -> list[str]:
        options = self.options._asdict() | {"handover": None, "stop_at_entry": False} | changes
        return [sys.executable, *sys.orig_argv[1:-1], json.dumps(options)]

    def rig(self, station: Station, script: Script | None) -> Rig:
        options = launchers.as_script(self.options)
        # On a tape of version 1, the launcher was the game.
        if options is not self.options and script and script.tape.survey().version == 1:
            options = self.options
        seed = secrets.randbits(64) if options.seed is None else options.seed
        name = options.module or Path(options.script or "").name
        start = start_of(name, options.args, seed, self._hash_seed)
        return Rig(station, program.folder_of(options), start, script)
