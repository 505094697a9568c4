"""The way in which an upper layer hears of something that happens in a lower one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

F = TypeVar("F", bound=Callable[..., object])


class Subscribers(Generic[F]):
    """The functions that are called at one event, in the order in which they subscribed."""

    def __init__(self) -> None:
        #: For whoever fires the event. It is always the same list, so a hot path may keep it.
        self.all: list[F] = []

    def add(self, subscriber: F) -> None:
        """Does nothing if it has subscribed already."""
        if subscriber not in self.all:
            self.all.append(subscriber)

    def discard(self, subscriber: F) -> None:
        if subscriber in self.all:
            self.all.remove(subscriber)

    def clear(self) -> None:
        self.all.clear()

    def set(self, subscriber: F, is_wanted: bool) -> None:
        (self.add if is_wanted else self.discard)(subscriber)
