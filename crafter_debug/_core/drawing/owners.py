"""Decides which object a drawing call draws: its *owner*. It runs none of the game's code.

An engine is given only an image and a position. So the owner is taken from the call's source and
its variables. It is the first of these that there is:

1. The object that the position comes from, as `enemy` in `blit(image, enemy.rect)`. If the position
   is a parameter of the function, its caller's call is asked.
2. The object that the loop around the call is at.
3. The object that has the image as an attribute.
4. `self`.
"""

from __future__ import annotations

import ast
import contextlib
import itertools
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..._platform.code_origin import is_apps, is_ours, outward
from ..._values.shapes import Kind, is_vector, shape_of
from .call_sites import CallSite, Mention, Path, site_at

_MOST_FRAMES = 4
_WRITTEN_IN_C = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_COORDINATES = ({"x", "y"}, {"x", "y", "z"})
_NOTHING = object()


def attributes(value: object) -> dict[Any, Any]:
    shape = shape_of(value)
    is_named = shape.kind in (Kind.OBJECT, Kind.RECORD, Kind.NAMESPACE)
    return dict(shape.parts(value)) if is_named else {}


def is_object(value: object) -> bool:
    """Whether it is an instance of a class that is written in Python."""
    is_instance = shape_of(value).kind in (Kind.OBJECT, Kind.RECORD)
    return is_instance and not type(value).__flags__ & _WRITTEN_IN_C


def _holds(value: object, image: object) -> bool:
    return image is not None and any(x is image for x in attributes(value).values())


def _is_plain_thing(value: object) -> bool:
    """Many games keep a wall in a bare rect, or a spark in a list or a dict."""
    return type(value) in (list, dict) or is_vector(type(value))


class Variables:
    """The variables of one stack frame."""

    def __init__(self, frame: FrameType) -> None:
        self._locals, self._globals = frame.f_locals, frame.f_globals

    def along(self, path: Path) -> list[Any]:
        """The values on the way, as far as they can be read without running code."""
        value, found = self._read(path.variable), []
        for step in path.steps:
            if value is _NOTHING:
                break
            found.append(value)
            is_attribute = isinstance(step, str)
            value = (
                attributes(value).get(step, _NOTHING) if is_attribute else self._item(value, step)
            )
        return found if value is _NOTHING else [*found, value]

    def _read(self, name: str) -> Any:
        return self._locals[name] if name in self._locals else self._globals.get(name, _NOTHING)

    def _item(self, container: Any, index: str | ast.expr) -> Any:
        key = self._read(index.id) if isinstance(index, ast.Name) else getattr(index, "value", None)
        if type(container) in (list, tuple, dict) and type(key) in (int, str):
            with contextlib.suppress(LookupError, TypeError):
                return container[key]
        return _NOTHING

    def object_on(self, path: Path) -> object:
        """The last one, but not a vector of the game's own, such as `pos` in `ball.pos.x`."""
        found = [*filter(is_object, self.along(path))]
        if len(found) > 1 and attributes(found[-1]).keys() in _COORDINATES:
            found.pop()
        return found[-1] if found else None


def owner_of(frame: FrameType, image: object, first_position: int) -> object:
    """`frame` makes the call. `first_position` is its first argument that says where to draw."""
    found = fallback = None
    callers = itertools.islice((x for x in outward(frame) if not is_ours(x)), _MOST_FRAMES)
    for each in callers:
        site = site_at(each.f_code, each.f_lasti, first_position if each is frame else 0)
        variables, is_games = Variables(each), is_apps(each)
        if (placed := _placed_object(site, variables, image)) is not None:
            return placed
        if found is None:
            found = next(
                (x for x in _others(site, variables, image, is_games) if x is not None), None
            )
        if is_games and is_object(this := variables.object_on(Path("self"))):
            fallback = this
        if not site.is_passed_on and not (found is None and fallback is None):
            break
    return fallback if found is None else found


def _placed_object(site: CallSite, variables: Variables, image: object) -> object:
    """The rest of a position, such as a camera, is no owner."""
    best, best_rank = None, (False, False, False)
    for mention in site.positions:
        if (value := variables.object_on(mention.path)) is not None:
            rank = mention.is_looped, _holds(value, image), mention.is_first
            if rank > best_rank:
                best, best_rank = value, rank
    return best


def _others(
    site: CallSite, variables: Variables, image: object, is_games: bool
) -> Iterator[object]:
    yield from map(variables.object_on, site.looped)
    if is_games and not site.is_passed_on:
        yield from (_plain_thing(mention, variables) for mention in site.positions)
    yield from (x for x in map(variables.object_on, site.others) if _holds(x, image))


def _plain_thing(mention: Mention, variables: Variables) -> object:
    """In `sparks[i]["pos"][0]` that is the dict, and in `wall.x` the rect."""
    if not mention.is_first or mention.is_temporary:
        return None
    things = [*filter(_is_plain_thing, variables.along(mention.path))]
    for thing, step in zip(things, mention.path.steps, strict=False):
        is_collection = type(thing) is list and thing is not things[-1] and not mention.is_looped
        if not is_collection and not isinstance(step, ast.Name):
            return thing
    return things[-1] if len(things) > len(mention.path.steps) else None


def looped_over(frame: FrameType) -> Iterator[object]:
    """The values that the function of `frame` loops over."""
    variables = Variables(frame)
    for path in site_at(frame.f_code, frame.f_lasti, 0).collections:
        yield from variables.along(path)[-1:]
