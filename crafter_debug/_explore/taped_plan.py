"""A tape's input as a plan."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._engines.registry import BY_NAME
from .._plans.builder import PlanBuilder
from .._plans.moves import Move
from .._protocol.errors import DebugError
from .._timetravel.tape.reader import TapeReader
from .._timetravel.tape.records import Segment
from .._timetravel.tape.summary import TapeSummary

_MOST_LENGTHS = 8  # of ticks, in a run on virtual time
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class TapedPlan(NamedTuple):
    """A plan, and what its tape held beyond it."""

    moves: list[Move]
    #: Each with the first tick that had it.
    left_out: dict[str, int]


def plan_of(tape: Path, summary: TapeSummary, ticks: int) -> TapedPlan | None:
    """Of its first `ticks`. None if the game has no engine whose input is known."""
    engine = BY_NAME.get(summary.engine.partition(" ")[0])
    if engine is None or engine.replay is None or engine.replay.input_reader is None:
        return None
    reader = engine.replay.input_reader(plan := PlanBuilder())
    lengths: set[object] = set()
    for tick, segment in itertools.takewhile(lambda x: x[0] <= ticks, _with_ticks(tape)):
        plan.go_to(tick)
        try:
            reader.read(segment.readings)
        except _MALFORMED:
            message = f"The tape's input is damaged at tick {segment.tick:,}. Record it again."
            raise DebugError("bad_request", message) from None
        if len(lengths) <= _MOST_LENGTHS:
            lengths.add(segment.duration)
    plan.go_to(ticks)
    left_out = plan.left_out
    for tick, op, _ in summary.mutations:
        if tick < ticks:
            left_out.setdefault(f"an edit by `{op}`", tick)
    if len(lengths) > _MOST_LENGTHS:
        left_out["the real length of each tick"] = 1
    return TapedPlan(plan.finish(), left_out)


def last_tick_of_input(tape: Path) -> int:
    """It is one past the tape's last tick if the run ended between two ticks."""
    return max((tick for tick, _ in _with_ticks(tape)), default=0)


def _with_ticks(tape: Path) -> Iterator[tuple[int, Segment]]:
    """What a loop that gates itself reads between two ticks is input for the later one."""
    last = None
    for segment in (x for x in TapeReader(tape) if type(x) is Segment):
        yield segment.tick + (segment.tick == last), segment
        last = segment.tick
