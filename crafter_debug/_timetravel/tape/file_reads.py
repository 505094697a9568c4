"""What a tape says of a file that the game only read, and whether that file is still the same."""

from __future__ import annotations

import stat
from pathlib import Path
from typing import Literal

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from .records import FileRead

#: Of a larger file, only the size and the time are noted.
MAX_DIGESTED_FILE = 256 * 2**10

FileChange = Literal["has changed", "is gone", "is new", "may have changed"]


def described(read: FileRead, path: Path, *, with_digest: bool) -> FileRead | None:
    """`read`, with what is at `path` now. None if that is no plain file, or cannot be seen."""
    try:
        status, digest = path.stat(), None
        if not stat.S_ISREG(status.st_mode):
            return None
        if with_digest and status.st_size <= MAX_DIGESTED_FILE:
            digest = xxh3_64_intdigest(path.read_bytes())
    except FileNotFoundError:
        return replace(read, size=None)
    except OSError:
        return None
    modified = min(max(status.st_mtime_ns, 0), 2**63 - 1)
    return replace(read, size=status.st_size, modified=modified, digest=digest)


def change_since(then: FileRead, path: Path) -> FileChange | None:
    if (now := described(then, path, with_digest=then.digest is not None)) is None:
        return None
    if now.size != then.size:
        return "is gone" if now.size is None else "is new" if then.size is None else "has changed"
    if then.digest is not None:
        return None if now.digest == then.digest else "has changed"
    return None if now.modified == then.modified else "may have changed"
