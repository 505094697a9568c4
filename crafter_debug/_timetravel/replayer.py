"""Reads a tape back to a game, and notices where the game differs from it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .._core.loop.tape_hooks import MISSING
from .checks.divergence import DivergenceDetector
from .checks.variables import Constants
from .tape.records import Check, Ending, Record, Segment
from .tape.summary import TapeSummary

_ENDINGS = {"exit": "exited with status {}", "crash": "crashed with {}"}


class Divergence(NamedTuple):
    """The first difference between a replay and its tape."""

    tick: int
    what: str


class Replayer:
    """A position on a tape, and what has been learnt about the game on the way there.

    It knows neither the session nor an engine. Its comparisons return what differs, if anything.
    """

    def __init__(
        self, records: Iterable[Record], summary: TapeSummary, *, same_arguments: bool = True
    ) -> None:
        self.summary = summary
        self.same_arguments = same_arguments
        #: The modules that are not as they were when the tape was recorded.
        self.changed_modules: list[str] = []
        #: The segment that is being replayed. None past the tape's end, and after `stop`.
        self.segment: Segment | None = None
        #: Whether values still come from the tape.
        self.is_replaying = True
        #: False once the game runs other code on purpose, and so is expected to differ.
        self.is_checked = True
        self._segments: Iterator[Segment] = (x for x in records if type(x) is Segment)
        self._values: dict[str, Iterator[Any]] = {}
        self.next_segment()

    def next_segment(self) -> None:
        segment = next(self._segments, None)
        self.segment = segment if self.is_replaying else None  # Another thread may have stopped it.
        self._values.clear()

    def stop(self) -> None:
        """Leave the rest of the tape unread."""
        self.is_replaying, self.segment, self._segments = False, None, iter(())
        self._values.clear()

    def take(self, source: str) -> Any:
        """The segment's next value from `source`, or `MISSING`."""
        if (values := self._values.get(source)) is None:
            segment = self.segment
            runs = segment.readings.get(source, []) if segment else []
            repeats = map(itertools.repeat, runs[::2], runs[1::2])
            values = self._values[source] = itertools.chain.from_iterable(repeats)
        return next(values, MISSING)

    def note_source(self, module: str, digest: int) -> None:
        """The game has loaded one of its modules."""
        if self.summary.sources.get(module, digest) != digest:
            self.changed_modules.append(module)

    def has_run_out(self) -> bool:
        """Whether the tape has nothing more to give."""
        segment = self.segment
        return segment is None or (segment.ending == "paused" and not segment.mutations)

    def is_due_to_exit(self) -> bool:
        """Whether the tape has the game exit before its next sync point."""
        return (segment := self.segment) is not None and segment.ending == "exit"

    def compare_at_sync_point(
        self, detector: DivergenceDetector, check: Check | None, tick: int, is_fast_forwarding: bool
    ) -> str | None:
        if (taped := self.segment) is None:
            return None
        if taped.ending in _ENDINGS:
            return f"the game went on, where it had {_ENDINGS[taped.ending].format(taped.detail)}"
        # Checks are made once a tick, so those of two runs that are out of step would never meet.
        if taped.ending is None and taped.tick != tick and self.summary.version > 1:
            return f"the loop's calls are out of step with the tape, which is at tick {taped.tick}"
        return self._compare_checks(detector, check, taped.check, is_fast_forwarding)

    def compare_at_end(
        self, detector: DivergenceDetector | None, check: Check | None, ending: Ending, detail: str
    ) -> str | None:
        """A run that was cut short says nothing about how it would have ended."""
        taped = self.segment
        if ending == "cut" or taped is None or taped.ending in ("cut", "paused"):
            return None
        if (taped.ending, taped.detail) != (ending, detail):
            had = _ENDINGS[taped.ending].format(taped.detail) if taped.ending else "gone on"
            return f"the game {_ENDINGS[ending].format(detail)}, where it had {had}"
        return self._compare_checks(detector, check, taped.check) if detector else None

    def _compare_checks(
        self,
        detector: DivergenceDetector,
        ours: Check | None,
        taped: Check | None,
        is_fast_forwarding: bool = False,
    ) -> str | None:
        # A seek or a query is not refused for a session's token, say, that affects nothing else.
        constants: Constants = "numbers" if is_fast_forwarding else "all"
        same_program = self.same_arguments and not self.changed_modules
        return detector.difference(ours, taped, constants if same_program else "none")
