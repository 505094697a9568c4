"""The private folder that holds the descriptors."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from time import sleep
from typing import BinaryIO, TypeVar

T = TypeVar("T")

_RETRIES, _PAUSE = 200, 0.01


def descriptor_folder() -> Path:
    if moved := os.environ.get("CRAFTER_DEBUG_DIR"):
        return Path(moved).expanduser().absolute()
    if sys.platform == "win32":
        import platformdirs

        return platformdirs.user_state_path("crafter-debug", appauthor=False) / "instances"
    # Not platformdirs, which follows the XDG variables: programs that start a client often
    # strip those, and host and client would then look in different places.
    return Path.home() / ".local/state/crafter-debug/instances"


def is_ours(status: os.stat_result) -> bool:
    return sys.platform == "win32" or status.st_uid == os.geteuid()


def when_unshared(action: Callable[[], T]) -> T:
    """Windows refuses to replace or remove a file while it is read, and to read it meanwhile."""
    for _ in range(_RETRIES if sys.platform == "win32" else 0):
        try:
            return action()
        except PermissionError:
            sleep(_PAUSE)
    return action()


def create_private(path: Path) -> BinaryIO:
    """A file that only this user can read."""
    path.unlink(missing_ok=True)  # An old file would keep its mode.
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def private_folder() -> Path:
    """The descriptor folder, made if need be, in which no other user can plant a file."""
    folder = descriptor_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform == "win32":
        return folder
    status = folder.stat()
    if not is_ours(status):
        raise PermissionError("it belongs to another user")
    if status.st_mode & 0o077:
        # A folder that also serves something else is not ours to lock.
        shared = status.st_mode & stat.S_ISVTX or any(
            path.suffix not in (".json", ".tmp", ".vitals") for path in folder.iterdir()
        )
        if not shared:
            folder.chmod(0o700)
        elif status.st_mode & 0o022:
            raise PermissionError("other users can write to it")
    return folder
