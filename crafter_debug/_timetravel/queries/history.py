"""`history`: samples the spans that its ticks lie in, side by side, and joins them."""

from __future__ import annotations

import functools
from typing import Any

from ..._core.evaluation.sampler import require_known
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError
from ..._protocol.limits import MAX_TRACE_VALUES
from ..._values.snapshots import same
from .inquiry import Inquiry, Span, replays_differ
from .side_by_side import cores, in_order


def history(inquiry: Inquiry, params: ops.History, start: int, end: int) -> dict[str, Any]:
    spans = [x for x in inquiry.spans() if x.end is None or x.end.info.tick > start]
    spans = spans[:1] + [x for x in spans[1:] if x.first_tick() < end]
    # A name that is bound on the way must keep its meaning, and an object be known at both ends.
    if inquiry.live.anchors or not inquiry.live.is_bound:
        spans = [Span(spans[0].start, None if inquiry.live.anchors else spans[-1].end)]
    joined = _Joined(params.exprs, params.changes)
    with inquiry.group() as group:

        def sample(span: Span) -> dict[str, Any]:
            first = start if span is spans[0] else span.first_tick() + 1
            last = min(span.end.info.tick, end) if span.end else end
            query = {"exprs": params.exprs, "start": first, "end": last, "changes": params.changes}
            found = group.ask_and_compare("history", query, span, params.exprs, last)
            if not found["is_on_tape"]:
                group.require_no_thread(first, last)
                _require_same_values(found, group.ask("history", query, span, until=last))
            return found

        try:
            for found in in_order((functools.partial(sample, x) for x in spans), cores()):
                joined.add(found)
        except DebugError as error:
            if "ticks" in error.data:
                joined.add(error.data | {"cost": 0})
                so_far = error.data | joined.result("diverged")
                raise DebugError(error.code, error.message, so_far) from None
            raise
    require_known(joined.values)
    return joined.result("count")


def _require_same_values(first: dict[str, Any], second: dict[str, Any]) -> None:
    for row, tick in enumerate(max(first["ticks"], second["ticks"], key=len)):
        for text, values in first["values"].items():
            is_same_tick = first["ticks"][row : row + 1] == second["ticks"][row : row + 1]
            if not is_same_tick or not same(
                values[row : row + 1], second["values"][text][row : row + 1]
            ):
                raise replays_differ(text, tick)


class _Joined:
    """The rows of the spans so far, or as many of the latest as one result may hold."""

    def __init__(self, exprs: list[str], only_changes: bool) -> None:
        self._only_changes = only_changes
        self.values: dict[str, list[Any]] = {text: [] for text in exprs}
        self._ticks: list[int] = []
        self._frames: list[int] = []
        self._costs: list[float] = []
        self._dropped = 0

    def add(self, found: dict[str, Any]) -> None:
        if not found["ticks"]:
            return
        if found["dropped"]:
            self._drop(len(self._ticks))
        self._dropped += found["dropped"]
        ends = [(x[-1:], found["values"][text][:1]) for text, x in self.values.items()]
        skipped = int(self._only_changes and all(same(last, first) for last, first in ends))
        for text, values in self.values.items():
            values += found["values"][text][skipped:]
        self._ticks += found["ticks"][skipped:]
        self._frames += found["frames"][skipped:]
        self._costs += [found["cost"] / len(found["ticks"])] * (len(found["ticks"]) - skipped)
        excess, rows = sum(self._costs) - MAX_TRACE_VALUES, 0
        while excess > 0.5:
            excess, rows = excess - self._costs[rows], rows + 1
        self._drop(rows)

    def _drop(self, rows: int) -> None:
        columns: list[list[Any]] = [self._ticks, self._frames, self._costs, *self.values.values()]
        for column in columns:
            del column[:rows]
        self._dropped += rows

    def result(self, reason: str) -> dict[str, Any]:
        rows = {"ticks": self._ticks, "frames": self._frames, "values": self.values}
        return {"reason": reason, **rows, "dropped": self._dropped}
