"""The one name of a file, and paths as a tape holds them."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from ..tape.records import Anchor

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(
            os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
        )
    return Path(f"/proc/self/fd/{descriptor}").readlink()


def locate(path: Any, dir_fd: int | None = None, *, follow: bool = True) -> Path | None:
    """The one name of what `path` leads to. None for a device, and for what is no path."""
    try:
        named = _path_of(path) if isinstance(path, int) else Path(os.fsdecode(path))
        if isinstance(path, int) and not named.is_absolute():  # a pipe or a socket
            return None
        if dir_fd is not None and dir_fd >= 0:
            named = _path_of(dir_fd) / named
        if path in ("", b"") or _is_device(named := named.absolute()):
            return None
        real = (
            named.resolve() if follow or named.name == ".." else named.parent.resolve() / named.name
        )
    except (TypeError, ValueError, OSError, RuntimeError):
        return None
    return None if _is_device(real) else real


def _is_device(path: Path) -> bool:
    return path.parts[1:2] in (("dev",), ("proc",), ("sys",)) and not {"shm", ".."} & {*path.parts}


class Anchors:
    """The folders that a tape's paths are relative to, so that it plays in another place too."""

    def __init__(self, program: Path) -> None:
        cwd = Path.cwd()
        self._folders: dict[Anchor, Path] = {
            "program": program.resolve(),
            "cwd": cwd,
            "home": Path(os.path.expanduser("~")).resolve(),  # noqa: PTH111
            "root": Path(cwd.anchor),
        }

    def split(self, path: Path, *, by_cwd: bool = False) -> tuple[Anchor, list[str]]:
        """`by_cwd` says that the game named it relative to its working folder."""
        folders = self._folders.copy()
        folders["root"] = Path(path.anchor)
        anchor, folder = max(
            (item for item in folders.items() if path.is_relative_to(item[1])),
            key=lambda item: (len(item[1].parts), by_cwd and item[0] == "cwd"),
        )
        return anchor, list(path.relative_to(folder).parts)

    def join(self, anchor: Anchor, parts: list[str]) -> Path:
        return self._folders[anchor].joinpath(*parts)
