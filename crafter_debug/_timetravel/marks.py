"""The bookmarks of a run."""

from __future__ import annotations

from typing import Any

from .._core.core import Core
from .._core.requests.request import Request
from .._protocol import operations as ops
from .._protocol.errors import DebugError
from .._protocol.limits import MAX_MARKS
from .game_tape import GameTape
from .tape.records import Mark
from .tape_files import TapeFiles


class Marks:
    """The marks on a run's tape, and the handler of `mark`. A mark does not make a run branch."""

    def __init__(self, core: Core, tape: GameTape, tape_files: TapeFiles) -> None:
        self._core = core
        self._recorder = tape.recorder
        self._tape_files = tape_files
        self._all = tape_files.replayed.summary.marks.copy() if tape_files.replayed else []
        core.handlers.add(self._add, ops.Mark)

    def describe(self) -> list[dict[str, Any]]:
        return [_describe(mark) for mark in sorted(self._all, key=lambda mark: mark.tick)]

    def _add(self, request: Request, params: ops.Mark) -> dict[str, Any]:
        if len(self._all) >= MAX_MARKS:
            raise DebugError("busy", f"The tape has {MAX_MARKS:,} marks, which is the limit.")
        self._all.append(mark := Mark(self._core.gate.tick, params.text))
        self._core.timeline.add("mark", params.text or "mark")
        self._recorder.writer.add(mark)
        self._recorder.writer.flush()
        if (replayed := self._tape_files.replayed) is not None:
            replayed.summary.marks.append(mark)
            if not self._tape_files.add_to_home(mark, self._recorder.writer):
                request.add_notice(f"The mark is not in {replayed.file.path}, which is only read.")
        elif (cause := self._recorder.abort_cause) is not None:
            request.add_notice(f"The mark is only on the timeline, since {cause}.")
        return _describe(mark)

    def drop_future(self) -> None:
        """The run has left its tape, and its own recording is to hold the marks up to here."""
        writer, now = self._recorder.writer, self._core.gate.tick
        self._all, written = [mark for mark in self._all if mark.tick <= now], writer.marks()
        for mark in self._all:
            if mark not in written:
                writer.add(mark)


def _describe(mark: Mark) -> dict[str, Any]:
    return {"tick": mark.tick, "text": mark.text}
