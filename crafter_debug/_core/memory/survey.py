"""One measurement: a few censuses over some ticks, and what they show."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

from ..evaluation.expressions import Scope
from ..evaluation.name_resolver import NameResolver
from .census import Census, Path, Walk
from .growth import Growth, growth_in
from .holders import Holders
from .roots import Roots

MOST_HOLDERS = 25  # paths, in each of a result's two lists
_LARGE_HEAP = 250_000  # objects


class Survey:
    """Takes a census now, a few on the way, and one after the last of the `wanted` ticks."""

    def __init__(self, names: NameResolver, wanted: int) -> None:
        self._names, self._roots, self._top = names, Roots(names), Path()
        self._censuses: list[Census] = []
        self._due: set[int] = set()
        self._result: dict[str, Any] | None = None
        self.wanted = wanted
        self.taken = 0
        #: Goes up for as long as it gets on, within a census too. Any thread may read it.
        self.progress = 0

    def begin(self) -> None:
        self._take_census()
        parts = 2 if self._censuses[0].objects > _LARGE_HEAP else 4
        self._due = {self.wanted * part // parts for part in range(1, parts)}

    def __call__(self, scope: Scope) -> None:
        """A tick has ended."""
        if self.taken < self.wanted:
            self.taken += 1
            self._note_progress()
            if self.taken == self.wanted:
                self.result()
            elif self.taken in self._due:
                self._take_census()

    def result(self) -> dict[str, Any]:
        """Takes the last census, unless that is done."""
        if self._result is None:
            with _collector_off():
                self._result = self._compare(self._walk())
        return self._result

    def _note_progress(self) -> None:
        self.progress += 1

    def _take_census(self) -> None:
        with _collector_off():
            self._censuses.append(self._walk().census)

    def _walk(self) -> Walk:
        walk = Walk(self._top, self._note_progress)
        for roots in self._roots.in_order():
            walk.visit(roots)
        return walk

    def _compare(self, walk: Walk) -> dict[str, Any]:
        first, last = self._censuses[0], walk.census
        found = growth_in([*self._censuses, last])
        holders = Holders(first, walk, self._names.handles)
        kept, dropped = ([x for x in found if x.is_turnover is each] for each in (False, True))
        return {
            "growth": self._rows(holders, kept[:MOST_HOLDERS]),
            "turnover": self._rows(holders, dropped[:MOST_HOLDERS]),
            "omitted": len(kept[MOST_HOLDERS:]),
            "ticks": self.taken,
            "objects": last.objects,
            "bytes": last.bytes,
            "change": last.bytes - first.bytes,
        }

    def _rows(self, holders: Holders, found: list[Growth]) -> list[dict[str, Any]]:
        """One for each holder and type, the most bytes first."""
        rows: dict[tuple[str, str], dict[str, Any]] = {}
        for growth in found:
            self._note_progress()
            for row in holders.rows(growth):
                if (same := rows.setdefault((row["holder"], row["type"]), row)) is not row:
                    same["count"] += row["count"]
                    same["bytes"] += row["bytes"]
        return sorted(rows.values(), key=lambda row: -row["bytes"])


@contextlib.contextmanager
def _collector_off() -> Iterator[None]:
    """A collection would run the game's finalizers, and would take longer than the walk."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
