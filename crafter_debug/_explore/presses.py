"""A plan as a list of presses, in which one can change while the others keep their times."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from .._plans.moves import BUTTONS, Move, Plan, tidied


class Press(NamedTuple):
    """A key or a button from when it goes down until it comes up, or a move of the mouse."""

    #: None if the mouse only moves.
    key: str | None
    #: How many ticks come before it.
    start: int
    ticks: int
    #: Where the mouse is then. None for a key.
    at: tuple[int, int] | None = None

    @property
    def end(self) -> int:
        return self.start + self.ticks


def presses_of(plan: Plan) -> list[Press]:
    """In the order in which they begin."""
    presses: list[Press] = []
    down: dict[str, int] = {}  # the places of their presses
    tick, pointer = 0, None
    for move in plan:
        down = {key: place for key, place in down.items() if key in move.keys}
        pointer = move.at or pointer
        if move.at and BUTTONS.keys().isdisjoint(set(move.keys) - down.keys()):
            presses.append(Press(None, tick, 1, move.at))
        for key in move.keys:
            if key not in down:
                down[key] = len(presses)
                presses.append(Press(key, tick, 0, pointer if key in BUTTONS else None))
            press = presses[down[key]]
            presses[down[key]] = press._replace(ticks=press.ticks + move.ticks)
        tick += move.ticks
    return presses


def plan_of(presses: Iterable[Press], ticks: int) -> list[Move]:
    """It lasts for `ticks`, or to the end of its last press."""
    coming = sorted(presses, key=lambda press: press.start)[::-1]
    times = sorted({0, ticks, *(x.start for x in coming), *(x.end for x in coming)})
    moves: list[Move] = []
    down: list[Press] = []
    for start, end in itertools.pairwise(times):
        down, at = [press for press in down if press.end > start], None
        while coming and coming[-1].start == start:
            down.append(coming.pop())
            at = down[-1].at or at
        moves.append(Move(tuple(dict.fromkeys(x.key for x in down if x.key)), end - start, at))
    return tidied(moves)
