"""Turns cProfile's figures into the list of functions that a user reads.

cProfile gives the time of each function, and of each pair of a caller and its callee. Two kinds of
function get no row, and their time counts as their caller's own:

- ours, such as the stand-in for `pygame.image.load`, with the C functions and the standard
  library's that they call;
- Python's built-in functions and the methods of its built-in types, such as `sum` and `list.sort`.

Our `__hash__` on the game's classes stands in for next to nothing, and is nobody's own time.

The game's loop was running before the profiler began, which so knows nothing of it. It gets the
time that is left over.
"""

from __future__ import annotations

import builtins
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from ..._platform.code_origin import is_our_file, is_standard_file
from .tick_times import milliseconds

#: A C function is known by a text such as "<method 'blit' of 'pygame.surface.Surface' objects>".
Function = CodeType | str

_METHOD = re.compile(r"<method '(.*)' of '(.*)' objects>")
_C_FUNCTION = re.compile(r"<(?:built-in method |function )?(\S*).*>")
_UNSEEN = "(code that is not Python's)"
_ROUNDING = 5e-8  # seconds


def _name(function: Function) -> str:
    if isinstance(function, CodeType):
        return function.co_qualname
    if method := _METHOD.fullmatch(function):
        return f"{method[2]}.{method[1]}"
    return found[1] if (found := _C_FUNCTION.fullmatch(function)) else function


def _is_ours(function: Function) -> bool:
    return isinstance(function, CodeType) and is_our_file(function.co_filename)


def _is_our_hash(function: Function) -> bool:
    return _is_ours(function) and _name(function).endswith(".__hash__")


def _is_games(function: Function) -> bool:
    """Whether it is Python code of the game's, an engine's or a library's."""
    if not isinstance(function, CodeType) or _is_ours(function):
        return False
    # Generated code, such as a dataclass's `__init__`, is whose calls it.
    return not function.co_filename.startswith("<") and not is_standard_file(function.co_filename)


def _is_built_in(function: Function) -> bool:
    owner = _name(function).partition(".")[0]
    return isinstance(function, str) and (owner == "builtins" or hasattr(builtins, owner))


class Figures(NamedTuple):
    """Of all calls of a function, or of those by one caller."""

    own: float
    total: float
    calls: int


class Functions:
    """The functions of one profile."""

    def __init__(
        self, stats: list[Any], earlier: list[Any], loop: CodeType | None, seconds: float
    ) -> None:
        """`stats` are from `cProfile.Profile.getstats`, and cover that many `seconds`.

        `earlier` are from before its clock ran, and hold calls that are not to be counted.
        """
        self._loop: Function = loop or _UNSEEN
        self._seconds = seconds
        self._all: dict[Function, Figures] = {}
        self._callees: dict[Function, dict[Function, Figures]] = defaultdict(dict)
        self._callers: dict[Function, dict[Function, Figures]] = defaultdict(dict)
        uncounted = {(caller, x.code): x.callcount for caller, x in _with_callers(earlier)}
        for caller, each in _with_callers(stats):
            calls = each.callcount - uncounted.get((caller, each.code), 0)
            figures = Figures(each.inlinetime, each.totaltime, calls)
            if caller is None:
                self._all[each.code] = figures
            elif figures.total > 0 or figures.own > 0:
                self._callees[caller][each.code] = self._callers[each.code][caller] = figures
        self._reached = self._reached_from_the_game()
        self._shares: dict[Function, float] = {}

    def _is_called_by_loop(self, function: Function) -> bool:
        known = sum(each.own for each in self._callers[function].values())
        return function in self._all and self._all[function].own - known > _ROUNDING

    def _reach(self, starts: Iterable[Function], stop: Callable[[Function], bool]) -> set[Function]:
        """`starts`, and all that they call. It does not enter a function that is a `stop`."""
        reached, waiting = set[Function](), [*starts]
        while waiting:
            if (function := waiting.pop()) not in reached and not stop(function):
                reached.add(function)
                waiting += self._callees[function]
        return reached

    def _reached_from_the_game(self) -> set[Function]:
        """The functions that the game's code has called with none of ours in between."""
        used_by_us = self._reach(filter(_is_ours, self._all), _is_games)
        starts = (x for x in self._all if _is_games(x) or self._is_called_by_loop(x))
        # Both call `next`, say, and what that has run for us must not pass for the game's.
        return self._reach(starts, lambda x: _is_ours(x) or (x in used_by_us and _is_built_in(x)))

    def _share_without_row(self, function: Function) -> float:
        """Of a function that has no row: how much of its time is in no other row either."""
        if _is_games(function):
            return 0.0
        if function not in self._shares:
            self._shares[function] = 1.0  # for a call that leads back to it
            total, callees = self._all[function].total, self._callees[function].items()
            in_rows = sum(x.total * (1 - self._share_without_row(y)) for y, x in callees)
            self._shares[function] = max(1 - in_rows / total, 0.0) if total > 0 else 1.0
        return self._shares[function]

    def _figures(self, function: Function) -> Figures:
        own, total, calls = self._all[function]
        for caller, each in () if _is_games(function) else self._callers[function].items():
            if caller not in self._reached:
                own, total, calls = own - each.own, total - each.total, calls - each.calls
        for callee, each in self._callees[function].items():
            if _is_ours(callee) and not _is_our_hash(callee):
                own += each.total * self._share_without_row(callee)
            elif _is_built_in(callee):
                own += each.own
        return Figures(max(own, 0.0), max(total, own, 0.0), calls)

    def _callers_with_rows(self, function: Function, rows: Container[Function]) -> set[Function]:
        found, seen, waiting = set[Function](), {function}, [function]
        while waiting:
            if self._is_called_by_loop(callee := waiting.pop()):
                found.add(self._loop)
            for caller in self._callers[callee]:
                if not _is_games(function) and caller not in self._reached:
                    continue  # Those calls are not in its row.
                if caller in rows:
                    found.add(caller)
                elif caller not in seen:
                    seen.add(caller)
                    waiting.append(caller)
        return found

    def describe(self) -> list[dict[str, Any]]:
        figures = {x: self._figures(x) for x in self._reached if not _is_built_in(x)}
        rows = {x: row for x, row in figures.items() if milliseconds(row.total)}
        left_over = self._seconds - sum(row.own for x, row in rows.items() if x != self._loop)
        for each in filter(_is_our_hash, self._all):
            left_over -= self._all[each].total * self._share_without_row(each)
        rows[self._loop] = Figures(max(left_over, 0.0), self._seconds, 0)
        order = sorted(rows, key=lambda x: (-rows[x].own, -rows[x].total, _name(x)))
        places = {function: at for at, function in enumerate(order)}
        return [
            {
                "function": _name(each),
                "file": each.co_filename if isinstance(each, CodeType) else None,
                "line": each.co_firstlineno if isinstance(each, CodeType) else None,
                "self_ms": milliseconds(rows[each].own),
                "total_ms": milliseconds(rows[each].total),
                "calls": None if each == self._loop else rows[each].calls,
                "callers": sorted(map(places.__getitem__, self._callers_with_rows(each, rows))),
            }
            for each in order
        ]


def _with_callers(stats: list[Any]) -> Iterator[tuple[Function | None, Any]]:
    """cProfile's entry for each function, under None, and for each of its callers."""
    for entry in stats:
        yield None, entry
        yield from ((entry.code, call) for call in entry.calls or ())
