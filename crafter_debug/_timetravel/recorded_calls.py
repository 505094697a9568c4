"""`crafter_debug.recorded`: calls whose outcome is on the tape, and which no replay makes."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any, TypeVar

from .._core.loop.tape_hooks import MISSING, Tape
from .._values import exact
from .checks.rng_state import RngState

T = TypeVar("T")


class RecordedCalls:
    """Records and replays those calls. Only the game's thread uses it.

    An outcome is whether the call raised, its value or exception, and the state of `random` if the
    call has changed that.
    """

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._rng = RngState()
        #: Whether such a call is under way. What it reads does not go on the tape.
        self.is_inside = False

    def call(self, name: str, fn: Callable[[], T]) -> T:
        source = f"recorded {name}"
        if (outcome := self._replay(name, source)) is None:
            return self._record(name, source, fn)
        has_raised, value, rng_state = outcome
        if rng_state is not None:
            random.setstate(rng_state)
        if has_raised:
            raise value
        return value  # type: ignore[no-any-return]

    def _replay(self, name: str, source: str) -> tuple[Any, Any, Any] | None:
        if not self._tape.replaying:
            return None
        if (data := self._tape.take(source)) is MISSING:
            self._tape.diverge(
                f"the game called recorded({name!r}), and the tape has no such call here"
            )
            return None
        try:
            has_raised, value, rng_state = exact.decode(data)
        except (ValueError, TypeError) as error:
            self._tape.diverge(
                f"the tape's value for recorded({name!r}) cannot be made again: {error}"
            )
            return None
        self._tape.note(source, data)
        return has_raised, value, rng_state

    def _record(self, name: str, source: str, fn: Callable[[], T]) -> T:
        self._rng.keep()
        self.is_inside = True
        try:
            value = fn()
        except Exception as error:
            self._note(name, source, True, error)
            raise
        finally:
            self.is_inside = False
        data = self._note(name, source, False, value)
        # A set's order depends on its history, so both runs may need the one that is made anew.
        if b"set" in data and exact.encode(outcome := exact.decode(data)) != data:
            value = outcome[1]
        return value

    def _note(self, name: str, source: str, has_raised: bool, value: object) -> bytes:
        rng_state = random.getstate() if self._rng.has_changed() else None
        try:
            self._tape.note(source, data := exact.encode([has_raised, value, rng_state]))
        except ValueError as error:
            self._tape.abort(f"recorded({name!r}) gave {error}. Let it return plain data")
            return b""
        return data
