"""The user's folder of tapes that nobody named, and of runs' scratch folders."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from ..._discovery.liveness import Liveness, judge, pid_space, start_time
from ..._format.rendering import file_word
from ..._protocol.limits import MAX_STORE_BYTES, MAX_STORED_TAPES, MAX_TAPE_BYTES

# Only files with such names are ours to remove: the folder may be any that the user chose.
_TAPE = re.compile(r".*-\d{8}-\d{6}-([0-9a-f]{8})(-\d+)?\.tape")
_SCRATCH = re.compile(r"([0-9a-f]{8})-(\d{1,9})\.scratch")
_CLAIM = "claim.json"
SANDBOX = "overlay"  # Its name in the scratch folders of every version, whose saves we keep.


class Claim(NamedTuple):
    """What a run leaves in its scratch folder, for whoever makes room among the tapes."""

    #: These two tell its process from a later one with the same pid, as in a descriptor.
    started: float | None = None
    pid_space: str | None = None
    #: The tape that it replays.
    tape: str | None = None
    #: Where its sandbox is to be kept if it dies, once that may hold saves.
    saves: str | None = None


def store_folder() -> Path:
    """Made if need be. Raises OSError."""
    if moved := os.environ.get("CRAFTER_DEBUG_TAPES"):
        folder = Path(moved).expanduser().absolute()
    else:
        import platformdirs

        folder = platformdirs.user_state_path("crafter-debug", appauthor=False) / "tapes"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def tape_name(game: str, run_id: str, generation: int = 0) -> str:
    context = f"-{generation}" if generation else ""
    return f"{file_word(game)}-{time.strftime('%Y%m%d-%H%M%S')}-{run_id}{context}.tape"


def scratch_name(run_id: str, pid: int) -> str:
    return f"{run_id}-{pid}.scratch"


def is_scratch(path: Path) -> bool:
    """Whether it lies in the scratch folder of some run."""
    return any(map(_SCRATCH.fullmatch, path.parts))


def scratch_folder(folder: Path, run_id: str, tape: Path | None = None) -> Path:
    """While this process lives, the run's own tape is spared, and so is the `tape` it replays."""
    (scratch := folder / scratch_name(run_id, os.getpid())).mkdir(mode=0o700, exist_ok=True)
    write_claim(scratch, tape=tape)
    return scratch


def write_claim(scratch: Path, *, tape: Path | None = None, saves: Path | None = None) -> None:
    paths = (None if path is None else str(path.resolve()) for path in (tape, saves))
    claim = Claim(start_time(os.getpid()), pid_space(), *paths)
    (draft := scratch / f"{_CLAIM}.draft").write_text(json.dumps(claim._asdict()))
    draft.replace(scratch / _CLAIM)


def _read_claim(scratch: Path) -> Claim:
    try:
        fields = json.loads((scratch / _CLAIM).read_bytes())
        return Claim(*map(fields.get, Claim._fields))
    except (OSError, ValueError):
        return Claim()


def keep_saves(sandbox: Path, saves: Path) -> Path:
    """Move a sandbox to a new numbered folder in `saves`, and return that. Raises OSError."""
    saves.mkdir(mode=0o700, exist_ok=True)
    folders = (saves / str(number) for number in itertools.count(1))
    kept = next(folder for folder in folders if not os.path.lexists(folder))
    shutil.move(root if (root := sandbox / "_").exists() else sandbox, kept)
    return kept


def make_room(folder: Path) -> None:
    """For one more tape of full length. The oldest go first, and so does what dead runs left."""
    live, replayed, tapes = set(), set(), []
    for path in folder.iterdir():
        if scratch := _SCRATCH.fullmatch(path.name):
            claim = _read_claim(path)
            if judge(int(scratch[2]), claim.started, claim.pid_space) is Liveness.DEAD:
                _clear_away(path, claim)
            else:
                live.add(scratch[1])
                replayed.add(claim.tape)
        elif tape := _TAPE.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                tapes.append((status.st_mtime, status.st_size, path, tape))
    used = MAX_TAPE_BYTES
    for number, (_, size, path, tape) in enumerate(sorted(tapes, reverse=True, key=_age), 2):
        used += size
        if used > MAX_STORE_BYTES or number > MAX_STORED_TAPES:
            is_in_use = (tape[1] in live and not tape[2]) or str(path.resolve()) in replayed
            if not is_in_use:
                with contextlib.suppress(OSError):
                    path.unlink()


def _clear_away(scratch: Path, claim: Claim) -> None:
    """What a killed run had saved is kept. If that fails, it stays where it is."""
    with contextlib.suppress(OSError):
        sandbox = scratch / SANDBOX
        if claim.saves is not None and any(path.is_file() for path in sandbox.rglob("*")):
            keep_saves(sandbox, Path(claim.saves))
        shutil.rmtree(scratch)


def _age(tape: tuple[float, int, Path, object]) -> float:
    return tape[0]
