"""Makes the plan of a finding as short as it can."""

from __future__ import annotations

from collections.abc import Callable

from .._plans.moves import Move, first_ticks, length, shared_ticks, tidied

#: Plays a plan, whose first so many ticks are not new. Gives the tick of the fault, if that comes.
Test = Callable[[list[Move], int], int | None]

_SLACK = 20  # ticks after a plan, since a fault may come later in a simpler one


def size(plan: list[Move]) -> tuple[int, int]:
    """Fewer presses count for more than fewer ticks."""
    befores = [(), *(move.keys for move in plan)]
    presses = sum(len(set(x.keys) - set(before)) for x, before in zip(plan, befores, strict=False))
    return presses + sum(move.at is not None for move in plan), length(plan)


class Shrinker:
    """The smallest plan so far. It is valid at any moment, so `test` may raise to end the work."""

    def __init__(self, plan: list[Move], test: Test) -> None:
        self.plan = plan
        self._test = test
        self._tried: set[tuple[Move, ...]] = set()

    def run(self) -> None:
        """What gains most for one trial comes first."""
        before = None
        while before != self.plan:
            before = self.plan
            self._drop_keys_everywhere()
            self._drop_spans(lambda moves: [])
            self._drop_spans(lambda moves: [Move((), length(moves))])
            self._drop_single_keys()
            self._shorten_moves()

    def _try(self, moves: list[Move]) -> bool:
        plan = tidied(moves)
        if size(plan) >= size(self.plan) or tuple(plan) in self._tried:
            return False
        self._tried.add(tuple(plan))
        padded = tidied([*plan, Move(plan[-1].keys if plan else (), _SLACK)])
        if (tick := self._test(padded, shared_ticks(padded, self.plan))) is None:
            return False
        if size(shrunk := first_ticks(padded, tick)) >= size(self.plan):
            return False
        self.plan = shrunk
        return True

    def _drop_keys_everywhere(self) -> None:
        self._try([Move((), length(self.plan))])
        self._try([move._replace(at=None) for move in self.plan])
        for key in sorted({key for move in self.plan for key in move.keys}):
            self._try([_without(move, key) for move in self.plan])
            # Many presses of one key may stand for a single long one.
            if places := [at for at, move in enumerate(self.plan) if key in move.keys]:
                plan, first, last = self.plan, places[0], places[-1] + 1
                held = [x._replace(keys=(key, *_without(x, key).keys)) for x in plan[first:last]]
                self._try([*plan[:first], *held, *plan[last:]])

    def _drop_spans(self, replace: Callable[[list[Move]], list[Move]]) -> None:
        """From the end, so that the checkpoints on the way there stay of use."""
        span = len(self.plan)
        while span := span // 2 + (span == 1 == len(self.plan)):
            end = len(self.plan)
            while (end := min(end, len(self.plan))) > 0:
                plan, start = self.plan, max(end - span, 0)
                self._try([*plan[:start], *replace(plan[start:end]), *plan[end:]])
                end = start
            if span == 1:
                # A press and the wait after it go together.
                for end in range(len(self.plan) - 1, 1, -1):
                    plan = self.plan
                    self._try([*plan[: end - 2], *replace(plan[end - 2 : end]), *plan[end:]])
                return

    def _each_move(self, change: Callable[[int], object]) -> None:
        for at in reversed(range(len(self.plan))):
            if at < len(self.plan):
                change(at)

    def _with(self, at: int, *moves: Move) -> bool:
        return self._try([*self.plan[:at], *moves, *self.plan[at + 1 :]])

    def _drop_single_keys(self) -> None:
        def drop(at: int) -> None:
            move = self.plan[at]
            simpler = [*(_without(move, key) for key in move.keys), move._replace(at=None)]
            any(self._with(at, each) for each in simpler)

        self._each_move(drop)

    def _shorten_moves(self) -> None:
        def shorten(at: int) -> None:
            too_few, count = 0, len(self.plan)
            while len(self.plan) == count and (move := self.plan[at]).ticks > too_few + 1:
                ticks = (too_few + move.ticks) // 2 if too_few else 1
                if not self._with(at, move._replace(ticks=ticks)):
                    too_few = ticks

        self._each_move(shorten)


def _without(move: Move, key: str) -> Move:
    return move._replace(keys=tuple(x for x in move.keys if x != key))
