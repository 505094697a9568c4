"""Numbers for pyglet's objects, by which a tape names them."""

from __future__ import annotations

import weakref
from typing import Any


class Numbering:
    """Counts the objects of one kind as the game meets them. It keeps none of them alive."""

    def __init__(self) -> None:
        self._objects: dict[int, weakref.ref[Any]] = {}
        self._numbers: dict[int, int] = {}  # by id, since an object may not be hashable
        self._next = 0

    def add(self, thing: object, number: int | None = None) -> int:
        """Gives it `number`, which is from a tape, or else the one that it has or a new one."""
        if number is None and (number := self.number_of(thing)) is None:
            number = self._next
        key, taken = id(thing), number

        def forget(dead: weakref.ref[Any]) -> None:
            if self._objects.get(taken) is dead:
                del self._objects[taken]
            self._numbers.pop(key, None)

        self._objects[number], self._numbers[key] = weakref.ref(thing, forget), number
        self._next = max(self._next, number + 1)
        return number

    def take_back(self, thing: object) -> None:
        """It is the last that was added. The next one gets its number."""
        if (number := self.number_of(thing)) is not None:
            del self._objects[number]
            self._next = number

    def number_of(self, thing: object) -> int | None:
        number = self._numbers.get(id(thing))
        return number if number is not None and self.get(number) is thing else None

    def get(self, number: int) -> Any:
        """None if there is no such object, or no longer."""
        return reference() if (reference := self._objects.get(number)) else None

    def items(self) -> list[tuple[int, Any]]:
        pairs = ((number, reference()) for number, reference in self._objects.copy().items())
        return [pair for pair in pairs if pair[1] is not None]
