"""The game's values as the page shows them: as text, in the words of the command line."""

from __future__ import annotations

import math
from typing import Any, Literal

from .._format.rendering import escape_control_chars, render, short_repr
from .._protocol.escapes import Escape

_WIDTH = 60
_LONGEST_LINE = 300
_MOST_PARTS = 4  # of a value that is plotted, as a rect has
_RECT = {"0": "x", "1": "y", "2": "width", "3": "height"}
_VECTOR = {"0": "x", "1": "y", "2": "z"}
_PART_NAMES = {"Rect": _RECT, "FRect": _RECT, "Vector2": _VECTOR, "Vector3": _VECTOR}


def line(value: Any) -> str:
    return escape_control_chars(short_repr(value, _LONGEST_LINE))


def lines(value: Any) -> str:
    return escape_control_chars(render(value, _WIDTH))


def row(info: dict[str, Any]) -> dict[str, Any]:
    """A row of a listing. `typed` is its value as `set` would take it, where that is simple."""
    value = info["value"]
    is_simple = value is None or numbers(value) is not None
    typed = value if type(value) is str and value.isprintable() else None
    shown = {
        "text": line(value),
        "look": _look(value),
        "numbers": numbers(value),
        "typed": render(value) if is_simple else typed,
    }
    return {key: info[key] for key in ("name", "expr", "type", "total") if key in info} | shown


def children(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a listing. The parts of a rect or a vector go by their names."""
    names = _PART_NAMES.get(result.get("type", ""), {}) if result.get("indexed") else {}
    return [row(x | {"name": names.get(x["name"], x["name"])}) for x in result["children"]]


def _look(value: Any) -> Literal["number", "string", "keyword", "error", "object"]:
    if type(value) is Escape:
        return "error" if value["$"] == "error" else "object"
    if value is None or type(value) is bool:
        return "keyword"
    return "string" if type(value) in (str, bytes) else "number" if numbers(value) else "object"


def numbers(value: Any) -> list[float] | None:
    """What there is to plot of a number, a truth value, a vector or a rect."""
    parts = [*value.values()] if type(value) is dict else value if type(value) is list else [value]
    if 0 < len(parts) <= _MOST_PARTS and all(map(_is_finite, parts)):
        return [*map(float, parts)]
    return None


def _is_finite(part: Any) -> bool:
    if type(part) is float:
        return math.isfinite(part)
    return type(part) in (int, bool) and part.bit_length() < 1000


def sample(tick: int, value: Any) -> dict[str, Any]:
    """One point of a plot."""
    return {"tick": tick, "text": line(value), "numbers": numbers(value), "look": _look(value)}
