"""Finds a class's live instances by scanning the heap."""

from __future__ import annotations

import gc
from typing import Any

from ..._protocol import operations as ops
from ..._protocol.errors import unknown
from ..._values.shapes import all_classes, ancestry, class_name, full_name
from ..evaluation.name_resolver import NameResolver
from ..requests.request import Request
from .inspection import paging, row_maker

_TRACKED_BY_GC = 1 << 14  # Py_TPFLAGS_HAVE_GC


def find(names: NameResolver, request: Request, params: ops.Find) -> dict[str, Any]:
    found, instances = live_instances(names, params.type), []
    page = found[params.offset :][: params.limit]
    row = row_maker(params, page)
    for value in page:
        handle = names.handles.name(value)
        instances.append({"handle": handle, **row(handle, value)})
    return {"instances": instances, **paging(params, len(found))}


def live_instances(names: NameResolver, class_named: str) -> list[Any]:
    classes = _classes_named(class_named.strip())
    names.refresh_locals()
    names.handles.release_unused()
    gc.collect()  # A dead enemy in a reference cycle is not a live instance.
    return _instances(classes)


def _classes_named(name: str) -> list[type]:
    """Every class of that name, and their subclasses."""
    every = {id(cls): cls for cls in all_classes()}
    named = {key for key, cls in every.items() if _is_called(cls, name)}
    if not named:
        advice = "Give the name of a class that the app has loaded."
        raise unknown("class", name, map(class_name, every.values()), advice)
    return [cls for cls in every.values() if not named.isdisjoint(map(id, ancestry(cls)))]


def _is_called(cls: type, name: str) -> bool:
    """`Rect`, `pygame.Rect` and `pygame.rect.Rect` all name one class."""
    package, _, last = name.rpartition(".")
    if class_name(cls) != last:
        return False
    full = f".{full_name(cls)}"
    return not package or full.endswith(f".{name}") or full.startswith(f".{package}.")


def _instances(classes: list[type]) -> list[Any]:
    wanted = set(map(id, classes))
    everything = gc.get_objects()
    flags = type.__dict__["__flags__"].__get__
    if not all(flags(cls) & _TRACKED_BY_GC for cls in classes):
        # The collector does not list a Rect or a Vector2, but it knows what holds one.
        held = gc.get_referents(*everything)
        loose = [part for part in held if type(part) in (dict, tuple) and not gc.is_tracked(part)]
        everything += held + gc.get_referents(*loose)
    found = {id(value): value for value in everything if id(type(value)) in wanted}
    # By address, since the collector's order changes from one page to the next.
    return [found[address] for address in sorted(found)]
