"""Decides what to try next. It knows no processes and no clock, so a seed repeats it.

A *milestone* is a plan that has led to something new: new lines, a new screen, or two numbers that
the game compares and that are nearer than ever. Most trials go back to one and play on from there,
as in Go-Explore. The rest begin at the start, since plain chance does better in some games.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from .._plans.moves import BUTTONS, Move, first_ticks, length, tidied
from .._run.trial_messages import Report
from .controls import Controls, Hands, Manner
from .coverage import Coverage, Scope
from .presses import presses_of

#: How many ticks a trial adds.
_TICKS: dict[Manner, tuple[int, ...]] = {
    "quick": (30, 30, 60, 120),
    "steady": (120, 240, 480),
    "long": (960, 1920),
    "as before": (120, 240, 480),
}
#: By the kind of milestone.
_MANNERS: dict[str, tuple[Manner, ...]] = {
    "start": ("quick", "steady"),
    "lines": ("quick", "quick", "quick", "steady"),
    "nearer": ("as before", "as before", "steady"),
    "screens": ("as before", "as before", "steady", "steady", "quick"),
}
_QUICK_TRIALS = 12  # that come first, and show what is easy to reach
_TICKS_FOR_A_RESTART = 240
_TICKS_WITH_THE_SAME_KEYS = 240  # in a long trial
#: The chance of a long trial while new lines keep coming, and after so many trials with none.
_LONG_CHANCE, _LONG_CHANCE_WHEN_STUCK, _STUCK = 0.02, 0.12, 30
_MOST_ROWS = 8
_SLOW_TAPS = 12  # ticks between them, for a menu that takes no key while it fades or slides
_MOST_KEYS = 40  # A game that asks about more goes through the whole keyboard.
_LONGEST_PLAN = 36_000
_LINES_A_TRIAL, _SCREENS_A_TRIAL = 8, 3  # that become milestones
_MOST_MILESTONES = 2_000  # of each kind
#: Of the trials: those from the start, and from each kind of milestone.
_SHARES = {"start": 0.5, "lines": 6.0, "nearer": 3.0, "screens": 4.0}


@dataclass(eq=False)
class _Milestone:
    """A plan to go on from."""

    #: It may go on for longer than `ticks`, and be shared with others.
    plan: list[Move]
    ticks: int
    merit: float
    tries: float = 0
    #: It may be in a menu. So many of that menu's items have been tried from the top: with
    #: quick taps, and then with slow ones.
    rows: int = 0
    #: Where its new lines are, for as long as there are lines in them that have never run.
    scopes: frozenset[Scope] = frozenset()

    def weight(self) -> float:
        if not self.scopes:
            return self.merit / math.pow(1 + self.tries, 1.5)
        return self.merit * (4 if self.rows < _MOST_ROWS else 2 / math.sqrt(self.tries))


class Attempt(NamedTuple):
    """The plan of a trial, of which the first `old_ticks` have been played before."""

    plan: list[Move]
    old_ticks: int


class Search:
    """The milestones so far. It is for one thread at a time."""

    def __init__(self, seed: int, controls: Controls, coverage: Coverage) -> None:
        self._random = Random(f"explore {seed}")
        self._controls = controls
        self._coverage = coverage
        #: By kind, and then by what each has reached.
        self._milestones: dict[str, dict[object, _Milestone]] = {kind: {} for kind in _SHARES}
        self._milestones["start"][None] = _Milestone([], 0, 1)
        self._screens: set[int] = set()
        self._attempts = self._last_gain = 0

    def next_attempt(self, *, restarts: bool) -> Attempt:
        """`restarts` if each trial starts the game again. Then a short one is not worth it."""
        random, kinds = self._random, [kind for kind, found in self._milestones.items() if found]
        self._attempts += 1
        if is_early := self._attempts <= _QUICK_TRIALS:
            kinds = [kind for kind in kinds if kind in ("start", "lines")]
        [kind] = random.choices(kinds, [self._share(kind) for kind in kinds])
        manner = "quick" if is_early else random.choice(_MANNERS[kind])
        is_stuck = self._attempts > self._last_gain + _STUCK
        if not is_early and random.random() < (
            _LONG_CHANCE_WHEN_STUCK if is_stuck else _LONG_CHANCE
        ):
            manner = "long"
        found = [*self._milestones[kind].values()]
        [milestone] = random.choices(found, [each.weight() for each in found])
        milestone.tries += 1
        old_ticks = milestone.ticks
        # It may be in the middle of a fall.
        if milestone.tries > 1.5 and manner != "quick" and random.random() < 0.4:
            old_ticks = max(old_ticks - random.choice([1, 15, 45, 120]), 0)
        so_far = first_ticks(milestone.plan, old_ticks)
        ticks = random.choice(_TICKS[manner]) * (2 if kind == "start" else 1)
        ticks += _TICKS_FOR_A_RESTART * restarts
        hands, more = Hands(self._controls, random, so_far), []
        # A menu has faults of its own, so some trials stay in it.
        is_for_a_row = manner == "quick" and kind == "lines" and milestone.tries % 4 != 2
        if is_for_a_row and milestone.rows < 2 * _MOST_ROWS:
            is_slow, row = divmod(milestone.rows, _MOST_ROWS)
            more = hands.take_item(row, _SLOW_TAPS if is_slow else 1)
            milestone.rows += 1
        while manner == "long" and ticks > _TICKS_WITH_THE_SAME_KEYS:
            more += hands.play(_TICKS_WITH_THE_SAME_KEYS, manner)
            hands, ticks = Hands(self._controls, random, more), ticks - _TICKS_WITH_THE_SAME_KEYS
        more += hands.play(ticks, manner)
        return Attempt(tidied([*so_far, *more]), old_ticks)

    def _share(self, kind: str) -> float:
        """A kind whose milestones have all been tried often gives way to the others."""
        if kind == "start":
            return _SHARES[kind]
        best = max(each.weight() for each in self._milestones[kind].values())
        return _SHARES[kind] * math.sqrt(min(best, 4))

    def learn(self, attempt: Attempt, report: Report) -> None:
        controls, plan = self._controls, attempt.plan
        controls.size = report.size or controls.size
        controls.learn(report.keys if len(report.keys) <= _MOST_KEYS else ())
        controls.add_targets(report.targets)
        has_ended = report.has_exited or report.fault is not None
        played = presses_of(first_ticks(plan, report.ticks))
        controls.note_trial(
            {press.key for press in played if press.key and press.start >= attempt.old_ticks},
            _pressed_just_before(plan, report.ticks) if has_ended else set(),
        )
        # Nothing can follow the tick in which the game has ended.
        last = min(report.ticks - has_ended, _LONGEST_PLAN)

        gains = [(tick, self._coverage.add_blocks(blocks)) for tick, blocks in report.new_blocks]
        gains = [(tick, gain) for tick, gain in gains if gain]
        self._last_gain = self._attempts if gains else self._last_gain
        # A key that was a guess seems to do something, unless new lines keep coming anyway.
        for tick, _ in gains if len(gains) <= 2 else ():
            if len(pressed := _pressed_just_before(plan, tick)) == 1:
                controls.learn(pressed - BUTTONS.keys())
        gains = [(tick, gain) for tick, gain in gains if tick <= last]
        best = sorted(gains, key=lambda x: (len(x[1]), x[0]))[-_LINES_A_TRIAL + 1 :]
        for tick, gain in dict([*best, *gains[-1:]]).items():
            milestone = _Milestone(plan, tick, min(math.sqrt(len(gain)), 4), scopes=frozenset(gain))
            self._add("lines", object(), milestone)
        for milestone in self._milestones["lines"].values() if report.new_blocks else ():
            if not self._coverage.has_blocks_left(milestone.scopes):
                milestone.scopes = frozenset()

        new = [
            tick for tick, digest in report.screens if self._is_new_screen(digest) and tick <= last
        ]
        for tick in new[-_SCREENS_A_TRIAL:]:
            self._add("screens", object(), _Milestone(plan, tick, 1))

        nearer = self._milestones["nearer"]
        for approach in report.approaches:
            key = approach.file, approach.number
            if (closed := self._coverage.add_approach(approach)) is None:
                nearer.pop(key, None)
            elif closed and approach.tick > 0:
                # A large step makes it as good as new. A clock that runs on makes only small ones.
                tries = nearer[key].tries * (1 - closed) ** 8 if key in nearer else 0
                merit = 4.0 if approach.file.startswith("<") else 1.0  # The user has asked for it.
                ticks = max(min(approach.tick, last), 0)
                self._add("nearer", key, _Milestone(plan, ticks, merit * closed**0.25, tries))

    def _is_new_screen(self, digest: int) -> bool:
        is_new = digest not in self._screens
        self._screens.add(digest)
        return is_new

    def _add(self, kind: str, key: object, milestone: _Milestone) -> None:
        found = self._milestones[kind]
        found[key] = milestone
        if len(found) > _MOST_MILESTONES:
            del found[min(found, key=lambda each: found[each].weight())]


def _pressed_just_before(plan: list[Move], tick: int) -> set[str]:
    """The keys that went down or up in that tick or the one before."""
    states = (first_ticks(plan, at) for at in (tick - 2, tick - 1, min(tick, length(plan))))
    first, *later = (set(moves[-1].keys if moves else ()) for moves in states)
    return set().union(*(keys ^ first for keys in later))
