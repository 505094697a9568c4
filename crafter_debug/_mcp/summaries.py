"""Values over time, and stops, in few tokens."""

from __future__ import annotations

import itertools
from collections.abc import Awaitable
from typing import Any

import trio

from .._format import plot, series
from .._format.rendering import render
from .._protocol.errors import DebugError
from .results import Outcome

_MOST_CHANGES = 12


def stop_digest(stop: dict[str, Any] | None) -> dict[str, Any] | None:
    if stop is None or "lines" not in stop:
        return stop
    here = stop["at"]["line"]
    lines = [f"{'->' * (number == here)}{number} {text}" for number, text in stop["lines"]]
    return {key: part for key, part in stop.items() if key not in ("ids", "kind")} | {
        "lines": lines
    }


async def summarised(
    asking: Awaitable[Any], with_plot: bool, *, only_changes: bool = False
) -> Outcome:
    """`asking` gives a trace, or fails with as much of one as there is."""
    error = None
    try:
        done = await asking
    except DebugError as failure:
        if not failure.data.get("frames"):
            raise
        done = failure.data
        error = DebugError(failure.code, failure.message, {"traceback": done.get("traceback")})
    if not (ticks := done["ticks"]):
        return Outcome({"reason": done["reason"], "series": {}})
    columns = series.columns(done["values"])
    result: dict[str, Any]
    if only_changes:
        result = {"changes": {expr: _changes(x, ticks) for expr, x in done["values"].items()}}
        result |= {"dropped": done["dropped"]} if done["dropped"] else {}
        ticks, columns = series.as_steps(ticks, columns)
    else:
        result = {"from_tick": ticks[0], "to_tick": ticks[-1], "reason": done["reason"]}
        result["series"] = {each.name: _digest(each, ticks) for each in columns}
    if not with_plot:
        return Outcome(result, (), error)
    return Outcome(
        result, (await trio.to_thread.run_sync(plot.as_png, ticks, "tick", columns[:8]),), error
    )


def _changes(values: list[Any], ticks: list[int]) -> dict[str, Any]:
    """One expression's first value and each new one. Another's may have changed on other ticks."""
    texts = [*map(render, values)]
    rows = (row for row, text in enumerate(texts) if not row or text != texts[row - 1])
    return {f"tick {ticks[row]}": values[row] for row in rows}


def _digest(column: series.Series, ticks: list[int]) -> dict[str, Any]:
    heights, labels = column.levels()
    turns = [n for n, (a, b) in enumerate(itertools.pairwise(heights), 1) if a != b]
    if not turns:
        return {"always": column.values[0]}
    summary: dict[str, Any] = {"first": column.values[0], "last": column.values[-1]}
    if labels or len(turns) <= _MOST_CHANGES:
        shown = {f"tick {ticks[n]}": column.values[n] for n in turns[:_MOST_CHANGES]}
        return summary | {"changes": len(turns), "became": shown}
    known = [(height, n) for n, height in enumerate(heights) if height is not None]
    for name, (height, n) in (("min", min(known)), ("max", max(known))):
        summary[name] = f"{series.number_text(height)} at tick {ticks[n]}"
    every = range(0, len(ticks), -(-len(ticks) // _MOST_CHANGES))
    samples = {
        ticks[n]: None if (x := heights[n]) is None else series.number_text(x) for n in every
    }
    return summary | {"by_tick": " ".join(f"{tick}:{value}" for tick, value in samples.items())}
