"""Finds an object again in another process. A handle from `find` means nothing there."""

from __future__ import annotations

import contextlib
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .._core.names import Names
from .._core.shapes import Kind, shape_of
from .._protocol.errors import DebugError

Route = tuple[str, list[int]]

_MOST_VISITS = 200_000


def _parts(value: object) -> Iterator[Any]:
    shape = shape_of(value)
    if shape.kind is Kind.SEQUENCE:
        yield from shape.parts(value)
    elif shape.kind in (Kind.MAP, Kind.OBJECT, Kind.RECORD):  # A set has no order to go by.
        for pair in shape.parts(value):
            yield from pair


def of_handles_in(code: str, names: Names) -> dict[str, Route]:
    """A handle to which no variable leads is left out, and its edit will fail when replayed."""
    wanted = {}
    for handle in re.findall(r"\b_\d+\b", code):
        with contextlib.suppress(KeyError, DebugError):
            wanted[id(names.handles.read(handle))] = handle
    if not wanted:
        return {}
    queue: deque[tuple[Any, Route]] = deque()
    for name in sorted(names.known() - names.registry.names.keys()):
        with contextlib.suppress(KeyError):
            queue.append((names.read(name, names.frames), (name, [])))
    routes, seen = {}, {}
    while queue and wanted:
        value, (name, steps) = queue.popleft()
        if id(value) in wanted:
            routes[wanted.pop(id(value))] = name, steps
        elif id(value) not in seen:
            seen[id(value)] = value
            parts = islice(_parts(value), max(_MOST_VISITS - len(seen) - len(queue), 0))
            queue += [(part, (name, [*steps, at])) for at, part in enumerate(parts)]
    return routes


@contextlib.contextmanager
def bound(routes: dict[str, Route], names: Names) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for handle, (name, steps) in routes.items():
            try:
                value = names.read(name, names.frames)
                for at in steps:
                    value = next(islice(_parts(value), at, None))
            except (KeyError, StopIteration, ValueError):
                raise DebugError("not_found", f"The object that was {handle} is gone.") from None
            undo.callback(names.handles.bind(handle, value))
        yield
