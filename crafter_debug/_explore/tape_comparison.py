"""Finds where two runs of a game first differ, by the checks on their tapes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._protocol.errors import shorten
from .._timetravel.tape.reader import TapeReader
from .._timetravel.tape.records import Check, Segment


class Difference(NamedTuple):
    """The first between a run and its tape."""

    tick: int
    what: str

    def __str__(self) -> str:
        return f"at tick {self.tick:,}, {self.what}"


class _State(NamedTuple):
    """A game at the end of a tick."""

    tick: int
    figures: dict[str, Any]
    #: The paths whose figure is new in this tick, and of those, the ones that have changed.
    news: dict[str, Any]
    changed: dict[str, Any]
    rng: int | None
    picture: tuple[int, int] | None


def first_difference(taped: Path, run: Path, *, same_version: bool) -> Difference | None:
    """In the ticks that both have. As in a seek, a variable that never changes may differ."""
    have_changed: set[str] = set()
    for then, now in zip(_states(taped), _states(run), strict=False):
        have_changed.update(then.changed, now.changed)
        for path in then.news | now.news:
            if path not in have_changed or path not in then.figures or path not in now.figures:
                continue
            ours, theirs = now.figures[path], then.figures[path]
            are_numbers = type(ours) in (int, float, bool) and type(theirs) in (int, float, bool)
            if repr(ours) != repr(theirs) and are_numbers and ours != theirs:
                return Difference(then.tick, f"{shorten(path)} is {ours:.7g}, not {theirs:.7g}")
            # The versions make their digests in different ways.
            if not are_numbers and same_version and repr(ours) != repr(theirs):
                return Difference(then.tick, f"{shorten(path)} differs")
        if None not in (then.rng, now.rng) and then.rng != now.rng:
            return Difference(then.tick, "`random` is in another state")
        is_comparable = then.picture and now.picture and then.picture[0] == now.picture[0]
        if is_comparable and then.picture != now.picture:
            return Difference(then.tick, "the picture differs")
    return None


def _states(tape: Path) -> Iterator[_State]:
    """A tick in which the program ended is left out. Each state lasts until the next is taken."""
    figures: dict[str, Any] = {}
    state = None
    for segment in (x for x in TapeReader(tape) if type(x) is Segment and x.ending is None):
        if state is not None and state.tick != segment.tick:
            yield state
        if state is None or state.tick != segment.tick:
            state = _State(segment.tick, figures, {}, {}, None, None)
        check = segment.check or Check()
        figures.update(news := check.first | check.changed)
        for path in check.gone:
            figures.pop(path, None)
        state.news.update(news)
        state.changed.update(check.changed)
        rng = state.rng if check.rng_digest is None else check.rng_digest
        state = state._replace(rng=rng, picture=check.picture or state.picture)
    if state is not None:
        yield state
