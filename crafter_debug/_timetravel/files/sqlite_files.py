"""The files that make up one sqlite database, and what their first and last bytes say."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

HEADER_SIZE = 100
#: What sqlite adds to the name of a database, for the files that it keeps beside that.
_LOGS, _INDEX = ("-journal", "-wal"), "-shm"
_JOURNAL_MARK = bytes.fromhex("d9d505f920a163d7")
_LONGEST_NAME = 2**16


def files_of(database: Path) -> list[Path]:
    """Itself first. The others are there only at times."""
    return [database, *(Path(f"{database}{suffix}") for suffix in (*_LOGS, _INDEX))]


def header_of(file: Path) -> bytes:
    """Not for one that is in use: to close any descriptor of a file drops that file's locks."""
    with contextlib.suppress(OSError), file.open("rb") as opened:
        return opened.read(HEADER_SIZE)
    return b""


def is_sqlite(header: bytes) -> bool:
    return header.startswith(b"SQLite format 3\0")


def is_in_wal_mode(header: bytes) -> bool:
    return is_sqlite(header) and header[18:20] == b"\2\2"


def database_of(file: Path) -> Path | None:
    """The one that it is, or is a part of."""
    names = (file.name.removesuffix(suffix) for suffix in ("", *_LOGS, _INDEX))
    paths = dict.fromkeys(file.parent / name for name in names)
    return next((x for x in paths if x.is_file() and is_sqlite(header_of(x))), None)


def holds_data(file: Path) -> bool:
    """Of a database's files. The index of its log is made anew by whoever opens it first."""
    return not file.name.endswith(_INDEX) and file.stat().st_size > 0


def super_journal_of(database: Path) -> str | None:
    """The file that its journal names, if any. sqlite removes that as it rolls the journal back."""
    with contextlib.suppress(OSError), files_of(database)[1].open("rb") as journal:
        journal.seek(max(journal.seek(0, os.SEEK_END) - _LONGEST_NAME, 0))
        if (end := journal.read()).endswith(_JOURNAL_MARK):
            # The name is followed by its length, a checksum and the mark.
            length = int.from_bytes(end[-16:-12])
            return os.fsdecode(end[-16 - length : -16].partition(b"\0")[0]) or None
    return None
