"""Finds the sprites behind a ready list of blits, which holds only images and places."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ...._core.drawing.outlines import rects_in
from ...._core.drawing.owners import attributes, is_object, looped_over

_MOST_VOTERS = 16


def owners_of(items: list[Any], caller: FrameType, pygame: Any) -> list[object]:
    """For each item, the sprite with its image that the calling function loops over, or None.

    Where several share an image, it is the one that a single camera puts at the item's place.
    """
    by_image: defaultdict[int, dict[int, object]] = defaultdict(dict)
    for sprite in _sprites(caller):
        for part in attributes(sprite).values():
            if isinstance(part, pygame.Surface):
                by_image[id(part)][id(sprite)] = sprite
    placed = {
        image: _by_place([*sprites.values()])
        for image, sprites in by_image.items()
        if len(sprites) > 1
    }
    try:
        blits = [(id(item[0]), complex(int(item[1][0]), int(item[1][1]))) for item in items]
    except (TypeError, LookupError):  # pygame will say what is wrong, if anything is.
        return [None] * len(items)
    shift = _camera(blits, placed, by_image)

    def owner(image: int, place: complex) -> object:
        if image not in placed:
            return next(iter(by_image.get(image, {}).values()), None)
        there = [] if shift is None else placed[image].get(place - shift, [])
        return there[0] if len(there) == 1 else None

    return [owner(*each) for each in blits]


def _sprites(caller: FrameType) -> Iterator[object]:
    for values in looped_over(caller):
        members = attributes(values).get("spritedict", values)
        if type(members) in (list, tuple, dict):
            yield from filter(is_object, members)


def _by_place(sprites: list[object]) -> dict[complex, list[object]]:
    found = defaultdict(list)
    for sprite in sprites:
        if (rect := rects_in(sprite).get("rect")) is not None:
            found[complex(int(rect.x), int(rect.y))].append(sprite)
    return found


def _camera(
    blits: list[tuple[int, complex]],
    placed: dict[int, dict[complex, list[object]]],
    by_image: dict[int, dict[int, object]],
) -> complex | None:
    """The shift that explains the most items, if only one does."""
    votes: Counter[complex] = Counter()
    rarest = sorted(blits, key=lambda blit: len(by_image.get(blit[0], ())))
    for image, place in [*dict.fromkeys([*rarest[:_MOST_VOTERS], *blits[-_MOST_VOTERS:]])]:
        places = placed.get(image) or _by_place([*by_image.get(image, {}).values()])
        votes.update(place - each for each in places)
    best = votes.most_common(2)
    return best[0][0] if best and (len(best) == 1 or best[0][1] > best[1][1]) else None
