"""How a tape of version 1 records variables, and how a replay of one is compared with it.

That version keeps only the first few changes of a tick, and does not say when a variable is gone.
"""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable
from typing import Any

from ..program_files import ProgramFiles
from ..tape.records import Check
from .variables import Constants, shown
from .version_1_sample import Sample, Version1Sampler, path_of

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


class Version1Variables:
    """Notes and compares the game's variables as a tape of version 1 does."""

    def __init__(self, files: ProgramFiles, is_constant: Callable[[str, object], bool]) -> None:
        self._state = Version1Sampler(files, is_constant)
        self._sample: Sample = {}
        # Every variable so far: its path by its place in a sample, and the other way round.
        self._paths: dict[tuple[str, str], str] = {}
        self._places: dict[str, tuple[str, str]] = {}
        self._known_to_tape: set[str] = set()
        self.unequal_constants: dict[str, str] = {}  # Such a tape holds too little to tell.

    def note_changes(self, check: Check) -> None:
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

    def differences(self, ours: Check, taped: Check, constants: Constants) -> list[str]:
        """One that never changes counts only if it is a number, and the program is the same."""
        if ours.rng_digest is None or taped.rng_digest is None:
            return []
        is_alike = ours.changed == taped.changed and ours.first == taped.first
        found = [] if is_alike else self._variables(ours, taped, constants != "none")
        self._known_to_tape.update(taped.first)
        return found

    def is_on_tape(self, path: str, value: object) -> bool:
        return False  # Such a tape may have missed a change of any variable.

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
                how = "differs" if is_digest else f"is {shown(now)}, not {shown(value)}"
                found.append(f"{path} {how}")
        if not taped.partial:
            extra = (x for x in ours.changed if x not in taped.changed and x in self._known_to_tape)
            found += [f"{path} has changed, and had not" for path in extra]
        return found


def _is_telling(value: object) -> bool:
    return type(value) in (int, float, tuple) and value not in (os.getpid(), os.getppid())
