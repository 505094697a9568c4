"""What `memory` found, as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .rendering import count, one_line

_MOST_TYPES = 4  # under one holder
_MOST_TURNOVER = 3


def memory_text(result: Mapping[str, Any]) -> str:
    """Each holder with what it gained, the most bytes first, and under it the types."""
    ticks, holders = count(result["ticks"], "tick"), _by_holder(result["growth"])
    lines = [f"Growth over {ticks}:" if holders else f"Nothing kept growing over {ticks}."]
    for rows in holders:
        lines.append(f"{_signed(_bytes(rows)):>10}  {_holder(rows[0])}")
        lines += [f"{_signed(x['bytes']):>14}  {_what(x)}" for x in rows[:_MOST_TYPES]]
        if rest := rows[_MOST_TYPES:]:
            lines.append(f"{_signed(_bytes(rest)):>14}  {count(len(rest), 'other type')}")
    if result["omitted"]:
        lines.append(f"Not shown: {count(result['omitted'], 'holder')} that gained less.")
    if turnover := _by_holder(result["turnover"]):
        named = [f"{_holder(x[0])} ({_signed(_bytes(x))})" for x in turnover[:_MOST_TURNOVER]]
        more = f" and {len(turnover) - len(named)} more" if len(turnover) > len(named) else ""
        lines.append(f"Larger now, but turning over: {', '.join(named)}{more}.")
    total = f"{_size(result['bytes'])} in {count(result['objects'], 'object')}"
    lines.append(f"The game holds {total} ({_signed(result['change'])}).")
    if result["reason"] != "count":
        cause = "a break" if result["reason"] == "break" else "a pause"
        lines.append(f"The measurement was ended early by {cause}: see `status`.")
    return "\n".join(map(one_line, lines))


def _by_holder(rows: Sequence[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    grouped: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        grouped.setdefault(row["holder"], []).append(row)
    return sorted(grouped.values(), key=_bytes, reverse=True)


def _bytes(rows: Sequence[Mapping[str, Any]]) -> int:
    return sum(row["bytes"] for row in rows)


def _holder(row: Mapping[str, Any]) -> str:
    under = f"  (under {row['under']})" if row["under"] else ""
    alike = f"  (with {row['alike']:,} more like it)" if row["alike"] else ""
    return f"{row['holder']}{under}{alike}"


def _what(row: Mapping[str, Any]) -> str:
    return f"{row['count']:,} more {row['type']}" if row["count"] else f"a larger {row['type']}"


def _size(size: int) -> str:
    for unit, name in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")):
        if size >= unit:
            return f"{size / unit:.1f} {name}"
    return f"{size} B"


def _signed(size: int) -> str:
    return f"{'-' if size < 0 else '+'}{_size(abs(size))}"
