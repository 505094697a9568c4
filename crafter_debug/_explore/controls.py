"""The keys and the mouse of one game, as far as they are known, and moves that are made of them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Literal

from .._plans.keys import KEYS
from .._plans.moves import BUTTONS, Move, Plan, first_ticks

_USUAL_KEYS = ("left", "right", "up", "down", "space", "return")
_MOST_TARGETS = 300
_STEPS, _CONFIRMING = ("down", "right", "up", "left", "s", "w", "tab"), ("return", "space")
_LEAST_CHANCE = 0.05

Rect = tuple[int, int, int, int]
Point = tuple[int, int]
#: Many presses in few ticks, as in a menu; keys that are held, as in a level; a part of a trial
#: that plays on for long; or more of what came last.
Manner = Literal["quick", "steady", "long", "as before"]


class Controls:
    """What the game takes as input."""

    def __init__(self, keys: Sequence[str] | None) -> None:
        """With `keys`, those are all. Otherwise it learns them."""
        self._learns = keys is None
        self.keys = {key for key in keys or () if key not in BUTTONS}
        #: For each key: the trials that have pressed it, and those that have ended right after.
        self._trials: Counter[str] = Counter()
        self._endings: Counter[str] = Counter()
        self.uses_mouse = not BUTTONS.keys().isdisjoint(keys or ())
        self.size = (1, 1)
        #: The rects that the game has tested a point against, the latest last.
        self.targets: dict[Rect, None] = {}

    def learn(self, keys: Iterable[str], *, uses_mouse: bool = False) -> None:
        if self._learns:
            self.keys.update(keys)
            self.uses_mouse |= uses_mouse

    def add_targets(self, targets: list[Rect]) -> None:
        for x, y, width, height in targets:
            if 0 <= x + width // 2 < self.size[0] and 0 <= y + height // 2 < self.size[1]:
                self.targets.pop((x, y, width, height), None)
                self.targets[x, y, width, height] = None
        self.targets = dict.fromkeys([*self.targets][-_MOST_TARGETS:])

    def note_trial(self, pressed: set[str], before_its_end: set[str]) -> None:
        """A key that mostly makes the game quit or crash is pressed less often from now on."""
        self._trials.update(pressed | before_its_end)
        self._endings.update(before_its_end)

    def choose_keys(self, random: Random) -> list[str]:
        """For one trial."""
        known = sorted(self.keys or _USUAL_KEYS * self._learns)
        keys = [key for key in known if random.random() < self._chance(key)] or known
        if self._learns and random.random() < (0.1 if self.keys else 0.5):
            keys += random.sample(KEYS, 6)  # The game may use some that it does not show.
        return [*dict.fromkeys(keys)]

    def _chance(self, key: str) -> float:
        return max(1 - (self._endings[key] / (self._trials[key] + 1)) ** 2, _LEAST_CHANCE)


class Hands:
    """Makes up the moves of one trial, as a player would make them."""

    def __init__(self, controls: Controls, random: Random, so_far: Plan) -> None:
        self._random = random
        self._size, self._targets = controls.size, [*controls.targets]
        self._known_keys, self._all_keys = controls.keys, controls.choose_keys(random)
        # With a few keys it gets further than with all, which undo each other.
        count = min(random.choice([2, 3, 4, 6, 99, 99]), len(self._all_keys))
        self._keys = random.sample(self._all_keys, count)
        self._so_far = so_far
        self._down = so_far[-1].keys if so_far else ()
        self._pointer = next((move.at for move in reversed(so_far) if move.at), None)
        share = random.choice([0, 0.3, 0.9]) if self._keys else 1
        self._mouse_share = share * controls.uses_mouse

    def take_item(self, row: int, pause: int) -> list[Move]:
        """What takes that item of a usual menu, counted from 0, whether it runs down or across."""
        steps, confirming = self._menu_keys()
        step = [key for key in steps if key in ("down", "right")] or steps[:1]
        return [*self._taps([*[tuple(step)] * row, tuple(confirming[:1])], pause)]

    def play(self, ticks: int, manner: Manner) -> list[Move]:
        styles = {
            "quick": [self._mashing, self._mashing, self._mashing, self._choosing, self._tapping],
            "steady": [self._tapping, self._steering, self._steering, self._holding, self._mixing],
            "long": [self._mixing, self._steering, self._holding],
            "as before": [self._going_on, self._going_on, self._repeating, self._steering],
        }[manner]
        moves: list[Move] = []
        left = ticks
        while left > 0:
            for move in self._random.choice(styles)() if self._keys else self._tapping():
                moves.append(move)
                self._down, left = move.keys, left - move.ticks
                if left <= 0:
                    break
        return first_ticks(moves, ticks)

    def _ticks(self, least: int, most: int) -> int:
        """Short times are as likely as long ones, by their order of magnitude."""
        return int(math.exp(self._random.uniform(math.log(least), math.log(most + 1))))

    def _is_hit(self, chance: float) -> bool:
        return self._random.random() < chance

    def _some_keys(self, count: int) -> tuple[str, ...]:
        return tuple(self._random.sample(self._keys, min(count, len(self._keys))))

    def _toggled(self, keys: Iterable[str]) -> tuple[str, ...]:
        down = [key for key in self._down if key not in BUTTONS]
        return (*(x for x in down if x not in keys), *(x for x in keys if x not in down))

    # Each style goes on until the trial ends, unless it has nothing to go by.

    def _tapping(self) -> Iterator[Move]:
        pace = self._random.choice([2, 4, 12])
        while True:
            if self._random.random() < self._mouse_share:
                yield from self._mouse(())
            else:
                keys = self._some_keys(self._random.choice([1, 1, 1, 2, 2, 3]))
                yield Move(keys, self._random.choice([1, 1, 2]))
            yield Move((), self._ticks(1, pace))

    def _steering(self) -> Iterator[Move]:
        """Keys go down and up one at a time, as when running and jumping."""
        most = self._random.choice([20, 60, 120])
        while True:
            keys = self._toggled(self._some_keys(1))
            yield Move(keys[-3:], self._ticks(3, most))
            if self._random.random() < self._mouse_share:
                yield from self._mouse(self._down)

    def _mashing(self) -> Iterator[Move]:
        """Each key goes down and up by chance, so that many come in one tick."""
        chance, keys = self._random.choice([0.1, 0.3, 0.5, 0.5]), self._all_keys
        while True:
            changed = [x for x in self._random.sample(keys, len(keys)) if self._is_hit(chance)]
            yield Move(self._toggled(changed))
            if self._is_hit(self._mouse_share * chance / 2):
                yield from self._mouse(self._down)

    def _choosing(self) -> Iterator[Move]:
        """Some steps along a menu, and a key that takes the item."""
        while True:
            step, last = map(self._random.choice, self._menu_keys())
            yield from self._taps([(step,)] * self._ticks(1, 12) + [(last,)], self._ticks(1, 8))

    def _menu_keys(self) -> tuple[list[str], list[str]]:
        """Those that may step along a menu, and that may take an item. The likeliest are first."""
        steps = [key for key in _STEPS if key in self._known_keys]
        confirming = [key for key in _CONFIRMING if key in self._known_keys]
        return steps or self._all_keys, confirming or self._all_keys

    def _taps(self, chords: Sequence[tuple[str, ...]], pause: int) -> Iterator[Move]:
        self._down = ()
        for keys in chords:
            yield from (Move((), pause), Move(keys))
        yield Move((), pause)

    def _holding(self) -> Iterator[Move]:
        return self._with_held(self._some_keys(self._random.choice([1, 2])))

    def _going_on(self) -> Iterator[Move]:
        held = next((move.keys for move in reversed(self._so_far[-2:]) if move.keys), ())
        return self._with_held(held[: self._random.choice([1, 9, 9])])

    def _with_held(self, held: tuple[str, ...]) -> Iterator[Move]:
        """Half of the time, another key is pressed again and again beside them."""
        others = [key for key in self._keys if key not in held]
        other = self._random.sample(others, 1) if others and self._random.random() < 0.5 else []
        while True:
            yield Move((*held, *other), self._ticks(1, 40))
            yield Move(held, self._ticks(1, 30))

    def _repeating(self) -> Iterator[Move]:
        latest = self._so_far[-self._random.choice([2, 4, 8]) :]
        while latest:
            yield from latest

    def _mixing(self) -> Iterator[Move]:
        while True:
            styles = self._tapping, self._steering, self._holding, self._mashing, self._choosing
            style = self._random.choice(styles)()
            yield from (next(style) for _ in range(self._ticks(2, 16)))

    # The mouse

    def _mouse(self, held: tuple[str, ...]) -> Iterator[Move]:
        held = tuple(key for key in held if key not in BUTTONS)
        button = self._random.choices([*BUTTONS], [20, 1, 3])[0]
        kind = self._random.random()
        if kind < 0.3:  # Some menus take a click only on what the mouse was over already.
            yield Move(held, 1, self._point())
        if kind > 0.1:
            yield Move((*held, button), 1, None if kind < 0.3 else self._point())
        if kind > 0.9:
            yield Move((*held, button), self._ticks(1, 30), self._point())
        yield Move(held)

    def _point(self) -> Point:
        random, (width, height), kind = self._random, self._size, self._random.random()
        if self._targets and kind < 0.5:
            left, top, across, down = self._targets[-self._ticks(1, len(self._targets))]
            if random.random() < 0.5:
                left, top, across, down = random.choice(self._targets)
            x, y = left + across // 2, top + down // 2
        elif self._pointer is not None and kind > 0.7:
            x, y = (at + round(random.gauss(0, self._ticks(1, 80) - 1)) for at in self._pointer)
        else:
            x, y = random.randrange(width), random.randrange(height)
        return min(max(x, 0), width - 1), min(max(y, 0), height - 1)
