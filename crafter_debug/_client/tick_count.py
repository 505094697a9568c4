"""A number of ticks, which `step`, `rewind` and `trace` take as `ticks` and as `count`."""

from __future__ import annotations

from .._protocol.errors import DebugError
from .._protocol.limits import DEFAULT_TRACE_TICKS


class _Default(int):
    """A default in a signature, which can be told from the same number given by a caller."""


REWIND_TICKS: int = _Default(1)
TRACE_TICKS: int = _Default(DEFAULT_TRACE_TICKS)


def tick_count(ticks: int | None, count: int | None) -> int | None:
    """The number that the caller gave under either name, or else the default."""
    given = [x for x in (ticks, count) if x is not None and not isinstance(x, _Default)]
    if len(given) == 2 and ticks != count:
        raise DebugError(
            "bad_request",
            f"`ticks` and `count` are two names for one number, but `ticks` is {ticks!r} and "
            f"`count` is {count!r}. Give only `ticks`.",
        )
    if given:
        return given[0]
    return next((int(x) for x in (ticks, count) if x is not None), None)
