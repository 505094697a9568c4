"""What to run and how, as it is handed to the game's process."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from .._engines.registry import HEADLESS_ENVIRONMENT
from .._protocol.errors import DebugError, did_you_mean, near_names
from .._protocol.limits import MAX_NAME

_RUNNER = "crafter_debug._run.child"
HASH_SEED = "PYTHONHASHSEED"
HEADLESS = HEADLESS_ENVIRONMENT


class Options(NamedTuple):
    script: str | None
    module: str | None
    args: list[str]
    headless: bool = False
    paused: bool = False
    seed: int | None = None
    hold_on_crash: bool = False
    name: str | None = None
    #: The tape's path, or whether to keep one in the user's folder of tapes.
    record: str | bool = True
    replay: str | None = None
    allow_edits: bool = False
    allow_side_effects: bool = False

    id: str | None = None
    #: Whether to serve requests before the program's first line, until a client resumes it.
    stop_at_entry: bool = False
    #: The process that the game must not outlive.
    owner: int | None = None
    #: Set where it is our choice, which the game's own children are not to inherit.
    hash_seed: int | None = None
    #: The file that an earlier generation has left, or that holds a question about the past.
    seek_state: str | None = None
    query_file: str | None = None

    def check(self, cwd: Path) -> None:
        if (self.script is None) == (self.module is None):
            raise DebugError("bad_request", "Give either a script or a module to run.")
        if not cwd.is_dir():
            raise DebugError("not_found", f"There is no folder {str(cwd)!r} to run it in.")
        if self.script is not None:
            _check_script(self.script, cwd)
        if self.name is not None and not 0 < len(self.name) <= MAX_NAME:
            raise DebugError("bad_request", f"A name is 1 to {MAX_NAME} characters long.")

    def command(self, *python_flags: str) -> list[str]:
        """A new interpreter, since a seed must reach it before it hashes its first string."""
        return [sys.executable, *python_flags, "-m", _RUNNER, json.dumps(self._asdict())]

    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        if self.hash_seed is not None:
            environment[HASH_SEED] = str(self.hash_seed)
        elif self.seed is not None:
            environment[HASH_SEED] = str(self.seed % 2**32)
        return environment | (HEADLESS if self.headless else {})

    def take_hash_seed(self) -> int:
        """In the game's process: the one that it started with."""
        if self.hash_seed is not None and self.seed is None:
            return int(os.environ.pop(HASH_SEED))
        return int(text) if (text := os.environ.get(HASH_SEED, "")).isdecimal() else 0


def _check_script(script: str, cwd: Path) -> None:
    path = cwd / script
    if re.fullmatch(r"python[\d.]*(\.exe)?", path.name) and not path.is_dir():
        raise DebugError(
            "bad_request",
            f"Leave out {script!r}: the game runs under {sys.executable}. To use another "
            "environment, install crafter-debug there.",
        )
    if not path.exists():
        near = near_names(path.name, (each.name for each in path.parent.glob("*.py")))
        message = f"There is no {script!r} in {cwd.absolute()}.{did_you_mean(near)}"
        advice = "Give a script's path, or a module with -m (module=)."
        raise DebugError("not_found", f"{message} {advice}", {"near": near})
