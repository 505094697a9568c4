"""Describes the game at a stop, and says how that differs from a tape's description."""

from __future__ import annotations

import os
import random
from array import array
from typing import Any

from .._engines.adapter import Recording
from .._protocol.errors import shorten
from .._tape.records import Check
from .program_files import ProgramFiles
from .state import Sample, StateReader

_MOST_NUMBERS = 28  # in one check, which bounds a tape's growth
_MOST_VARIABLES = 4_096


def _rounded(value: Any) -> Any:
    """To seven digits. The rest would take twice the room."""
    if type(value) is tuple:
        return [*map(_rounded, value)]
    return array("f", [value])[0] if type(value) is float else value


def _differs(ours: Any, theirs: Any) -> bool:
    ours = _rounded(ours)
    return bool(ours != theirs) and repr(ours) != repr(theirs)  # The second is for NaN.


def _is_number(value: object) -> bool:
    return type(value) in (int, float, tuple)


def _shown(value: Any) -> str:
    if type(value) in (tuple, list):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:.7g}" if type(value) is float else shorten(repr(value))


class Checker:
    def __init__(self, engine: Recording, files: ProgramFiles) -> None:
        self._engine = engine
        self._state = StateReader(files, engine.is_constant)
        self._sample: Sample = {}
        self._known: set[str] = set()
        self._changed: list[str] = []
        self._known_to_tape: set[str] = set()

    def check(self, *, state: bool, picture: bool, chance: Any) -> Check:
        """`chance` is the state of `random`."""
        check = Check(self._engine.fingerprint() if picture else None)
        if state:
            words = chance[1]
            check.chance = (words[0] + words[-1]) & 0xFFFF
            self._note_changes(check)
        return check

    def _note_changes(self, check: Check) -> None:
        try:
            sample = self._state.sample()
        except (
            RuntimeError,
            TypeError,
        ):  # Another thread has changed it, or a class is unhashable.
            sample = {}
        old, self._sample, self._changed, room = self._sample, sample, [], _MOST_NUMBERS
        for path, value in sample.items():
            if (before := old.get(path, self)) is value or before == value:
                continue
            if path not in self._known:
                if len(self._known) < _MOST_VARIABLES:
                    self._known.add(path)
                    check.first[path] = _rounded(value)
            elif before is not self and (value == value or before == before):
                self._changed.append(path)
                room -= len(value) if type(value) is tuple else 1
                if room >= 0:
                    check.changed[path] = _rounded(value)
        check.partial = room < 0

    def difference(self, ours: Check, taped: Check, *, same_program: bool) -> str | None:
        """Call it after `check`. Variables come first, since they say the most.

        One that never changes may be a constant that was edited to no effect, or a fact about the
        machine. So it counts only if it is a number, and the program is the same.
        """
        found = self._variables(taped, same_program) if ours.chance is not None else []
        if None not in (ours.chance, taped.chance) and ours.chance != taped.chance:
            found.append("`random` is in another state")
        if ours.picture and taped.picture and ours.picture[0] == taped.picture[0]:
            found += ["the picture differs"] * (ours.picture[1] != taped.picture[1])
        return "; ".join(found) or None

    def _variables(self, taped: Check, same_program: bool) -> list[str]:
        sample, expected = self._sample, taped.changed
        if same_program and taped.first:
            ours = ((path, sample.get(path)) for path in taped.first)
            plain = (path for path, x in ours if _is_number(x) and x not in _process_ids())
            expected = {path: taped.first[path] for path in plain} | expected
        found = [
            f"{path} differs"
            if bytes in (type(value), type(sample[path]))
            else f"{path} is {_shown(sample[path])}, not {_shown(value)}"
            for path, value in expected.items()
            if path in sample and _differs(sample[path], value)
        ]
        if not taped.partial and taped.chance is not None:
            extra = (x for x in self._changed if x not in expected and x in self._known_to_tape)
            found += [f"{path} has changed, and had not" for path in extra]
        self._known_to_tape.update(taped.first)
        return found if len(found) <= 4 else [*found[:3], f"{len(found) - 3} more variables differ"]


def _process_ids() -> tuple[int, int]:
    return os.getpid(), os.getppid()


class Chance:
    """Keeps clients' looks from using up the game's random numbers."""

    def __init__(self) -> None:
        self.state: Any = None

    def note(self) -> None:
        self.state = random.getstate()

    def restore(self) -> None:
        if self.state is not None:
            random.setstate(self.state)
