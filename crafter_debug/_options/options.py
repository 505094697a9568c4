"""What to run and how, as it is handed to the game's process.

The options that a user may choose are declared here, as the fields of `Options` that have a `Help`.
The command line, `launch`, the MCP tool and the editors' configuration take them from `CHOICES`.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

from .._engines.registry import HEADLESS_ENVIRONMENT
from .._protocol.choices import ALLOW_EDITS, ALLOW_SIDE_EFFECTS
from .._protocol.errors import DebugError, did_you_mean, near_names
from .._protocol.limits import DEFAULT_CHECKPOINT_MEMORY, MAX_NAME

_RUNNER = "crafter_debug._run.child"
_MAX_CHECKPOINT_MEMORY = 2**20
HASH_SEED = "PYTHONHASHSEED"


class Help(NamedTuple):
    """What the command line says of an option. One with no `metavar` is a flag.

    The flag of an option that is on by default begins with `--no-`, and `text` is about that.
    """

    text: str
    metavar: str | None = None


class Options(NamedTuple):
    """A program, what the user has chosen for its run, and what its launcher adds to that."""

    script: str | None
    module: str | None
    args: list[str]

    headless: Annotated[bool, Help("Run with no window and no sound, on a simulated clock.")] = (
        False
    )
    paused: Annotated[bool, Help("Pause the game at its first frame.")] = False
    seed: Annotated[
        int | None, Help("Make random numbers and time the same on every run.", "N")
    ] = None
    name: Annotated[
        str | None, Help("The game's name for `ls` and -i. By default, the script's.", "TEXT")
    ] = None
    #: The tape's path, or whether to keep one in the user's folder of tapes.
    record: Annotated[
        bool | str, Help("Save the tape in FILE, and not in the folder of tapes.", "FILE")
    ] = True
    replay: Annotated[
        str | None, Help("Play a tape again, and fail where the run differs from it.", "FILE")
    ] = None
    allow_edits: Annotated[bool, Help(ALLOW_EDITS)] = False
    allow_side_effects: Annotated[bool, Help(ALLOW_SIDE_EFFECTS)] = False
    sandbox: Annotated[
        bool, Help("Keep the game from changing files, using sockets and starting programs.")
    ] = False
    checkpoints: Annotated[
        bool, Help("Keep no checkpoints, the copies of the game that make going back quick.")
    ] = True
    checkpoint_memory: Annotated[
        int, Help("The most memory that the checkpoints may take.", "MB")
    ] = DEFAULT_CHECKPOINT_MEMORY
    hotkeys: Annotated[
        bool, Help("Leave the debugger's keys, Ctrl+F7 to Ctrl+F10, to the game.")
    ] = True

    hold_on_crash: bool = False
    id: str | None = None
    #: Whether to serve requests before the program's first line, until a client resumes it.
    stop_at_entry: bool = False
    #: The process that the game must not outlive.
    owner: int | None = None
    #: Set where it is our choice, which the game's own children are not to inherit.
    hash_seed: int | None = None
    #: The number of the socket on which an earlier generation sends its plan for a seek.
    seek_link: int | None = None
    #: The file that holds a query about the past.
    query_file: str | None = None
    #: The file that holds a trial of `explore`'s. `seek_link` is then for its checkpoint.
    trial_file: str | None = None

    def check(self, cwd: Path) -> None:
        if (self.script is None) == (self.module is None):
            raise DebugError("bad_request", "Give either a script or a module to run.")
        if not cwd.is_dir():
            raise DebugError("not_found", f"There is no folder {str(cwd)!r} to run it in.")
        if self.script is not None:
            _check_script(self.script, cwd)
        if self.name is not None and not 0 < len(self.name) <= MAX_NAME:
            raise DebugError("bad_request", f"A name is 1 to {MAX_NAME} characters long.")
        if self.sandbox and not self.record and self.replay is None:
            raise DebugError("bad_request", "A sandbox needs a tape. Leave out --no-record.")
        memory = self.checkpoint_memory
        if type(memory) is not int or not 1 <= memory <= _MAX_CHECKPOINT_MEMORY:
            raise DebugError(
                "bad_request",
                f"The memory for checkpoints is a whole number of megabytes from 1 to "
                f"{_MAX_CHECKPOINT_MEMORY:,}, not {memory!r}. To keep none, use --no-checkpoints "
                "(checkpoints=False).",
            )

    def command(self, *python_flags: str) -> list[str]:
        """A new interpreter, since a seed must reach it before it hashes its first string."""
        return [sys.executable, *python_flags, "-m", _RUNNER, json.dumps(self._asdict())]

    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        if self.hash_seed is not None:
            environment[HASH_SEED] = str(self.hash_seed)
        elif self.seed is not None:
            environment[HASH_SEED] = str(self.seed % 2**32)
        return environment | (HEADLESS_ENVIRONMENT if self.headless else {})

    def take_hash_seed(self) -> int:
        """In the game's process: the one that it started with."""
        if self.hash_seed is not None and self.seed is None:
            return int(os.environ.pop(HASH_SEED))
        return int(text) if (text := os.environ.get(HASH_SEED, "")).isdecimal() else 0


class Choice(NamedTuple):
    """An option that a user may choose."""

    type: Any
    default: Any
    help: Help


CHOICES = {
    name: Choice(get_args(hint)[0], Options._field_defaults[name], get_args(hint)[1])
    for name, hint in Options.__annotations__.items()
    if hasattr(hint, "__metadata__")
}


def choice_fields(*, without: tuple[str, ...] = (), **defaults: Any) -> list[tuple[str, Any, Any]]:
    """The name, type and default of each, for a front end that makes a struct of its arguments."""
    return [
        (name, choice.type, defaults.get(name, choice.default))
        for name, choice in CHOICES.items()
        if name not in without
    ]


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
