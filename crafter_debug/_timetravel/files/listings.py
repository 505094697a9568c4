"""Passes the game's directory listings through a tape: their order differs between disks."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from typing import Any, Self

from ..._core.loop.tape_hooks import MISSING, Tape
from ..._platform.patches import Patches
from ..tape.reader import is_file_name
from .callers import caller, is_games_call, unwatched
from .paths import Anchors, locate
from .redirect import rebind
from .sandbox import Sandbox


class Listings:
    """The wrappers of `os.listdir` and `os.scandir`."""

    def __init__(
        self,
        tape: Tape,
        patches: Patches,
        anchors: Anchors,
        is_own: Callable[[str], bool],
        sandbox: Sandbox | None,
    ) -> None:
        self._tape = tape
        self._anchors = anchors
        self._is_own = is_own
        self._sandbox = sandbox
        rebind(patches, "listdir", self._listdir)
        rebind(patches, "scandir", self._scandir)

    def use(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def _listdir(self, real: Any, path: Any = None) -> Any:
        if not is_games_call():
            return real(path)
        names = self._names(path, lambda: [*map(os.fsdecode, real(path))])
        return [*map(os.fsencode, names)] if isinstance(path, bytes) else names

    def _scandir(self, real: Any, path: Any = None) -> Any:
        if not is_games_call():
            return real(path)
        found: dict[str, Any] = {}

        def scan() -> list[str]:
            with real(path) as entries:
                found.update((os.fsdecode(entry.name), entry) for entry in entries)
            return list(found)

        return _Scan([found.get(name) or _Entry(path, name) for name in self._names(path, scan)])

    def _names(self, path: Any, live: Callable[[], list[str]]) -> list[str]:
        tape, sandbox, frame = self._tape, self._sandbox, caller()
        with unwatched():
            if (place := locate("." if path is None else path)) is None:
                return live()
            place = sandbox.as_seen(place) if sandbox else place
            # What a library lists, such as its plugins, is a matter of this machine.
            is_taped = tape.is_games() and frame and self._is_own(frame.f_code.co_filename)
            by_cwd = not isinstance(path, int) and not os.path.isabs(path or "")  # noqa: PTH117
            anchor, parts = self._anchors.split(place, by_cwd=by_cwd)
            source = "/".join([f"list {anchor}", *parts])
            names = tape.take(source) if is_taped and tape.replaying else MISSING
            if type(names) is not list or not all(map(is_file_name, names)):
                try:
                    names = sandbox.names_in(place) if sandbox else live()
                except OSError as error:
                    code = getattr(error, "winerror", None)
                    raise OSError(error.errno, error.strerror, path, code) from None
        if is_taped:
            tape.note(source, names)
        return list(names)


class _Scan:
    """What `os.scandir` returns, over a list of entries."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries: Iterator[Any] = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


class _Entry:
    """An `os.DirEntry` that sees the sandbox."""

    def __init__(self, folder: Any, name: str) -> None:
        self._dir_fd = folder if isinstance(folder, int) else None
        named: Any = os.fsencode(name) if isinstance(folder, bytes) else name
        self.name = self.path = named
        if self._dir_fd is None:
            self.path = os.path.join("." if folder is None else folder, named)  # noqa: PTH118

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, dir_fd=self._dir_fd, follow_symlinks=follow_symlinks)

    def _is(self, kind: Callable[[int], bool], follow_symlinks: bool) -> bool:
        try:
            return kind(self.stat(follow_symlinks=follow_symlinks).st_mode)
        except OSError:
            return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_ISDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_ISREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(stat.S_ISLNK, False)

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"
