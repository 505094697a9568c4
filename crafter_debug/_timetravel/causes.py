"""Says why a run differs from its tape, as far as that can be known."""

from __future__ import annotations

from collections.abc import Callable

from .._format.rendering import one_line
from .files.callers import unwatched
from .files.paths import Anchors
from .game_tape import GameTape
from .noted_reads import NotedReads
from .replayer import Divergence
from .tape.file_reads import change_since
from .tape.records import FileRead, SocketRead, Start
from .tape.summary import TapeSummary

UNKNOWN_CAUSE = "The cause is not known."
_MOST_NAMED = 3


class Causes:
    """What may have made a run differ from its tape. Any thread may ask."""

    def __init__(self, tape: GameTape, start: Start, anchors: Anchors, reads: NotedReads) -> None:
        """`start` is this run's own."""
        self._tape = tape
        self._start = start
        self._anchors = anchors
        self._reads = reads
        #: Each gives one more sentence about a divergence, or None if it knows of no cause.
        self.more_causes: list[Callable[[Divergence], str | None]] = []
        self.start_again()

    def start_again(self) -> None:
        """In a woken checkpoint."""
        self.refusal: str | None = None
        self._of_files: list[str] | None = None  # as they were when the run was found to differ

    def note_refusal(self, sentence: str) -> None:
        """The game was kept from doing something. Only the first time counts."""
        self.refusal = self.refusal or sentence

    def edited(self) -> list[str]:
        """The modules that are not as they were when the tape was recorded."""
        return [self._start.program if x == "__main__" else x for x in self._tape.changed_modules]

    def explain(self) -> str:
        """The sentences for a divergence: what differed, and its causes."""
        divergence, taped = self._tape.divergence, self._tape.replayed
        assert divergence is not None and taped is not None
        if self._of_files is None:
            self._of_files = [*self._changed_files(taped, divergence.tick)]
        causes = [self.refusal, *self._other_program(taped), *self._of_files]
        causes += self._read_sockets(taped, divergence.tick)
        causes += (cause(divergence) for cause in self.more_causes)
        said = " ".join(filter(None, causes)) or UNKNOWN_CAUSE
        tick, what = divergence
        return f"The run first differs from the tape at tick {tick}: {what}. {said}"

    def _other_program(self, taped: TapeSummary) -> list[str]:
        tape, then, causes = self._tape, taped.start, []
        if tape.changed_modules:
            causes.append(f"Edited since: {', '.join(self.edited())}.")
        if not tape.same_arguments:
            causes.append(f"The tape was recorded with the arguments {then.args}.")
        if (then.python, taped.engine) != (self._start.python, tape.engine):
            causes.append(f"The tape was recorded with {taped.engine}, Python {then.python}.")
        return causes

    def _changed_files(self, taped: TapeSummary, tick: int) -> list[str]:
        """Those that were read last come first. A replay gets the tape's own files as they were."""
        on_tape = {self._anchors.join(x.anchor, x.parts) for x in taped.originals}
        reads = [x for x in reversed(taped.reads) if type(x) is FileRead and x.tick <= tick]
        sure: list[str] = []
        unsure: list[str] = []
        for read in reads:
            path = self._anchors.join(read.anchor, read.parts)
            # A stranger's tape must not make us open just any file.
            is_games = (
                self._anchors.split(path)[0] in ("program", "cwd") or path in self._reads.files
            )
            if not is_games or not on_tape.isdisjoint((path, *path.parents)):
                continue
            with unwatched():
                change = change_since(read, path)
            if change is not None:
                how = "looked for" if read.size is None else "read"
                file = f"{one_line(str(path))}, which the game {how} at tick {read.tick},"
                is_sure = change != "may have changed"
                (sure if is_sure else unsure).append(
                    f"The file {file} {change} since the recording."
                )
        # In another copy of the game's folder, every file has another time.
        return _first_few(sure or unsure, "files")

    def _read_sockets(self, taped: TapeSummary, tick: int) -> list[str]:
        on_tape = [x for x in taped.reads if type(x) is SocketRead and x.tick <= tick]
        sentences = [
            f"From tick {read.tick} on, the game read from a socket {one_line(read.socket)}, "
            "whose data is not on the tape."
            for read in on_tape or [x for x in self._reads.sockets if x.tick <= tick]
        ]
        return _first_few(sentences, "sockets")


def _first_few(sentences: list[str], things: str) -> list[str]:
    if (more := len(sentences) - _MOST_NAMED) <= 1:
        return sentences
    return [*sentences[:_MOST_NAMED], f"The same holds for {more:,} more {things}."]
