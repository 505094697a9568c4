"""The state of `random`: its digest for a check, and its return after a client's expression."""

from __future__ import annotations

import ctypes
import random


class RngState:
    """A saved copy of the state of `random`.

    It reads the state where it lies: `getstate` would be a fifth of a tick's cost.
    """

    def __init__(self) -> None:
        self._generator = generator = random.random.__self__  # type: ignore[attr-defined]
        # After the object's head come the position and the 624 words of the Mersenne Twister.
        words = (ctypes.c_uint32 * 625).from_address(id(generator) + object.__basicsize__)
        self._words = memoryview(words).cast("B").cast("I")
        self._kept = memoryview(bytearray(self._words)).cast("I")
        self._kept_gauss = generator.gauss_next  # `gauss` makes two numbers at a time.

    def keep(self) -> int:
        """Returns a digest."""
        self._kept[:] = words = self._words
        self._kept_gauss = self._generator.gauss_next
        return (words[0] + words[1]) & 0xFFFF

    def has_changed(self) -> bool:
        """Since `keep`."""
        is_same = self._kept.tobytes() == self._words.tobytes()
        return not is_same or self._kept_gauss != self._generator.gauss_next

    def restore(self) -> None:
        """So that clients' expressions do not use up the game's random numbers."""
        self._words[:] = self._kept
        self._generator.gauss_next = self._kept_gauss
