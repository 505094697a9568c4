"""A tape as it is being followed."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from .._core.loop.tape_hooks import MISSING
from .tape.records import Record, Segment


def note_in(runs: list[Any], value: object) -> None:
    """Add a reading to a source's list."""
    if runs and type(runs[-2]) is type(value) and runs[-2] == value:
        runs[-1] += 1
    else:
        runs += value, 1


class TapeCursor:
    def __init__(self, records: Iterable[Record]) -> None:
        self._segments = (record for record in records if type(record) is Segment)
        self._cursors: dict[str, Iterator[Any]] = {}
        self.segment: Segment | None = None
        self.advance()

    def advance(self) -> None:
        """On to the next stretch, or to None."""
        self.segment = next(self._segments, None)
        self._cursors.clear()

    def take(self, source: str) -> Any:
        if (cursor := self._cursors.get(source)) is None:
            runs = self.segment.readings.get(source, []) if self.segment else []
            repeats = map(itertools.repeat, runs[::2], runs[1::2])
            cursor = self._cursors[source] = itertools.chain.from_iterable(repeats)
        return next(cursor, MISSING)
