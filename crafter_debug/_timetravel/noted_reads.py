"""Notes on the tape which files and sockets the game reads, so that a divergence can name them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from .._protocol.limits import MAX_EFFECTS, MAX_NOTED_READS
from .files.paths import Anchors
from .tape.file_reads import described
from .tape.records import FileRead, SocketRead

_MOST_DIGESTED = 16 * 2**20  # bytes in a run, since the game waits for it


class NotedReads:
    """The first read of each. Any thread may call its methods."""

    def __init__(
        self,
        anchors: Anchors,
        current_tick: Callable[[], int],
        record: Callable[[FileRead | SocketRead], None],
    ) -> None:
        self._anchors = anchors
        self._current_tick = current_tick
        self._record = record
        self.files: set[Path] = set()
        self._digested = 0
        self.sockets: list[SocketRead] = []

    def note_file(self, path: Path, *, by_cwd: bool = False) -> None:
        """Call while `unwatched`, just before the game opens it."""
        if path in self.files or len(self.files) >= MAX_NOTED_READS - MAX_EFFECTS:
            return
        self.files.add(path)
        anchor, parts = self._anchors.split(path, by_cwd=by_cwd)
        blank = FileRead(self._current_tick(), anchor, parts, None)
        if parts and (read := described(blank, path, with_digest=self._digested < _MOST_DIGESTED)):
            self._digested += 0 if read.digest is None else read.size or 0
            self._record(read)

    def note_socket(self, socket: str) -> None:
        if len(self.sockets) < MAX_EFFECTS and all(x.socket != socket for x in self.sockets):
            self.sockets.append(read := SocketRead(self._current_tick(), socket))
            self._record(read)
