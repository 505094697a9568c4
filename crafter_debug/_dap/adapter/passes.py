"""The places at which the game has stopped in its present tick."""

from __future__ import annotations

from typing import Any

Place = tuple[object, ...]


def place_of(stack: list[dict[str, Any]], stop: dict[str, Any]) -> Place:
    """The exception, if it has stopped on one, and the file and line of each frame."""
    return (stop.get("type"), *((frame["file"], frame["line"]) for frame in stack))


class Passes:
    """The passes through lines that are known to have been made in the present tick.

    A line may run many times in a tick.
    """

    def __init__(self) -> None:
        self._when = (0, 0)
        self._places: list[Place] = []

    def begin(self, generation: int, tick: int, places: list[Place]) -> None:
        self._when, self._places = (generation, tick), places

    def note(self, generation: int, tick: int, place: Place) -> None:
        if self._when != (generation, tick):
            self.begin(generation, tick, [])
        self._places.append(place)

    def count(self, place: Place) -> int:
        return self._places.count(place)
