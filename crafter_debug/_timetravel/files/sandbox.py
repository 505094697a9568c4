"""A scratch folder that takes a game's changes to the disk, and shows them to it alone.

Paths here are as `paths.locate` gives them. Call it only while `unwatched`.
"""

from __future__ import annotations

import contextlib
import errno
import filecmp
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..tape.records import Original
from .paths import locate, names_from_drive, path_from_drive
from .removal import let_go_of
from .sqlite_files import database_of, files_of, holds_data


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class SavedFile(NamedTuple):
    """A file or a folder as it was at one moment."""

    path: Path
    #: None for a folder.
    content: bytes | None
    status: os.stat_result


class Sandbox:
    """A scratch folder that takes a replay's changes to the disk, and shows them to it alone."""

    def __init__(self, folder: Path, on_write: Callable[[Path], None] = lambda path: None) -> None:
        self._on_write = on_write
        self._use(folder)
        #: Where the real disk no longer shows through, nor anywhere below.
        self._covered: set[Path] = set()
        #: The files that came from the tape, each with the time that it was given.
        self._restored: dict[Path, int] = {}

    def _use(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def rebuild(self, folder: Path, files: list[SavedFile], covered: set[Path]) -> None:
        """In a woken checkpoint: go on in a new `folder`, which holds `files` and no others."""
        self._use(folder)
        self._covered |= covered
        for path, content, _ in files:
            (mirror := self._mirror(path)).parent.mkdir(parents=True, exist_ok=True)
            mirror.mkdir(exist_ok=True) if content is None else mirror.write_bytes(content)
        for path, content, status in files:
            os.utime(mirror := self._mirror(path), ns=(status.st_atime_ns, status.st_mtime_ns))
            if content is not None:
                mirror.chmod(status.st_mode & 0o777)

    def _mirror(self, path: Path) -> Path:
        return self.folder.joinpath(*names_from_drive(path))

    def holds(self, path: Path) -> bool:
        """Whether a real path lies in the sandbox's folder."""
        return path.is_relative_to(self.folder)

    def as_seen(self, path: Path) -> Path:
        """A descriptor or the working folder may lead into the mirror."""
        if not self.holds(path) or path == self.folder:
            return path
        return path_from_drive(path.relative_to(self.folder).parts)

    def is_covered(self, path: Path) -> bool:
        return path in self._covered or not self._covered.isdisjoint(path.parents)

    def restore(self, path: Path, original: Original) -> None:
        self._covered.add(path)
        # On Windows, a name from a tape may be that of a device.
        if original.kind != "absent" and locate(mirror := self._mirror(path)) is not None:
            mirror.parent.mkdir(parents=True, exist_ok=True)
            if original.kind == "folder":
                mirror.mkdir(exist_ok=True)
            else:
                mirror.write_bytes(original.content)
            os.utime(mirror, (original.modified, original.modified))
            self._restored[path] = mirror.stat().st_mtime_ns

    def drop_all_but_saves(self) -> list[Path]:
        """Leaves only the files that the game wrote and that differ from the real ones.

        Returns their paths as the game knew them. The sandbox is of no more use afterwards.
        """
        let_go_of(self.folder)
        files = [Path(folder, x) for folder, _, names in os.walk(self.folder) for x in names]
        saves = {part for file in files if self._is_save(file) for part in self._whole_save(file)}
        for folder, _, names in os.walk(self.folder, topdown=False):
            for mirror in map(Path(folder).joinpath, names):
                if mirror not in saves:
                    with contextlib.suppress(PermissionError):  # Native code has it, on Windows.
                        mirror.unlink()
            if not os.listdir(folder):  # noqa: PTH208
                Path(folder).rmdir()
        return sorted(map(self.as_seen, saves))

    def _whole_save(self, mirror: Path) -> list[Path]:
        """A database is kept with its logs, since it would be damaged by those of another."""
        if (database := database_of(mirror)) is None:
            return [mirror]
        if not holds_data(mirror):
            return []
        for part in files_of(database):
            if self.as_seen(part).exists():  # An empty one takes its place, if it is copied back.
                part.open("ab").close()
        return [part for part in files_of(database) if part.exists()]

    def _is_save(self, mirror: Path) -> bool:
        real = self.as_seen(mirror)
        if not mirror.is_file() or self._restored.get(real) == mirror.stat().st_mtime_ns:
            return False
        return not (real.is_file() and filecmp.cmp(real, mirror, shallow=False))

    def to_read(self, path: Path) -> Path:
        """Where what the game sees there really is. Nothing may be."""
        mirror = self._mirror(path)
        if self.is_covered(path) or (mirror.is_dir() and not path.is_dir()):
            return mirror
        return path

    def to_write(self, path: Path, *, keep: bool = True) -> Path:
        """Where to change it. Without `keep`, a file is about to be emptied or removed."""
        mirror = self.to_copy(path, keep=keep)
        self._on_write(path)
        return mirror

    def to_copy(self, path: Path, *, keep: bool = True) -> Path:
        """Like `to_write`, for a file that may well stay as it is."""
        if not (parent := self.to_read(path.parent)).is_dir():
            raise _error(errno.ENOTDIR if parent.exists() else errno.ENOENT)
        (mirror := self._mirror(path)).parent.mkdir(parents=True, exist_ok=True)
        if self.is_covered(path):
            return mirror
        if path.is_dir() and not path.is_symlink():
            mirror.mkdir(exist_ok=True)
            return mirror
        if path.is_file() and keep:
            shutil.copy2(path, mirror)
        elif os.path.lexists(path):
            mirror.touch()
        self._covered.add(path)
        return mirror

    def nowhere(self) -> Path:
        """A path at which no file can be opened or made."""
        return self.folder / "no such folder" / "file"

    def to_move(self, path: Path) -> Path:
        """Like `to_write`, with all that is in a folder."""
        mirror = self.to_write(path)
        if not self.is_covered(path):
            for name in self.names_in(path):
                self.to_move(path / name)
            self._covered.add(path)
        return mirror

    def to_remove_folder(self, path: Path) -> Path:
        mirror = self.to_write(path)
        if not self.is_covered(path):
            if self.names_in(path):
                raise _error(errno.ENOTEMPTY)
            self._covered.add(path)
        return mirror

    def names_in(self, path: Path) -> list[str]:
        source, mirror = self.to_read(path), self._mirror(path)
        names = os.listdir(source)  # noqa: PTH208
        if source == mirror:
            return names
        shown = [name for name in names if path / name not in self._covered]
        added = sorted(os.listdir(mirror)) if mirror.is_dir() else []  # noqa: PTH208
        known = {*map(os.path.normcase, shown)}
        return shown + [name for name in added if os.path.normcase(name) not in known]
