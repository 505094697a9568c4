"""Puts on the tape what a file held, just before the game first changes it."""

from __future__ import annotations

import stat
from collections.abc import Callable
from pathlib import Path

from ..._protocol.limits import MAX_KEPT_BYTES, MAX_KEPT_FILE
from ..tape.records import Original
from .paths import Anchors
from .reads import stamp_of


class Originals:
    """The first state of each path that the game changes."""

    def __init__(
        self,
        anchors: Anchors,
        record: Callable[[Original], None],
        warn: Callable[[str], None],
        on_left_out: Callable[[Path], None],
    ) -> None:
        """`on_left_out` hears of a file that is too large, before it is changed."""
        self._on_left_out = on_left_out
        self._anchors = anchors
        self._record = record
        self._warn = warn
        #: Each path whose first state is known, and with it that of all below it.
        self.settled: set[Path] = set()
        self._kept = 0

    def keep(self, path: Path, *, by_cwd: bool, folders: bool) -> None:
        """Without `folders`, the operation would fail on one, and so leave it as it is."""
        if path in self.settled or not self.settled.isdisjoint(path.parents):
            return
        if path.parent.is_dir() and (folders or not path.is_dir()):
            self._keep(path, by_cwd)

    def keep_together(self, paths: list[Path], *, by_cwd: bool) -> None:
        """The files of one database. If some were kept and others not, they would not match."""
        new = [x for x in paths if self.settled.isdisjoint((x, *x.parents))]
        sizes = {x: stamp[0] for x in new if (stamp := stamp_of(str(x)))}
        room = MAX_KEPT_BYTES - self._kept
        if sizes and (max(sizes.values()) > MAX_KEPT_FILE or sum(sizes.values()) > room):
            self.settled.update(new)
            self._leave_out(max(sizes, key=sizes.__getitem__))
        for path in new:
            self.keep(path, by_cwd=by_cwd, folders=False)

    def _leave_out(self, path: Path) -> None:
        self._warn(f"{path} is too large for the tape. A replay reads it as it is then.")
        self._on_left_out(path)

    def _keep(self, path: Path, by_cwd: bool) -> None:
        anchor, parts = self._anchors.split(path, by_cwd=by_cwd)
        if path in self.settled or not parts:
            return
        self.settled.add(path)
        try:
            status = path.stat()
            modified = min(max(status.st_mtime, 0), 2**33)
            if stat.S_ISDIR(status.st_mode) and not path.is_symlink():
                self._record(Original(anchor, parts, "folder", b"", modified))
                for child in sorted(path.iterdir()):
                    self._keep(child, by_cwd)
            elif status.st_size > min(MAX_KEPT_FILE, MAX_KEPT_BYTES - self._kept):
                self._leave_out(path)
            elif stat.S_ISREG(status.st_mode):
                self._kept += status.st_size
                content = path.read_bytes()[: status.st_size]  # It may have grown since.
                self._record(Original(anchor, parts, "file", content, modified))
        except FileNotFoundError:
            self._record(Original(anchor, parts, "absent"))
        except OSError as error:
            self._warn(f"{path} cannot be kept on the tape: {error.strerror}.")
