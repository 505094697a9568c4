"""A trace as columns of single values, for summaries, spreadsheets and plots."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

from .._protocol.escapes import Escape
from .rendering import count, render, short_repr

_BLOCKS = "▁▂▃▄▅▆▇█"
_MOST_PARTS = 8  # A longer list is no vector, and stays one column.


class Series(NamedTuple):
    """One column of a trace: a value for each tick."""

    name: str
    values: list[Any]

    def numbers(self) -> list[float | None] | None:
        """The values, with None for a gap; or None if this is no series of numbers."""
        if not all(_is_gap(value) or isinstance(value, int | float) for value in self.values):
            return None
        numbers = [_finite(value) for value in self.values]
        return numbers if any(number is not None for number in numbers) else None

    def levels(self) -> tuple[list[float | None], list[str]]:
        """Heights to draw; and, if they stand for other things than numbers, their labels."""
        if all(type(value) is bool for value in self.values):
            return [float(value) for value in self.values], ["False", "True"]
        if (numbers := self.numbers()) is not None:
            return numbers, []
        texts = [render(value) for value in self.values]
        order = {text: float(level) for level, text in enumerate(dict.fromkeys(texts))}
        return [order[text] for text in texts], list(order)


def _is_gap(value: Any) -> bool:
    return value is None or is_error(value)


def is_error(value: Any) -> bool:
    return type(value) is Escape and value["$"] == "error"


def _finite(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def columns(values: dict[str, list[Any]]) -> list[Series]:
    """One series for each expression, or for each part of a vector, rect or record."""
    found = []
    for expr, samples in values.items():
        if keys := _common_parts(samples):
            for key in keys:
                name = f"{expr}[{key}]" if type(key) is int else f"{expr}.{key}"
                found.append(Series(name, [x if _is_gap(x) else x[key] for x in samples]))
        else:
            found.append(Series(expr, samples))
    return found


def _common_parts(samples: list[Any]) -> list[Any]:
    shapes = set()
    for sample in itertools.filterfalse(_is_gap, samples):
        if type(sample) not in (list, dict) or len(sample) > _MOST_PARTS:
            return []
        shapes.add(tuple(range(len(sample)) if type(sample) is list else sample))
    return list(shapes.pop()) if len(shapes) == 1 else []


def as_steps(ticks: list[int], columns: list[Series]) -> tuple[list[int], list[Series]]:
    """For a plot of only the ticks with a change: each value lasts to the tick before the next."""
    points = [(0, ticks[0])]
    for row, (earlier, tick) in enumerate(itertools.pairwise(ticks), 1):
        points += [(row - 1, tick - 1)] * (tick - 1 > earlier) + [(row, tick)]
    held = [Series(each.name, [each.values[row] for row, _ in points]) for each in columns]
    return [tick for _, tick in points], held


def sparkline(heights: list[float | None], width: int) -> str:
    known = [height for height in heights if height is not None]
    low, span = min(known), max(known) - min(known)
    width, mean = min(width, len(heights)), math.fsum(known) / len(known)
    blocks = []
    for cell in range(width):
        part = heights[cell * len(heights) // width : (cell + 1) * len(heights) // width]
        # The most unusual value, not the average: a one-tick spike is what people look for.
        shown = max((x for x in part if x is not None), key=lambda x: abs(x - mean), default=None)
        blocks.append(" " if shown is None else _BLOCKS[round((shown - low) / (span or 1) * 7)])
    return "".join(blocks)


def summary(series: Series, width: int) -> list[str]:
    """The name, a sparkline, and a few figures."""
    heights, labels = series.levels()
    last = series.values[-1]
    if labels:
        changes = sum(a != b for a, b in itertools.pairwise(heights))
        figures = f"{count(changes, 'change')}  last {short_repr(last, 60)}"
    else:
        known = [height for height in heights if height is not None]
        shown = number_text(last) if heights[-1] is not None else short_repr(last, 30)
        figures = f"min {number_text(min(known))}  max {number_text(max(known))}  last {shown}"
        if gaps := len(heights) - len(known):
            figures += f"  ({count(gaps, 'gap')})"
    return [series.name, sparkline(heights, width), figures]


def number_text(number: float) -> str:
    return f"{number:.0f}" if number == int(number) and abs(number) < 1e12 else f"{number:.5g}"
