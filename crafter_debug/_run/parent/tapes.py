"""Checks the tapes that a run is to record and to replay, before its process is started."""

from __future__ import annotations

import os
from pathlib import Path

from ..._options.options import HASH_SEED, Options
from ..._protocol.errors import DebugError


def with_tapes(options: Options, cwd: Path) -> Options:
    """Raises if they cannot or may not be used. The result has their absolute paths."""
    record, replay, hash_seed = options.record, options.replay, None
    if replay is not None:
        replay = str((cwd / Path(replay).expanduser()).resolve())
        hash_seed = _check_replay(options, Path(replay))
    elif options.seed is None and record and not os.environ.get(HASH_SEED, "").isdecimal():
        hash_seed = int.from_bytes(os.urandom(4))
    if isinstance(record, str):
        record = str((cwd / Path(record).expanduser()).resolve())
        _check_record(Path(record), replay)
    return options._replace(record=record, replay=replay, hash_seed=hash_seed)


def _check_replay(options: Options, path: Path) -> int:
    from ..._timetravel.tape import consent
    from ..._timetravel.tape.reader import TapeReader

    summary = TapeReader(path).summarize()
    if options.seed is not None and str(options.seed) != summary.start.seed:
        raise DebugError("bad_request", "A tape brings its own seed. Leave out the seed.")
    if not options.allow_edits:
        consent.require_no_edits(summary)
    if not options.allow_side_effects:
        consent.require_no_effects(summary.effects)
    return summary.start.hash_seed


def _check_record(path: Path, replay: str | None) -> None:
    from ..._timetravel.tape.reader import is_tape

    if str(path) == replay:
        problem = "it is the tape to replay"
    elif not path.parent.is_dir():
        problem = f"there is no folder {str(path.parent)!r}"
    elif path.exists() and not (path.is_file() and (is_tape(path) or not path.stat().st_size)):
        problem = "it exists, and is not a tape"
    elif not os.access(path.parent, os.W_OK):
        problem = "its folder cannot be written"
    else:
        return
    raise DebugError("bad_request", f"Cannot record to {path}: {problem}. Choose another name.")
