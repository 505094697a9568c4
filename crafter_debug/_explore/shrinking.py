"""Makes the plan of a finding as short and as plain as it can."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .._plans.moves import Move, first_ticks, length, shared_ticks, tidied
from .presses import Press, plan_of, presses_of

#: Plays a plan, whose first so many ticks are not new. Gives the tick of the fault, if that comes.
Test = Callable[[list[Move], int], int | None]

_SLACK = 20  # ticks after a plan, since a fault may come later in a simpler one


class Size(NamedTuple):
    """How hard a plan is to read. An earlier field counts for more than all that follow."""

    presses: int
    #: The presses that begin before the one before is over, or with no tick between the two.
    overlaps: int
    #: For each press, the ticks that it lasts.
    key_ticks: int
    ticks: int


def size(plan: list[Move]) -> Size:
    presses = presses_of(plan)
    ends = itertools.accumulate((press.end for press in presses), max)
    overlaps = sum(press.start <= end for press, end in zip(presses[1:], ends, strict=False))
    return Size(len(presses), overlaps, sum(press.ticks for press in presses), length(plan))


class Shrinker:
    """The smallest plan so far. It is valid at any moment, so `test` may raise to end the work."""

    def __init__(self, plan: list[Move], test: Test) -> None:
        self._test = test
        self._tried: set[tuple[Move, ...]] = set()
        self._take(plan)

    def run(self) -> None:
        """What gains most for one trial comes first."""
        self._keep_ends()
        before = None
        while before != self.plan:
            before = self.plan
            self._try([Move((), length(self.plan))])
            self._drop_keys()
            self._line_up()
            self._drop_spans()
            self._line_up()
            self._shorten_moves()
            self._shorten_presses()
            self._part_presses()
            if before == self.plan:
                self._drop_neighbours()

    def _take(self, plan: list[Move]) -> None:
        self.plan, self._presses, self._size = plan, presses_of(plan), size(plan)

    def _try(self, moves: list[Move]) -> bool:
        plan = tidied(moves)
        if size(plan) >= self._size or tuple(plan) in self._tried:
            return False
        self._tried.add(tuple(plan))
        padded = tidied([*plan, Move(plan[-1].keys if plan else (), _SLACK)])
        if (tick := self._test(padded, shared_ticks(padded, self.plan))) is None:
            return False
        if size(shrunk := first_ticks(padded, tick)) >= self._size:
            return False
        self._take(shrunk)
        return True

    def _try_presses(self, presses: Iterable[Press]) -> bool:
        return self._try(plan_of(presses, length(self.plan)))

    def _try_in_place(self, start: int, end: int, *presses: Press) -> bool:
        return self._try_presses([*self._presses[:start], *presses, *self._presses[end:]])

    # Fewer presses

    def _keep_ends(self) -> None:
        """Only its last moves, or its first too. Such a trial is short even for a long plan."""
        plan, count = self.plan, 2
        while length(ends := [*plan[:count], *plan[-count:]]) < length(plan) / 2:
            if self._try(plan[-count:]) or self._try(ends):
                return
            count *= 2

    def _drop_keys(self) -> None:
        """Of each key all presses, or all but its first or its last few, or the gaps between."""
        for key in dict.fromkeys(press.key for press in self._presses):
            if not (own := [press for press in self._presses if press.key == key]):
                continue
            joined = own[0]._replace(ticks=own[-1].end - own[0].start if key else 1)
            for kept in ([], own[-1:], own[:1], [joined], own[:2]):
                by_start = {press.start: press for press in kept}
                presses = (x if x.key != key else by_start.get(x.start) for x in self._presses)
                if self._try_presses(filter(None, presses)):
                    break

    def _drop_spans(self) -> None:
        """Moves with their ticks, and presses without. Long spans come before short ones."""
        parts = 2
        while True:
            for start, end in _spans(parts, lambda: len(self.plan)):
                self._try([*self.plan[:start], *self.plan[end:]])
            for start, end in _spans(parts, lambda: len(self._presses)):
                self._try_in_place(start, end)
            if parts >= max(len(self.plan), len(self._presses)):
                return
            parts *= 2

    def _drop_neighbours(self) -> None:
        """Some presses can only go together, such as up and down in a menu."""
        for count in (2, 3):
            for start in reversed(range(len(self._presses) - count + 1)):
                self._try_in_place(start, start + count)

    # Plainer presses

    def _line_up(self) -> None:
        """Each press after the one before, for a fault that depends only on their order."""
        presses = self._presses
        chords = [[*same] for _, same in itertools.groupby(presses, lambda press: press.start)]
        taps = [[press._replace(ticks=1) for press in chord] for chord in chords]
        by_end = sorted(presses, key=lambda press: press.end)
        then_held = [[x._replace(ticks=1)] for x in by_end[:-1]] + [by_end[-1:]] * bool(by_end)
        ways = [[x] for chord in taps for x in chord], taps, then_held, [[x] for x in by_end]
        any(self._try(_in_turn(way)) for way in ways)

    def _shorten_presses(self) -> None:
        def end_sooner(at: int, ticks: int) -> bool:
            return self._try_in_place(at, at + 1, self._presses[at]._replace(ticks=ticks))

        def begin_later(at: int, ticks: int) -> bool:
            press = self._presses[at]
            later = press._replace(start=press.end - ticks, ticks=ticks)
            return self._try_in_place(at, at + 1, later)

        for shorten in (end_sooner, begin_later):
            _shorten_each(lambda: [press.ticks for press in self._presses], shorten)

    def _part_presses(self) -> None:
        """Puts a tick with no key between two moves, or the keys of one move after each other."""
        for at in reversed(range(len(self.plan))):
            if at < len(plan := self.plan) and (move := plan[at]).keys:
                apart = _in_turn([press] for press in presses_of([move]))
                for moves in ([Move(), *apart], [Move(), move]):
                    if self._try([*plan[:at], *moves, *plan[at + 1 :]]):
                        break

    def _shorten_moves(self) -> None:
        def shorten(at: int, ticks: int) -> bool:
            plan = self.plan
            return self._try([*plan[:at], plan[at]._replace(ticks=ticks), *plan[at + 1 :]])

        _shorten_each(lambda: [move.ticks for move in self.plan], shorten)


def _spans(parts: int, count: Callable[[], int]) -> Iterator[tuple[int, int]]:
    """Of a list that may shrink meanwhile. From its end, so that checkpoints stay of use."""
    span, end = max(-(-count() // parts), 1), count()
    while (end := min(end, count())) > 0:
        yield max(end - span, 0), end
        end -= span


def _in_turn(chords: Iterable[list[Press]]) -> list[Move]:
    """With one tick between each two."""
    lined_up, tick = [], 0
    for chord in chords:
        lined_up += [press._replace(start=tick) for press in chord]
        tick += max(press.ticks for press in chord) + 1
    return plan_of(lined_up, 0)


def _shorten_each(lengths: Callable[[], list[int]], shorten: Callable[[int, int], bool]) -> None:
    """Most take one tick, or need all that they have. The others take a binary search."""
    for at in reversed(range(len(lengths()))):
        count, too_few, tries = len(lengths()), 0, 0
        while at < len(now := lengths()) == count and now[at] > too_few + 1:
            ticks = (1, now[at] - 1, (too_few + now[at]) // 2)[min(tries, 2)]
            too_few, tries = too_few if shorten(at, ticks) else ticks, tries + 1
