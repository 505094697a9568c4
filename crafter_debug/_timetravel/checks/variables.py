"""Records how the game's variables change from tick to tick, and compares that with a tape."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from types import CodeType
from typing import Any, Literal

from ..._protocol.errors import shorten
from ..._values.snapshots import Limits, snapshot
from ..program_files import ProgramFiles
from ..tape.records import Check
from .figures import LEFT_OUT, MOST_ITEMS, OBJECT, is_size, rounded
from .sample import Sample, StateSampler, path_of

#: Which of the variables that have never changed must be as they are on the tape.
Constants = Literal["all", "numbers", "none"]

_MOST_GONE = 4_096  # variables whose last figure is remembered
_NUMBERS = (int, float, list, tuple)  # as figures
_LARGE_FLOAT = 1e5
_ALL_ITEMS = Limits(depth=9, items=MOST_ITEMS, text=0, total=100_000)
_NO_FIGURES: dict[str, Any] = {}
_MISSING: Any = object()


def shown(figure: Any) -> str:
    if type(figure) in (tuple, list):
        return f"[{', '.join(map(shown, figure))}]"
    return f"{figure:.7g}" if type(figure) is float else shorten(repr(figure))


class _Table:
    """The figures of one run's variables by path, as its checks so far give them."""

    def __init__(self) -> None:
        self.figures: dict[str, Any] = {}
        #: Those that have left the sample, in case they come back.
        self.gone: dict[str, Any] = {}
        self.have_changed: set[str] = set()

    def apply(self, check: Check) -> None:
        self.figures |= check.first
        self.figures |= check.changed
        self.have_changed.update(check.changed)
        for path in check.gone:
            self.gone[path] = self.figures.pop(path, None)
        if len(self.gone) > _MOST_GONE:
            self.gone.clear()
            self.have_changed.intersection_update(self.figures)


class Variables:
    """The variables of this run and of the tape's run. A check holds only what has changed."""

    def __init__(self, files: ProgramFiles, is_constant: Callable[[str, object], bool]) -> None:
        self._sampler = StateSampler(files, is_constant)
        self._sample: Sample = {}
        self._ours, self._taped = _Table(), _Table()
        self._to_compare: dict[str, Any] = {}  # an ordered set
        #: By path, how each constant differs that need not be as on the tape.
        self.unequal_constants: dict[str, str] = {}

    def assume_equal(self) -> None:
        """The tape that is replayed from here on has this run's past."""
        self._taped, self._to_compare = copy.copy(ours := self._ours), {}
        self._taped.figures, self._taped.gone = ours.figures.copy(), ours.gone.copy()
        self._taped.have_changed = ours.have_changed.copy()

    def loop(self) -> list[CodeType]:
        """The game's functions that were on the stack at the last check."""
        return self._sampler.loop

    def note_changes(self, check: Check) -> None:
        old, self._sample = self._sample, self._sampler.sample()
        news, left = {}, []
        for holder, figures in self._sample.items():
            earlier = old.pop(holder, _NO_FIGURES)
            if earlier is figures or earlier == figures:
                continue
            for name, figure in figures.items():
                if earlier.get(name, _MISSING) != figure:
                    news[path_of(holder, name)] = figure
            if earlier.keys() != figures.keys():
                left += [path_of(holder, name) for name in earlier if name not in figures]
        for holder, figures in old.items():
            left += [path_of(holder, name) for name in figures]
        table = self._ours
        for path, figure in news.items():
            figure = figure if type(figure) is int else rounded(figure)
            if (before := table.figures.get(path, _MISSING)) is _MISSING:
                is_first = table.gone.get(path, figure) == figure
                (check.first if is_first else check.changed)[path] = figure
            elif before != figure:
                check.changed[path] = figure
        if left:
            check.gone = [path for path in left if path not in news]
        table.apply(check)

    def differences(self, ours: Check, taped: Check, constants: Constants) -> list[str]:
        """Call it with each pair of checks, in turn.

        In edited code, a variable that never changes may be a constant that was edited to no
        effect, so it does not count.
        """
        self._taped.apply(taped)
        if ours.changed != taped.changed or ours.first != taped.first:
            self._to_compare |= taped.changed | ours.changed | taped.first | ours.first
        if ours.rng_digest is None or taped.rng_digest is None:
            return []
        found = {}
        for path in self._to_compare:
            now = self._ours.figures.get(path, _MISSING)
            then = self._taped.figures.get(path, _MISSING)
            if now is _MISSING or then is _MISSING or now == then:
                continue
            if path in self._ours.have_changed or path in self._taped.have_changed:
                is_ours_alone = path in ours.changed and path not in taped.changed | taped.first
                found[path] = _difference(path, now, then, is_ours_alone)
            elif now in (os.getpid(), os.getppid()):
                continue
            elif constants == "all" or (constants == "numbers" and type(now) in _NUMBERS):
                found[path] = _difference(path, now, then, False)
            elif len(self.unequal_constants) < _MOST_GONE:
                self.unequal_constants[path] = _difference(path, now, then, False)
        self._to_compare = found  # They may be asked about again, and may not have changed.
        return [*found.values()]

    def is_on_tape(self, path: str, value: object) -> bool:
        """Whether the tape holds the whole of the variable at `path`, and it is `value`."""
        figure = self._sampler.figure_of(value)
        is_whole = figure is not OBJECT and figure is not LEFT_OUT and not is_size(figure)
        is_equal = is_whole and self._taped.figures.get(path, _MISSING) == rounded(figure)
        return bool(is_equal) and not _has_large_float(snapshot(value, _ALL_ITEMS))


def _has_large_float(plain: Any) -> bool:
    """Of one such as a time stamp, the seven digits on a tape leave out too much."""
    if isinstance(plain, list | dict):
        return any(map(_has_large_float, plain.values() if isinstance(plain, dict) else plain))
    return type(plain) is float and abs(plain) >= _LARGE_FLOAT


def _difference(path: str, now: Any, then: Any, is_ours_alone: bool) -> str:
    if is_ours_alone:
        return f"{path} has changed, and had not"
    if type(now) is bytes or type(then) is bytes:
        return f"{path} differs"
    return f"{path} is {shown(now)}, not {shown(then)}"
