"""The user's folder of tapes that nobody named, and of runs' scratch folders."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

from .._protocol.limits import MAX_SHELF_BYTES, MAX_SHELVED_TAPES, MAX_TAPE_BYTES
from .._protocol.rendering import file_word

# Only files with such names are ours to remove: the folder may be any that the user chose.
_TAPE = re.compile(r".*-\d{8}-\d{6}-([0-9a-f]{8})(-\d+)?\.tape")
_SCRATCH = re.compile(r"([0-9a-f]{8})-(\d{1,9})\.scratch")


def shelf() -> Path:
    """Made if need be. Raises OSError."""
    if moved := os.environ.get("CRAFTER_DEBUG_TAPES"):
        folder = Path(moved).expanduser().absolute()
    else:
        import platformdirs

        folder = platformdirs.user_state_path("crafter-debug", appauthor=False) / "tapes"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def tape_name(game: str, run_id: str, generation: int = 0) -> str:
    life = f"-{generation}" if generation else ""
    return f"{file_word(game)}-{time.strftime('%Y%m%d-%H%M%S')}-{run_id}{life}.tape"


def scratch_folder(folder: Path, run_id: str) -> Path:
    """For as long as it is there, the run counts as live and its tape is spared."""
    (scratch := folder / f"{run_id}-{os.getpid()}.scratch").mkdir(mode=0o700, exist_ok=True)
    return scratch


def make_room(folder: Path) -> None:
    """For one more tape of full length. The oldest go first, and so does what dead runs left."""
    import psutil

    live, tapes = set(), []
    for path in folder.iterdir():
        if scratch := _SCRATCH.fullmatch(path.name):
            if psutil.pid_exists(int(scratch[2])):
                live.add(scratch[1])
            else:
                shutil.rmtree(path, ignore_errors=True)
        elif tape := _TAPE.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                tapes.append((status.st_mtime, status.st_size, path, tape))
    used = MAX_TAPE_BYTES
    for number, (_, size, path, tape) in enumerate(sorted(tapes, reverse=True, key=_age), 2):
        used += size
        is_in_use = tape[1] in live and not tape[2]
        if (used > MAX_SHELF_BYTES or number > MAX_SHELVED_TAPES) and not is_in_use:
            with contextlib.suppress(OSError):
                path.unlink()


def _age(tape: tuple[float, int, Path, object]) -> float:
    return tape[0]
