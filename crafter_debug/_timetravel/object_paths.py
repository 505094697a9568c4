"""Finds an object, or a moment in a tick, again in another process."""

from __future__ import annotations

import contextlib
import re
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import islice
from types import FrameType
from typing import Any

from .._core.evaluation.name_resolver import NameResolver
from .._protocol.errors import DebugError
from .._values.shapes import Kind, shape_of
from .._values.snapshots import Limits, snapshot

Route = tuple[str, list[int]]

MOST_VISITS = 200_000
_GLANCE = Limits(depth=2, items=24, text=0, total=200)


def parts_of(value: object) -> Iterator[Any]:
    shape = shape_of(value)
    if shape.kind is Kind.SEQUENCE:
        yield from shape.parts(value)
    elif shape.kind in (Kind.MAP, Kind.OBJECT, Kind.RECORD):  # A set has no order to go by.
        for pair in shape.parts(value):
            yield from pair


def of_line(frame: FrameType, line: int) -> tuple[str, int, int]:
    """Tells one passing of a line from the others in its tick, as a rule."""
    is_function = frame.f_locals is not frame.f_globals
    variables = {name: x for name, x in frame.f_locals.items() if not name.startswith("__")}
    if not is_function:
        variables = {name: x for name, x in variables.items() if type(x) in (int, float)}
    text = repr([snapshot(value, _GLANCE) for value in variables.values()])
    return str(frame.f_globals.get("__name__")), line, zlib.crc32(text.encode(errors="replace"))


def of_handles_in(code: str, names: NameResolver) -> dict[str, Route]:
    """A handle to which no variable leads is left out, and its mutation will fail when replayed."""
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
            parts = islice(parts_of(value), max(MOST_VISITS - len(seen) - len(queue), 0))
            queue += [(part, (name, [*steps, at])) for at, part in enumerate(parts)]
    return routes


@contextlib.contextmanager
def bound(routes: dict[str, Route], names: NameResolver) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for handle, (name, steps) in routes.items():
            try:
                value = names.read(name, names.frames)
                for at in steps:
                    value = next(islice(parts_of(value), at, None))
            except (KeyError, StopIteration, ValueError):
                raise DebugError("not_found", f"The object that was {handle} is gone.") from None
            undo.callback(names.handles.bind(handle, value))
        yield
