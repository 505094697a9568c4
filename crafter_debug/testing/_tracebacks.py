"""What a failed test's errors know of the game's own failure."""

from __future__ import annotations

from collections.abc import Iterator

from .._protocol.errors import DebugError


def tracebacks_in(error: BaseException | None) -> Iterator[str]:
    """The game's traceback, or else its last output, of each `DebugError` behind `error`."""
    waiting, seen = [error], set()
    while waiting:
        if (each := waiting.pop()) is None or id(each) in seen:
            continue
        seen.add(id(each))
        waiting += [each.__cause__, each.__context__]
        if isinstance(each, BaseExceptionGroup):
            waiting += each.exceptions
        if isinstance(each, DebugError) and (text := traceback_of(each)) not in each.message:
            yield text


def traceback_of(error: DebugError) -> str:
    """The game's traceback; the last output of a game that has ended; or nothing."""
    return str(error.data.get("traceback") or error.data.get("output") or "").rstrip()
