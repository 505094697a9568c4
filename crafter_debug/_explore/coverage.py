"""What the trials so far have reached of the game's code."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .._run.trial_messages import BOTH_OUTCOMES, Approach, Known, Loaded


class Function(NamedTuple):
    """One of the game's functions."""

    name: str
    file: str
    line: int


#: A function, a class's body or a file's top level: its file, and its number there.
Scope = tuple[str, int]


@dataclass
class _File:
    """One file's blocks and comparisons."""

    loaded: Loaded
    reached: bytearray
    outcomes: bytearray
    distances: list[float]


class Coverage:
    """The blocks that have run, and how near each comparison has come to its other outcome."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._blocks_left: Counter[Scope] = Counter()

    def add_file(self, loaded: Loaded) -> None:
        count = loaded.comparisons
        new = _File(loaded, bytearray(len(loaded.blocks)), bytearray(count), [math.inf] * count)
        if self._files.setdefault(loaded.file, new) is new:
            self._blocks_left.update((loaded.file, scope) for scope in loaded.scopes)

    def known(self) -> dict[str, Known]:
        return {
            name: Known(bytes(file.reached), bytes(file.outcomes), file.distances.copy())
            for name, file in self._files.copy().items()
        }

    def add_blocks(self, blocks: list[tuple[str, int]]) -> list[Scope]:
        """Returns the scope of each that is new."""
        new = []
        for name, number in blocks:
            if number < len(reached := self._files[name].reached) and not reached[number]:
                reached[number] = 1
                new.append((name, self._files[name].loaded.scopes[number]))
        self._blocks_left.subtract(new)
        return new

    def has_blocks_left(self, scopes: Iterable[Scope]) -> bool:
        return any(self._blocks_left[scope] for scope in scopes)

    def add_approach(self, approach: Approach) -> float | None:
        """The share of the distance that it has closed. None once it has had both outcomes."""
        file, number = self._files[approach.file], approach.number
        if number >= len(file.outcomes):  # The file has been edited meanwhile.
            return None
        file.outcomes[number] |= approach.outcomes
        before = file.distances[number] if file.distances[number] < math.inf else approach.first
        file.distances[number] = min(before, approach.least)
        if file.outcomes[number] == BOTH_OUTCOMES:
            return None
        return 1 - approach.least / before if approach.least < before else 0.0

    def lines(self) -> tuple[int, int]:
        """Those that have run, and all that there are in the files that the game has loaded."""
        reached = every = 0
        for file in self._files.copy().values():
            blocks = file.loaded.blocks
            reached += len(
                {x for at, lines in enumerate(blocks) if file.reached[at] for x in lines}
            )
            every += len({x for lines in blocks for x in lines})
        return reached, every

    def unreached(self) -> list[Function]:
        found = (
            Function(function, name, line)
            for name, file in self._files.items()
            for function, line, block in file.loaded.functions
            if not file.reached[block]
        )
        return sorted(found, key=lambda x: (x.file, x.line))
