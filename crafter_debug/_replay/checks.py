"""Describes the game at a stop, and says how that differs from a tape's description."""

from __future__ import annotations

import ctypes
import os
import random
from array import array
from typing import Any

from .._engines.adapter import Recording
from .._protocol.errors import shorten
from .._tape.records import Check
from .program_files import ProgramFiles
from .state import Sample, StateReader, path_of

_MOST_NUMBERS = 28  # in one check, which bounds a tape's growth
_MOST_VARIABLES = 4_096


def _rounded(value: Any) -> Any:
    """To seven digits. The rest would take twice the room."""
    if type(value) is tuple:
        return array("f", value).tolist() if value and type(value[0]) is float else list(value)
    return array("f", [value])[0] if type(value) is float else value


def _differs(ours: Any, theirs: Any) -> bool:
    ours = _rounded(ours)
    return bool(ours != theirs) and repr(ours) != repr(theirs)  # The second is for NaN.


def _shown(value: Any) -> str:
    if type(value) in (tuple, list):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:.7g}" if type(value) is float else shorten(repr(value))


class Checker:
    def __init__(self, engine: Recording, files: ProgramFiles) -> None:
        self._engine = engine
        self._state = StateReader(files, engine.is_constant)
        self._sample: Sample = {}
        self._state_tick = self._picture_tick = -1
        # Every variable so far: its path by its place in a sample, and the other way round.
        self._paths: dict[tuple[str, str], str] = {}
        self._places: dict[str, tuple[str, str]] = {}
        self._known_to_tape: set[str] = set()

    def check(self, tick: int, chance: int, *, may_see_picture: bool) -> Check | None:
        """Each thing once a tick, though a loop that gates itself makes several stops in one."""
        check = Check()
        if may_see_picture and self._picture_tick != tick:
            self._picture_tick, check.picture = tick, self._engine.fingerprint(tick)
        if self._state_tick != tick:
            self._state_tick, check.chance = tick, chance
            self._note_changes(check)
        return None if check.picture is None and check.chance is None else check

    def _note_changes(self, check: Check) -> None:
        try:
            sample = self._state.sample()
        except Exception:  # Another thread has changed it, or it is odd. The game must not suffer.
            sample = {}
        old, self._sample, room = self._sample, sample, _MOST_NUMBERS
        for holder, figures in sample.items():
            if (earlier := old.get(holder, {})) == figures:
                continue
            for name, value in figures.items():
                if (before := earlier.get(name, self)) == value:
                    continue
                if (path := self._paths.get((holder, name))) is None:
                    if len(self._paths) < _MOST_VARIABLES:
                        path = self._paths[holder, name] = path_of(holder, str(name))
                        self._places[path] = holder, name
                        check.first[path] = _rounded(value)
                elif before is not self and (value == value or before == before):
                    room -= len(value) if type(value) is tuple else 1
                    if room >= 0:
                        check.changed[path] = _rounded(value)
        check.partial = room < 0

    def difference(self, ours: Check, taped: Check, *, same_program: bool) -> str | None:
        """Call it after `check`. Variables come first, since they say the most.

        One that never changes may be a constant that was edited to no effect, or a fact about the
        machine. So it counts only if it is a number, and the program is the same.
        """
        found = []
        if ours.chance is not None and taped.chance is not None:
            if ours.changed != taped.changed or ours.first != taped.first:
                found += self._variables(ours, taped, same_program)
            self._known_to_tape.update(taped.first)
            found += ["`random` is in another state"] * (ours.chance != taped.chance)
        if ours.picture and taped.picture and ours.picture[0] == taped.picture[0]:
            found += ["the picture differs"] * (ours.picture[1] != taped.picture[1])
        return "; ".join(found) or None

    def _value_at(self, path: str) -> Any:
        holder, name = self._places.get(path, ("", ""))
        return self._sample.get(holder, {}).get(name, self)

    def _variables(self, ours: Check, taped: Check, same_program: bool) -> list[str]:
        firsts = taped.first.items() if same_program else ()
        expected = {path: x for path, x in firsts if _is_telling(self._value_at(path))}
        found = []
        for path, value in (expected | taped.changed).items():
            if (now := self._value_at(path)) is not self and _differs(now, value):
                is_digest = bytes in (type(now), type(value))
                how = "differs" if is_digest else f"is {_shown(now)}, not {_shown(value)}"
                found.append(f"{path} {how}")
        if not taped.partial:
            extra = (x for x in ours.changed if x not in taped.changed and x in self._known_to_tape)
            found += [f"{path} has changed, and had not" for path in extra]
        return found if len(found) <= 4 else [*found[:3], f"{len(found) - 3} more variables differ"]


def _is_telling(value: object) -> bool:
    return type(value) in (int, float, tuple) and value not in (os.getpid(), os.getppid())


class Chance:
    """The state of `random`, read where it lies: `getstate` would be a fifth of a tick's cost."""

    def __init__(self) -> None:
        generator = random.random.__self__  # type: ignore[attr-defined]
        # After the object's head come the position and the 624 words of the Mersenne Twister.
        words = (ctypes.c_uint32 * 625).from_address(id(generator) + object.__basicsize__)
        self._words = memoryview(words).cast("B").cast("I")
        self._kept = memoryview(bytearray(self._words)).cast("I")

    def keep(self) -> int:
        """Returns a digest."""
        self._kept[:] = words = self._words
        return (words[0] + words[1]) & 0xFFFF

    def restore(self) -> None:
        """So that clients' looks do not use up the game's random numbers."""
        self._words[:] = self._kept
