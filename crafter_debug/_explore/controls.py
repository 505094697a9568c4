"""The keys and the mouse of one game, as far as they are known, and moves that are made of them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from .._plans.keys import KEYS
from .._plans.moves import BUTTONS, Move, Plan, first_ticks

_USUAL_KEYS = ("left", "right", "up", "down", "space", "return")
_MOST_TARGETS = 300
_LEAST_WEIGHT = 0.03

Rect = tuple[int, int, int, int]
Point = tuple[int, int]


class Controls:
    """What the game takes as input."""

    def __init__(self, keys: Sequence[str] | None) -> None:
        """With `keys`, those are all. Otherwise it learns them."""
        self._learns = keys is None
        #: How likely each is to be pressed.
        self.weights = dict.fromkeys((x for x in keys or () if x not in BUTTONS), 1.0)
        self.uses_mouse = not BUTTONS.keys().isdisjoint(keys or ())
        self.size = (1, 1)
        #: The rects that the game has tested a point against, the latest last.
        self.targets: dict[Rect, None] = {}

    def learn(self, keys: Iterable[str], *, uses_mouse: bool = False) -> None:
        if self._learns:
            self.weights = dict.fromkeys(keys, 1.0) | self.weights
            self.uses_mouse |= uses_mouse

    def add_targets(self, targets: list[Rect]) -> None:
        for x, y, width, height in targets:
            if 0 <= x + width // 2 < self.size[0] and 0 <= y + height // 2 < self.size[1]:
                self.targets.pop((x, y, width, height), None)
                self.targets[x, y, width, height] = None
        self.targets = dict.fromkeys([*self.targets][-_MOST_TARGETS:])

    def discourage(self, keys: Iterable[str]) -> None:
        """They seem to have made the game quit."""
        for key in self.weights.keys() & set(keys):
            self.weights[key] = max(self.weights[key] / 2, _LEAST_WEIGHT)

    def choose_keys(self, random: Random) -> list[str]:
        """For one trial. With a few keys it gets further than with all, which undo each other."""
        weights = self.weights or dict.fromkeys(_USUAL_KEYS * self._learns, 1.0)
        keys = [key for key in sorted(weights) if random.random() < weights[key]] or sorted(weights)
        keys = random.sample(keys, min(random.choice([2, 3, 4, 6, 99, 99]), len(keys)))
        if self._learns and random.random() < (0.1 if self.weights else 0.5):
            keys += random.sample(KEYS, 6)  # The game may use some that it does not show.
        return keys


class Hands:
    """Makes up the moves of one trial, as a player would make them."""

    def __init__(self, controls: Controls, random: Random, so_far: Plan) -> None:
        self._random = random
        self._size, self._targets = controls.size, [*controls.targets]
        self._keys = controls.choose_keys(random)
        self._so_far = so_far
        self._down = so_far[-1].keys if so_far else ()
        self._pointer = next((move.at for move in reversed(so_far) if move.at), None)
        share = random.choice([0, 0.3, 0.9]) if self._keys else 1
        self._mouse_share = share * controls.uses_mouse

    def play(self, ticks: int, *, is_getting_nearer: bool) -> list[Move]:
        """`is_getting_nearer` if the last moves were leading somewhere, so that more may too."""
        styles = [self._tapping, self._tapping, self._steering, self._steering, self._mashing]
        styles += [self._holding, self._mixing]
        styles += [self._going_on, self._going_on, self._repeating] * 2 * is_getting_nearer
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
        chance = self._random.choice([0.05, 0.15, 0.4])
        while True:
            changed = [
                x for x in self._some_keys(len(self._keys)) if self._random.random() < chance
            ]
            yield Move(self._toggled(changed))
            if self._random.random() < self._mouse_share * chance:
                yield from self._mouse(self._down)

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
            style = self._random.choice([self._tapping, self._steering, self._holding])()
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
