"""The result of `profile`, as text."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from .rendering import count, one_line

_CAVEATS = {
    "batch": "the mean of a batch from take_steps()",
    "checkpoint": "estimated, after a checkpoint",
}
_SHOWN_TICKS, _SHOWN_FUNCTIONS = 5, 12


def duration(ms: float) -> str:
    return f"{ms:.2f} ms" if ms < 10 else f"{ms:,.1f} ms"


def caveat_text(time: Mapping[str, Any]) -> str:
    """What else there is to know about a tick's time, if anything."""
    is_much = time["gc_ms"] >= max(time["ms"] / 10, 0.01)
    remarks = [f"garbage collection took {duration(time['gc_ms'])}"] * is_much
    return ", ".join([*remarks, *filter(None, [_CAVEATS.get(time["caveat"])])])


def profile_text(result: Mapping[str, Any], folder: PurePath | None = None) -> str:
    """The slowest ticks, the most costly functions, and the notes. Paths start at `folder`."""
    parts = [_slowest(result), _functions(result, folder), *result["notes"]]
    return "\n\n".join(filter(None, parts))


def subject(result: Mapping[str, Any]) -> str:
    """What was profiled."""
    return count(result["ticks"], "tick") if result["tick"] is None else f"tick {result['tick']}"


def _slowest(result: Mapping[str, Any]) -> str:
    if not result["slowest"]:
        return ""
    is_profiled = result["ticks"] and result["tick"] is None
    head = count(result["measured"], "tick") + " under the profiler" * is_profiled
    if result["median_ms"] is not None:
        head += f", median {duration(result['median_ms'])}"
    head += " of processor time" * (result["clock"] == "processor")
    rows = [
        [str(each["tick"]), f"{each['ms']:.2f}", caveat_text(each)]
        for each in result["slowest"][:_SHOWN_TICKS]
    ]
    return f"{head}. The slowest:\n{_table([['TICK', 'MS', ''], *rows])}"


def _functions(result: Mapping[str, Any], folder: PurePath | None) -> str:
    if not (functions := result["functions"]):
        return ""
    head = subject(result)
    if result["ms"] is not None:
        head += f" took {duration(result['ms'])}"
    if result["replay_ms"] is not None:
        again = f"{duration(result['replay_ms'])} when run again"
        head += f" took {again}" if result["ms"] is None else f", and {again}"
    rows = [
        [f"{x['self_ms']:.2f}", f"{x['total_ms']:.2f}", str(x["calls"] or ""), _place(x, folder)]
        for x in functions[:_SHOWN_FUNCTIONS]
    ]
    table = _table([["SELF MS", "TOTAL MS", "CALLS", "FUNCTION"], *rows])
    return f"{head}. Under the profiler, which slows Python's calls:\n{table}"


def _place(function: Mapping[str, Any], folder: PurePath | None) -> str:
    if function["file"] is None:
        return one_line(function["function"])
    file = PurePath(function["file"])
    if "site-packages" in file.parts:
        file = PurePath(*file.parts[file.parts.index("site-packages") + 1 :])
    elif folder is not None and file.is_relative_to(folder):
        file = file.relative_to(folder)
    return one_line(f"{function['function']}  {file}:{function['line']}")


def _table(rows: list[list[str]]) -> str:
    """Columns of numbers, and a last one of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([*map(str.rjust, row[:-1], widths), row[-1]] for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
