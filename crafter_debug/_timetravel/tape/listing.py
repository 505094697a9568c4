"""Lists the tapes in the user's folder. It only ever reads them.

Decoding an hour of play takes seconds. So a tape is skimmed, and what was found is cached in a file
beside the tapes for as long as the tape stays the same.
"""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgpack
import msgspec

from ..._discovery.search import instances
from ..._protocol.errors import DebugError
from ..._protocol.results import StoredTape
from .reader import TapeReader, is_tape
from .records import MAX_CHUNK, VERSION, Branch, Mark, Segment, Start
from .store import store_folder
from .summary import TapeSummary

_CACHE = f".crafter-debug-listing-{VERSION}.json"
_SEGMENT, _MARK, _BRANCH = (msgpack.packb(x.__struct_config__.tag) for x in (Segment, Mark, Branch))


def tapes() -> list[StoredTape]:
    """List the stored tapes, the newest first. A tape is the recording of one run.

    A tape that was given its own path with `record` is not in the folder of tapes, and is not
    listed.
    """
    try:
        folder = store_folder()
        files = _tape_files(folder)
    except OSError as error:
        advice = "Set CRAFTER_DEBUG_TAPES to a folder of your own."
        message = f"Cannot list {error.filename}: {error.strerror}. {advice}"
        raise DebugError("failed", message) from None
    cached = _read_cache(folder)
    found = {_key(*file): cached.get(_key(*file)) or _describe(*file) for file in files}
    # A file that could not be read may be readable next time, with the same size and date.
    if (lasting := {k: x for k, x in found.items() if x["ending"] != "unreadable"}) != cached:
        _write_cache(folder, lasting)
    live = tuple(f"-{each.id}.tape" for each in instances())
    paths = {path.name: str(path) for path, _ in files}
    for tape in found.values():
        if branch := tape["branched_from"]:
            branch["tape"] = paths.get(branch["tape"], branch["tape"])
        if tape["ending"] == "unfinished" and tape["path"].endswith(live):
            tape["ending"] = "recording"
    return list(found.values())


def _tape_files(folder: Path) -> list[tuple[Path, os.stat_result]]:
    files = []
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # A game that starts may be removing it.
            if path.suffix == ".tape" and path.is_file() and is_tape(path):
                files.append((path, path.stat()))
    return sorted(files, key=lambda file: (file[1].st_mtime_ns, file[0]), reverse=True)


def _describe(path: Path, status: os.stat_result) -> StoredTape:
    written = datetime.fromtimestamp(status.st_mtime).astimezone()
    tape = StoredTape(
        path=str(path),
        program="",
        args=[],
        date=written.isoformat(timespec="seconds"),
        bytes=status.st_size,
        ticks=0,
        ending="unfinished",
        detail="",
        branched_from=None,
        marks=[],
    )
    summary, problem = _skim(path, status.st_size)
    if summary is not None:
        tape["program"], tape["args"] = summary.start.program, summary.start.args
        tape["ticks"] = summary.last_tick
        tape["marks"] = [{"tick": mark.tick, "text": mark.text} for mark in summary.marks]
        if (branch := summary.branch) is not None:
            tape["branched_from"] = {"tape": branch.tape, "tick": branch.tick}
        match summary.ending:
            case ("exit" | "crash" as ending, detail):
                tape["ending"], tape["detail"] = ending, detail
            case (_, _):
                tape["ending"] = "stopped"
    if problem is not None:
        tape["ending"], tape["detail"] = "unreadable", problem
    return tape


def _skim(path: Path, size: int) -> tuple[TapeSummary | None, str | None]:
    """As much of a summary as a listing needs, and why the rest cannot be read, if so."""
    summary = None
    try:
        for record in _Skimmer(path, size):
            if type(record) is Start:
                summary = TapeSummary(record, VERSION)
            elif summary is not None:
                summary.add(record)
    except DebugError as error:
        return summary, error.message
    return summary, None


class _Skimmer(TapeReader):
    """A reader that passes over most segments. It gives the last one, and every mark and branch.

    The writer ends a chunk inside a record only when the chunk is full. So any other chunk that
    does not follow a full one holds whole records, and can be left out.
    """

    def _chunks(self) -> Iterator[bytes]:
        held, may_leave_out = b"", False
        try:
            for data in super()._chunks():
                is_full = len(data) == MAX_CHUNK
                if may_leave_out and not is_full and _holds_only_play(data):
                    held = data
                else:
                    yield from (held, data)
                    held = b""
                may_leave_out = not is_full
        except Exception:
            yield held  # The last ticks before the damage.
            raise
        yield held


def _holds_only_play(chunk: bytes) -> bool:
    return _SEGMENT in chunk and _MARK not in chunk and _BRANCH not in chunk


def _key(path: Path, status: os.stat_result) -> str:
    return f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _read_cache(folder: Path) -> dict[str, StoredTape]:
    try:
        return msgspec.convert(json.loads((folder / _CACHE).read_bytes()), dict[str, StoredTape])
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return {}


def _write_cache(folder: Path, found: dict[str, StoredTape]) -> None:
    with contextlib.suppress(OSError):
        descriptor, name = tempfile.mkstemp(prefix=_CACHE, dir=folder)
        try:
            with os.fdopen(descriptor, "w") as draft:
                json.dump(found, draft)
            Path(name).replace(folder / _CACHE)
        finally:
            Path(name).unlink(missing_ok=True)
