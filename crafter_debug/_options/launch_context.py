"""One generation of a game's process: how it was started, and how to start another like it."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from .._platform import supervisor
from .options import Options


class LaunchContext:
    """The options, folder and environment with which the game's process began.

    It is made before the game runs, since the game may change its folder and its environment.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.cwd = Path.cwd()
        #: What a supervisor has told it, if it has one. The game's own children are not told.
        self.supervisor = os.environ.pop(supervisor.VARIABLE, None)
        self.environment = dict(os.environ)
        self.hash_seed = options.take_hash_seed()

    def command(self, **changes: object) -> list[str]:
        options = self.options._asdict() | {"seek_link": None, "stop_at_entry": False} | changes
        return [sys.executable, *sys.orig_argv[1:-1], json.dumps(options)]
