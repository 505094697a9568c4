"""The one name of a file, and paths as a tape holds them."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..tape.records import Anchor

if sys.platform == "win32":
    from ..._platform import win32

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_EXTENDED = re.compile(r"(?i)\\\\[?.]\\(?:(UNC\\)|(?=[a-z]:\\))")
_OTHER_DRIVE = re.compile(r"<([A-Z]|UNC)>")  # No file's name on Windows has these brackets.


def _path_of(descriptor: int) -> Path:
    if sys.platform == "win32":
        return plain(Path(win32.path_of(descriptor)))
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
        if path in ("", b"") or _is_device(named) or _is_device(named := _absolute(named)):
            return None
        real = (
            named.resolve() if follow or named.name == ".." else named.parent.resolve() / named.name
        )
        real = plain(real)
    except (TypeError, ValueError, OSError, RuntimeError):
        return None
    return None if _is_device(real) else real


def _absolute(path: Path) -> Path:
    """Windows drops `..` and a name's last dots and spaces before it looks at the disk."""
    if sys.platform == "win32":
        return plain(Path(os.path.abspath(path.absolute())))  # noqa: PTH100
    return path.absolute()


def plain(path: Path) -> Path:
    """Without the prefix of Windows' extended form, which gives a file a second name."""
    if sys.platform == "win32" and (form := _EXTENDED.match(text := str(path))):
        return Path("\\\\" * bool(form[1]) + text[form.end() :])
    return path


def _is_device(path: Path) -> bool:
    if sys.platform == "win32":  # such as NUL, CONOUT$ and a named pipe
        return plain(Path(os.path.abspath(path))).drive.startswith(("\\\\.\\", "\\\\?\\pipe"))  # noqa: PTH100
    is_special = path.parts[:2] in (("/", "dev"), ("/", "proc"), ("/", "sys"))
    return is_special and not {"shm", ".."} & {*path.parts}


def open_files(*, for_writing: bool) -> list[tuple[Path, int]]:
    """The files that this process has open, with their descriptors."""
    if sys.platform == "win32":  # There psutil knows neither descriptors nor modes.
        found = []
        for descriptor, may_write in win32.descriptors():
            if may_write or not for_writing:
                with contextlib.suppress(OSError):
                    found.append((_path_of(descriptor), descriptor))
        return found
    import psutil

    files = psutil.Process().open_files()
    wanted = (x for x in files if not for_writing or getattr(x, "flags", WRITING) & WRITING)
    return [(Path(x.path), x.fd) for x in wanted]


def names_from_drive(path: Path) -> list[str]:
    """An absolute path as plain names, of which the first stands for its drive.

    That is `_` where there are no drives, and otherwise a letter, or `UNC` before a share.
    """
    drive = path.drive.rstrip(":").split("\\")
    return [*(["UNC", *drive[2:]] if drive[1:] else [drive[0].upper() or "_"]), *path.parts[1:]]


def path_from_drive(names: Sequence[str]) -> Path:
    """The reverse of `names_from_drive`."""
    drive, *rest = names
    if drive == "UNC":
        return Path("//" + "/".join(rest))
    return Path("/" if drive == "_" else f"{drive}:/", *rest)


class Anchors:
    """The folders that a tape's paths are relative to, so that it plays in another place too."""

    def __init__(self, program: Path) -> None:
        cwd = Path.cwd().resolve()
        self._folders: dict[Anchor, Path] = {
            "program": program.resolve(),
            "cwd": cwd,
            "home": Path(os.path.expanduser("~")).resolve(),  # noqa: PTH111
            "root": Path(cwd.anchor),
        }

    def split(self, path: Path, *, by_cwd: bool = False) -> tuple[Anchor, list[str]]:
        """`by_cwd` says that the game named it relative to its working folder."""
        above = [item for item in self._folders.items() if path.is_relative_to(item[1])]
        if not above:
            drive, *names = names_from_drive(path)
            return "root", [f"<{drive}>", *names]
        anchor, folder = max(above, key=lambda x: (len(x[1].parts), by_cwd and x[0] == "cwd"))
        return anchor, list(path.relative_to(folder).parts)

    def portable(self, text: str) -> str:
        """`text` without the places of Python and of the program, which may have moved."""
        for label, place in (("python", sys.executable), ("program", self._folders["program"])):
            text = text.replace(str(place), f"\0{label}") if Path(place or "").name else text
        return text

    def join(self, anchor: Anchor, parts: list[str]) -> Path:
        if sys.platform == "win32" and (drive := _OTHER_DRIVE.fullmatch(parts[0])):
            return path_from_drive([drive[1], *parts[1:]])
        return self._folders[anchor].joinpath(*parts)
