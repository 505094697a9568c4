"""An input plan as data: which keys and buttons are down on each tick, and where the mouse is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

#: The mouse buttons by their names in a plan, where they count as keys.
BUTTONS = {"mouse-left": "left", "mouse-middle": "middle", "mouse-right": "right"}


class Move(NamedTuple):
    """For `ticks`, these keys are down and no others. One that the next move has too stays down."""

    #: In the order in which they go down.
    keys: tuple[str, ...] = ()
    ticks: int = 1
    #: Where the mouse goes first. With None it stays.
    at: tuple[int, int] | None = None


Plan = Sequence[Move]


def length(plan: Plan) -> int:
    return sum(move.ticks for move in plan)


def tidied(moves: Iterable[Move]) -> list[Move]:
    """The same input in the fewest moves."""
    plan: list[Move] = []
    pointer = None
    for move in moves:
        if not move.ticks:
            continue
        at, pointer = None if move.at == pointer else move.at, move.at or pointer
        if plan and at is None and set(move.keys) == set(plan[-1].keys):
            plan[-1] = Move(plan[-1].keys, plan[-1].ticks + move.ticks, plan[-1].at)
        else:
            plan.append(Move(move.keys, move.ticks, at))
    return plan


def first_ticks(plan: Plan, ticks: int) -> list[Move]:
    kept = []
    for move in plan:
        if ticks <= 0:
            break
        kept.append(move if move.ticks <= ticks else move._replace(ticks=ticks))
        ticks -= move.ticks
    return kept


def shared_ticks(one: Plan, other: Plan) -> int:
    """How many ticks two tidied plans have in common at their starts."""
    ticks = 0
    for a, b in zip(one, other, strict=False):
        if a != b:
            return ticks + min(a.ticks, b.ticks) * ((a.keys, a.at) == (b.keys, b.at))
        ticks += a.ticks
    return ticks
