"""Compares censuses: which paths have more than before, and whether that is only turnover."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import filterfalse, pairwise
from typing import NamedTuple

from .census import Census, Path, Tally

_LEAST_AT_ONCE = 1_024  # bytes. Less is as when a number or a word is replaced by a longer one.
_LEAST_STEADY = 64
_ABOVE_PEAK = 1.25


class Increase(NamedTuple):
    """How much more there is of one class on one path."""

    path: Path
    type: str
    objects: int
    bytes: int


class Growth(NamedTuple):
    """The increases that the containers on one path hold, or that they are themselves."""

    holder: Path
    increases: list[Increase]
    #: Whether the containers drop things too, and did not keep growing.
    is_turnover: bool

    def bytes(self) -> int:
        return sum(each.bytes for each in self.increases)


def growth_in(censuses: list[Census]) -> list[Growth]:
    """From the first to the last, the most bytes first."""
    first, last = censuses[0], censuses[-1]
    by_holder: dict[Path, list[Increase]] = defaultdict(list)
    for increase in _increases(first, last):
        by_holder[_holder(increase.path, first, last)].append(increase)
    found = []
    for holder, increases in by_holder.items():
        levels = _levels(holder, increases, censuses)
        # A sprite group may leak coins while its bullets turn over.
        steady = [each for each in increases if _is_rising(_bytes_of(each, censuses))]
        least = (
            _LEAST_STEADY if steady or _is_rising([x.amount for x in levels]) else _LEAST_AT_ONCE
        )
        if _is_turnover(levels):
            others = [*filterfalse(set(steady).__contains__, increases)]
            parts = [Growth(holder, steady, False), Growth(holder, others, True)]
        else:
            parts = [Growth(holder, increases, False)]
        found += [each for each in parts if each.bytes() >= least]
    return sorted(found, key=Growth.bytes, reverse=True)


def _bytes_of(increase: Increase, censuses: list[Census]) -> list[int]:
    key = increase.path, increase.type
    return [each.tallies[key].bytes if key in each.tallies else 0 for each in censuses]


def _is_rising(amounts: list[int]) -> bool:
    return len(amounts) > 2 and all(a < b for a, b in pairwise(amounts))


def _increases(first: Census, last: Census) -> Iterator[Increase]:
    """Without objects that have only come from another path.

    Those are known by their addresses. A new object may have the address of a dead one, so what the
    class has gained in the whole heap counts as new in any case.
    """
    by_type: dict[str, list[tuple[Path, Tally, Tally]]] = defaultdict(list)
    earlier: dict[str, list[Tally]] = defaultdict(list)
    objects_left, bytes_left, nothing = Counter[str](), Counter[str](), Tally()
    for (_, name), tally in first.tallies.items():
        earlier[name].append(tally)
        objects_left[name] -= len(tally.addresses)
        bytes_left[name] -= tally.bytes
    for (path, name), tally in last.tallies.items():
        objects_left[name] += len(tally.addresses)
        bytes_left[name] += tally.bytes
        if tally.bytes > (before := first.tallies.get((path, name), nothing)).bytes:
            by_type[name].append((path, before, tally))
    for name, grown in by_type.items():
        sizes: dict[int, int] = {}
        for tally in earlier[name]:
            sizes.update(zip(tally.addresses, tally.sizes, strict=True))
        found = []
        for path, before, after in grown:
            objects = max(len(after.addresses) - len(before.addresses), 0)
            most = Increase(path, name, objects, after.bytes - before.bytes)
            old = [sizes.get(address, 0) for address in after.addresses]
            gained = sum(
                now - then for now, then in zip(after.sizes, old, strict=True) if now > then
            )
            least = Increase(path, name, min(old.count(0), objects), min(gained, most.bytes))
            objects_left[name] -= least.objects
            bytes_left[name] -= least.bytes
            found.append((least, most))
        for least, most in sorted(found, key=lambda pair: -pair[0].bytes):
            objects = min(most.objects, least.objects + max(objects_left[name], 0))
            size = min(most.bytes, least.bytes + max(bytes_left[name], 0))
            objects_left[name] -= objects - least.objects
            bytes_left[name] -= size - least.bytes
            if size:
                yield least._replace(objects=objects, bytes=size)


def _holder(path: Path, first: Census, last: Census) -> Path:
    """The outermost containers that got longer, unless some within them grew far more.

    So new enemies' trails belong to `enemies`, and an old enemy's longer trail to that trail.
    """
    deeper = (step.deeper for step in path.line() if step.deeper)
    for line in map(Path.line, [path, *deeper]):
        chosen, share = None, 0.0
        for step in line:
            if step.is_many and (now := last.references.get(step, 0)):
                new = (now - first.references.get(step, 0)) / now
                if new > 2 * share:
                    chosen, share = step, new
        if chosen is not None and chosen.parent is not None:
            return chosen.parent
    return path


class _Level(NamedTuple):
    """How much a holder has at one census, and a hash of which objects those are."""

    amount: int
    digest: int


def _levels(holder: Path, increases: list[Increase], censuses: list[Census]) -> list[_Level]:
    """In items if the holder is a container, and otherwise in bytes."""
    if paths := [path for path in holder.children.values() if path.is_many]:
        levels = [
            _Level(
                sum(each.references.get(path, 0) for path in paths),
                sum(each.digests.get(path, 0) for path in paths),
            )
            for each in censuses
        ]
        if len({level.amount for level in levels}) > 1:
            return levels
    totals = map(sum, zip(*(_bytes_of(each, censuses) for each in increases), strict=True))
    return [*map(_Level, totals, (each.digests.get(holder, 0) for each in censuses))]


def _is_turnover(levels: list[_Level]) -> bool:
    """Whether it has dropped things without growing, and has not since stayed above its peak."""
    if not any(b.amount <= a.amount and b != a for a, b in pairwise(levels)):
        return False
    amounts, half = [level.amount for level in levels], (len(levels) + 1) // 2
    return min(amounts[half:]) <= _ABOVE_PEAK * max(amounts[:half])
