"""`why`: searches span after span until one holds the change, and then traces its tick."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

from ..._format.rendering import count
from ..._protocol import syntax
from ..._protocol.errors import DebugError, shorten
from .inquiry import Inquiry, Span, replays_differ
from .side_by_side import cores, in_order

_MOST_KEPT = 2_000
_WORK_FOR_A_HINT = 5.0  # seconds of replay, to say when a value that is gone was last there

#: What a search found, by the search and the ids of the checkpoints at its span's two ends.
Searched = dict[tuple[str, int | None, int], dict[str, Any]]
_Finding = tuple[Span, dict[str, Any]]


def condition_of(expr: str, became: str) -> str:
    """`<= 0` and `0` are taken to be about `expr`."""
    operand = expr if re.fullmatch(r"[\w.]+", expr) else f"({expr})"
    if re.match(r"\s*([<>]|[=!]=|(is|in|not\s+in)\b)", became):
        return f"{operand} {became.strip()}"
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        syntax.literal(became.strip())
        return f"{operand} == {became.strip()}"
    return became


class Search:
    """One `why`. The last change is looked for from the end, and `became` from the beginning."""

    def __init__(
        self, inquiry: Inquiry, expr: str, became: str | None, before: int | None, kept: Searched
    ) -> None:
        self._inquiry = inquiry
        self._exprs = [*filter(None, [expr, became])]
        self._query: dict[str, Any] = {"expr": expr, "became": became, "before": before}
        self._query["is_passing"] = bool(inquiry.live.passing)
        self._kept = kept
        self._spans = [x for x in inquiry.spans() if before is None or x.first_tick() < before]

    def run(self) -> dict[str, Any]:
        with self._inquiry.group() as group:
            span, found = (
                self._first_holding(group) if self._query["became"] else self._last_change(group)
            )
        change = dict(found["change"])
        locator = change.pop("locator") | {
            "course": change.pop("course"),
            "is_edit": bool(change["edit"]),
            "is_on_tape": found["is_on_tape"],
        }
        del change["lacks_earlier"]
        if found["unfinished"] is not None:
            change["unfinished"] = found["unfinished"]
        if not locator["is_on_tape"] and not locator["is_edit"]:
            self._inquiry.require_no_thread(change["tick"] - 1, change["tick"])
        if locator["is_edit"] and locator["is_on_tape"]:
            return change
        # A replay that watches the making of objects is not fit to leave checkpoints.
        visited = None if self._inquiry.live.anchors else change["tick"]
        traced = self._inquiry.ask(
            "blame", self._query | locator, span, until=self._query["before"], visited=visited
        )
        if not locator["is_on_tape"] and traced["course"] != locator["course"]:
            raise replays_differ(self._exprs[0], traced["end_tick"])
        return change | dict(traced["lines"])

    def _search(self, inquiry: Inquiry, span: Span) -> _Finding:
        before, key = self._query["before"], None
        if span.end and not inquiry.live.anchors:
            is_cut = isinstance(before, int) and before <= span.end.info.tick
            text = repr((self._query | {"before": is_cut and before}, inquiry.live.bindings))
            key = text, span.start.info.id if span.start else None, span.end.info.id
        if key is None or (found := self._kept.get(key)) is None:
            found = inquiry.ask_and_compare("search", self._query, span, self._exprs, before)
        if key is not None:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[key] = found
        return span, found

    def _each(self, inquiry: Inquiry, spans: list[Span]) -> Iterator[_Finding]:
        """An object's origin in one span is needed for the next, so those come one at a time."""
        jobs = (functools.partial(self._search, inquiry, span) for span in spans)
        return (job() for job in jobs) if inquiry.live.anchors else in_order(jobs, cores())

    def _from_further_back(self, inquiry: Inquiry, span: Span, found: dict[str, Any]) -> _Finding:
        """For a variable that was out of sight as the span began, and may not have changed."""
        at, back = [each.start for each in self._spans].index(span.start), 1
        while found["change"] is not None and found["change"]["lacks_earlier"]:
            at, back = max(at - back, 0), 2 * back
            span, found = self._search(inquiry, Span(self._spans[at].start, span.end))
        return span, found

    def _last_change(self, inquiry: Inquiry) -> _Finding:
        findings, unfinished = self._each(inquiry, self._spans[::-1]), None
        for span, found in findings:
            if found["error"] is not None and span == self._spans[-1]:
                raise self._no_value(span, found, findings)
            unfinished = unfinished or found["unfinished"]
            span, found = self._from_further_back(inquiry, span, found)
            if found["change"] is not None:
                self._require_beginning_known(span, found["change"])
                return span, found | {"unfinished": unfinished}
        raise DebugError("unmet", f"{shorten(self._exprs[0])} had no value before that tick.")

    def _require_beginning_known(self, span: Span, change: dict[str, Any]) -> None:
        """The making of a list or a rect is not seen, so its first sight need not be that."""
        for name, origin in self._inquiry.origins_at(span.start).items():
            if origin.is_late and change["initial"]:
                raise DebugError(
                    "unsupported",
                    f"{shorten(self._exprs[0])} has not changed since tick {change['tick']}, and "
                    f"{name} cannot be followed further back. Ask about the object that holds it.",
                )

    def _no_value(
        self, span: Span, found: dict[str, Any], earlier: Iterator[_Finding]
    ) -> DebugError:
        error, newest = DebugError(**found["error"]), span.start
        with contextlib.suppress(DebugError):
            while found["last_seen"] is None and span.start is not None and newest is not None:
                if newest.info.work - span.start.info.work > _WORK_FOR_A_HINT:
                    advice = f"It has had no value since tick {span.first_tick()}, or longer."
                    return DebugError(
                        error.code, f"{error.message.rstrip('.')}. {advice}", error.data
                    )
                span, found = next(earlier)
        if (last_seen := found["last_seen"]) is None:
            return error
        advice = f"It last had a value at tick {last_seen}: ask with --before {last_seen + 1}."
        message = f"{error.message.rstrip('.')}. {advice}"
        return DebugError(error.code, message, error.data | {"last_seen": last_seen})

    def _first_holding(self, inquiry: Inquiry) -> _Finding:
        spans, last_seen = self._spans, None
        if inquiry.live.anchors:  # There is nothing to find before the youngest of them was made.
            for span in spans[::-1]:
                if any(x.serial is not None for x in inquiry.origins_at(span.start).values()):
                    break
            spans = [Span(span.start, None)]
            if late := [name for name, x in inquiry.origins_at(span.start).items() if x.is_late]:
                message = (
                    f"{late[0]} cannot be followed back to its making, so it may have held before."
                )
                raise DebugError("unsupported", f"{message} Ask about the object that holds it.")
        for span, found in self._each(inquiry, spans):
            if found["change"] is not None:
                return self._from_further_back(inquiry, span, found)
            last_seen = found["last_seen"] or last_seen
        if found["error"] is not None:
            raise self._no_value(Span(None, None), found | {"last_seen": last_seen}, iter(()))
        before = self._query["before"]
        ticks = count(before - 1 if isinstance(before, int) else inquiry.last_tick, "tick")
        raise DebugError(
            "unmet", f"{shorten(self._exprs[1])} has not held in {ticks}. See `history`."
        )
