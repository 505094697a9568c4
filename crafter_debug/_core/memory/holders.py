"""Finds the very containers behind a path that grew, and an expression for each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ..._engines.registry import ITEM_ATTRIBUTES
from ..._values.shapes import ancestry, full_name
from ..evaluation.handles import Handles
from ..evaluation.object_walk import Layouts, Place, Step, steps_from
from .census import Batch, Census, Path, Tally, Walk
from .growth import Growth, Increase

_MOST_TOLD_APART = 8  # containers on one path. Of more, only the one that grew most is named.
_MOST_OF_THE_SAME = 3  # Likewise, if they hold the same types.
_MOST_STEPS = 30


class _Grown(NamedTuple):
    """A container that grew, by how much, and what part of it is new."""

    value: Any
    batch: Batch
    gain: int
    share: float


class Holders:
    """Turns growth into the rows of a result, while the last walk still holds the objects."""

    def __init__(self, first: Census, walk: Walk, handles: Handles) -> None:
        self._first, self._walk, self._handles = first, walk, handles
        self._layouts = Layouts()

    def rows(self, growth: Growth) -> Iterator[dict[str, Any]]:
        grown = self._grown(growth)
        named, table = grown[:1], [[1.0] for _ in growth.increases]
        if 1 < len(grown) <= _MOST_TOLD_APART:
            weighed = [[self._weight(each, x) for each in grown] for x in growth.increases]
            hold_the_same = all(all(weights) or not any(weights) for weights in weighed)
            if len(grown) <= _MOST_OF_THE_SAME or not hold_the_same:
                named, table = grown, weighed
        holders = [self._describe(each) | {"alike": len(grown) - len(named)} for each in named]
        for increase, weights in zip(growth.increases, table, strict=True):
            weights = weights if any(weights) else [float(each.gain or 1) for each in named]
            shares = _split(increase.objects, weights), _split(increase.bytes, weights)
            for holder, count, size in zip(holders, *shares, strict=True):
                if size:
                    name = increase.type.rpartition(".")[2]
                    yield {"type": name, "count": count, "bytes": size, **holder}

    def _grown(self, growth: Growth) -> list[_Grown]:
        """The objects on its holder's path that got longer or larger, the most first."""
        path = growth.holder
        names = {x.type for x in growth.increases if x.path is path}
        names |= {x.owner for x in path.children.values() if x.is_many}
        batches = self._walk.batches[path]
        batches = [x for x in batches if x.reader.name in names or x.reader.layout.container]
        amounts: dict[str, dict[int, int]] = {}
        every = []
        for batch in batches or self._walk.batches[path]:
            reader = batch.reader
            if (before := amounts.get(reader.name)) is None:
                tally = self._first.tallies.get((path, reader.name), Tally())
                pairs = zip(tally.addresses, tally.lengths or tally.sizes, strict=True)
                before = amounts[reader.name] = dict(pairs)
            container, objects = reader.layout.container, batch.objects
            now = map(container.__len__, objects) if container else reader.sizes(objects)
            for value, amount in zip(objects, now, strict=True):
                if (gain := amount - before.get(id(value), 0)) > 0:
                    every.append(_Grown(value, batch, gain, gain / amount))
        if every:
            return sorted(every, key=lambda each: -each.gain)
        # It is no container that can be measured, as the head of a linked list is not.
        batch = (batches or self._walk.batches[path])[0]
        return [_Grown(x, batch, 0, 1.0) for x in batch.objects]

    def _weight(self, grown: _Grown, increase: Increase) -> float:
        """About how many of the increase's bytes are this container's."""
        held = [(grown.batch, [grown.value])]
        for path in increase.path.line()[len(grown.batch.path.line()) :]:
            parts = (batch.reader.parts(objects).get(path.label, ()) for batch, objects in held)
            held = self._on_path(path, set(map(id, chain.from_iterable(parts))))
        sizes = (batch.reader.sizes(x) for batch, x in held if batch.reader.name == increase.type)
        return grown.share * sum(map(sum, sizes))

    def _on_path(self, path: Path, addresses: set[int]) -> list[tuple[Batch, list[Any]]]:
        batches = self._walk.batches[path]
        return [(batch, [x for x in batch.objects if id(x) in addresses]) for batch in batches]

    def _describe(self, grown: _Grown) -> dict[str, Any]:
        """Its expression, or that of the nearest object around it that has one."""
        values, batch = [grown.value], grown.batch
        while len(values) <= _MOST_STEPS and (found := _parent_of(values[-1], batch)):
            parent, batch = found
            values.append(parent)
        root = batch.root if batch.root and batch.root.value is values[-1] else None
        place = Place(values.pop(), Step("", root.name if root else ""))
        for value in reversed(values):
            steps = (step for step, x in steps_from(place.value, self._layouts) if x is value)
            if (step := next(steps, None)) is None:
                break
            place = Place(value, step, place)
        if place.parent and place.step.name in _item_attributes(type(place.parent.value)):
            place = place.parent
        if root and root.has_expression:
            return {"holder": place.expression(), "under": None}
        under = root.name if root else grown.batch.path.line()[0].label
        return {"holder": self._handles.name(place.value), "under": under}


def _item_attributes(cls: type) -> list[str]:
    return [name for base in ancestry(cls) for name in ITEM_ATTRIBUTES.get(full_name(base), ())]


def _parent_of(value: object, batch: Batch) -> tuple[Any, Batch] | None:
    """An object that holds `value`, and its batch. None for a root, or if it has been dropped."""

    def holds(source: Batch, objects: list[Any]) -> bool:
        return id(value) in map(id, source.reader.parts(objects).get(batch.path.label, ()))

    for source in batch.sources:
        if holds(source, objects := source.objects):
            while half := len(objects) // 2:
                objects = objects[:half] if holds(source, objects[:half]) else objects[half:]
            return objects[0], source
    return None


def _split(whole: int, weights: list[float]) -> list[int]:
    """Whole numbers in about those proportions, which add up to `whole`."""
    ends = [round(whole * sum(weights[:at]) / sum(weights)) for at in range(len(weights) + 1)]
    return [end - start for start, end in pairwise(ends)]
